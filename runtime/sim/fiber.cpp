// A stack on which simulated threads run, one after another, and can be suspended.
#include "runtime/sim/fiber.h"

#include <alloca.h>

#include <boost/context/protected_fixedsize_stack.hpp>

namespace sparsec::sim {

/// A thread may have 512 KiB of private memory. Pages that it does not touch cost nothing.
constexpr size_t stack_bytes = 640 << 10;

Fiber::Fiber(int number, Body body)
    : inside_(std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes),
              [=, this](boost::context::fiber&& outside) {
                *static_cast<volatile char*>(alloca(1 + number % 64 * 448)) = 0;
                outside_ = std::move(outside);
                serve(body);
                return std::move(outside_);
              }) {}

Fiber::~Fiber() {
  closing_ = true;
  resume();
}

void Fiber::serve(Body body) {
  if (setjmp(start_)) {
    in_body_ = false;
    suspend();
  }
  while (!closing_) {
    in_body_ = true;
    body();
    in_body_ = false;
    suspend();
  }
}

} // namespace sparsec::sim
