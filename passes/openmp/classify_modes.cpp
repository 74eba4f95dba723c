// Marks each target region as `spmd` or `generic`, and says whether a trip count sizes its grid, by the shape of its
// nest alone.
#include "ir/text.h"
#include "passes/openmp/region.h"
#include "passes/pipeline.h"

namespace sparsec::passes {

void classify_modes(Module& module, Context& context) {
  walk(*module.body, [&](Op& target) {
    if (target.code != Opcode::Offload || target.attributes.has("classified")) return;
    const Op* parallel = lone(target, Opcode::Parallel);
    const Op* loop = parallel ? lone(*parallel, Opcode::Trips) : nullptr;
    const bool is_spmd = loop && loop->attributes.has("teams") == target.attributes.has("teams");
    const bool sized = grid_loop(target) != nullptr;
    target.attributes.set("classified", is_spmd ? "spmd" : "generic");
    target.attributes.set("trip_count", sized);
    context.diagnostics.remark("classify-modes", target.location,
                               concat(is_spmd ? "this region is spmd: it is one parallel loop"
                                              : "this region is generic: it is not one parallel loop",
                                      sized ? ", and its trip count sizes the grid" : ""));
  });
}

} // namespace sparsec::passes
