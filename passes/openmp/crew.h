// The threads that run a target region's parallel code, and what they do together.
#pragma once
#include "passes/openmp/region.h"

namespace sparsec::passes {

/// The first `size` threads of the block, in whole warps. Its first thread leads.
struct Crew {
  Builder& b;
  int size, warp_size;
  std::function<void()> barrier;

  Val leads() const { return b.thread_id() == 0; }
  /// The leader runs `body`, and after a barrier every thread has its results.
  Vals broadcast(const std::function<Vals()>& body, const Types& types) const;
  /// Folds each thread's value into the variable of the `omp.reduce`, in a fixed order, and waits.
  void reduce(Rewriter& rewriter, const Op& combine, Val value) const;
  /// Runs the body of a `parallel`, whose operand says how many of the threads take part.
  void run_parallel(Rewriter& outer, const Op& parallel, const Rewriter::Hook& lower) const;
};

bool needs_whole_crew(const Op& op);
/// Runs the ops in the threads where `active` holds. What they give later ops is 0 in the others.
void run_where(Rewriter& rewriter, const Ops& run, Val active);

/// The body of a `generic` kernel: `workers` threads in a state machine, and one more warp for the sequential code.
void emit_state_machine(Rewriter& rewriter, const Op& target, int workers, int warp_size, const Rewriter::Hook& lower);

} // namespace sparsec::passes
