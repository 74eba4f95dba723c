// A stack on which simulated threads run, one after another, and can be suspended.
#pragma once
#include <boost/context/fiber.hpp>
#include <csetjmp>

namespace sparsec::sim {

class Fiber {
public:
  using Body = void (*)();

  /// Fibers with different numbers start at different offsets in their stacks, so that they share no cache sets.
  Fiber(int number, Body body);
  /// The fiber must not be suspended in its body.
  ~Fiber();

  /// Starts the body, or goes on from where it was suspended. Returns whether the body has ended.
  bool resume() {
    inside_ = std::move(inside_).resume();
    return !in_body_;
  }

  /// Called from the body, like the next.
  void suspend() { outside_ = std::move(outside_).resume(); }
  /// Ends the body at once. Kernels have no unwind tables, so no destructor runs.
  [[noreturn]] void abandon() { std::longjmp(start_, 1); }

private:
  void serve(Body body);

  boost::context::fiber inside_, outside_;
  bool in_body_ = false, closing_ = false;
  std::jmp_buf start_;
};

} // namespace sparsec::sim
