// Questions about target regions, and rewriting code that only some threads of a team run.
#pragma once
#include "passes/tensor/statement.h"

namespace sparsec::passes {

using OpTest = std::function<bool(const Op&)>;
using Ops = std::vector<const Op*>;

bool has_target_region(const Module& module);
/// Whether the op, or one in its regions, passes the test.
bool holds(const Op& op, const OpTest& test);
/// The ops within this one that pass the test, but for those within them.
Ops outermost(const Op& op, const OpTest& test);
inline bool is_parallel(const Op& op) { return op.code == Opcode::Parallel; }
int enclosing_parallels(const Op& op);
/// The op with this code that is `alone` directly in the other's region, if there is one.
const Op* lone(const Op& outer, Opcode code);
/// The loop whose trips size the grid, if the region has that shape.
const Op* grid_loop(const Op& target);
/// The variables of the sequential code that a `parallel` uses.
Values shared_variables(const Op& target);

/// Folds the value into the variable of the `omp.reduce`, in one thread.
void fold_into(Rewriter& rewriter, const Op& combine, Val value);

/// The results of a run of neighbouring ops that later ops use.
Values escaping(std::span<const Op* const> run);
/// Rewrites the run in the region that `enclose` makes, and binds what escapes it to what `enclose` gives.
void enclose_run(Rewriter& rewriter, std::span<const Op* const> run,
                 const std::function<Vals(const std::function<Vals()>&, const Types&)>& enclose);

/// How to rewrite code in which all threads must reach certain ops together. They all follow the branches and loops
/// around those ops, and the runs of other ops between them are for `run` to place.
struct Skeleton {
  OpTest is_collective;
  std::function<void(Rewriter&, const Ops&)> run;
  /// A condition or a bound, made the same in all threads.
  std::function<Val(Rewriter&, Value*)> agree;

  Vals rewrite(Rewriter& rewriter, const Region& region, const Vals& arguments = {}) const;
};

/// Removes the barriers of a launch that order nothing.
void remove_idle_barriers(Op& launch);

} // namespace sparsec::passes
