// The pipeline, from the front end's IR to what the back ends take.
#include "passes/pipeline.h"

namespace sparsec::passes {

std::span<const Pass> pipeline() {
  static constexpr Pass passes[] = {
      {"inline-semirings", "splices semiring operators into their statements", inline_semirings},
      {"fuse", "inlines or stores each let", fuse},
      {"split-reductions", "stores reductions that cannot share their statement's loops", split_reductions},
      {"bufferize", "turns tensor values into handles that are updated in place", bufferize},
      {"resolve-elements", "turns the tensor accesses of target regions into array accesses", resolve_elements},
      {"plan-loops", "turns statements into parallel primitives", plan_loops},
      {"classify-modes", "marks each target region as spmd or generic, by its shape", classify_modes},
      {"spmdize", "promotes generic regions, and guards their side effects", spmdize},
      {"share-work", "sizes target regions, and shares their loops among teams and threads", share_work},
      {"lower-openmp", "turns target regions into launches", lower_openmp},
      {"expand-complex", "writes complex arithmetic in real and imaginary parts", expand_complex},
      {"schedule", "turns primitives into launches for the target", schedule},
      {"outline-kernels", "moves each launch's body into the device module", outline_kernels},
  };
  return passes;
}

} // namespace sparsec::passes
