#include "passes/loops/statements.h"

namespace sparsec::passes {

void plan_assembly(Site& site) {
  site.diagnostics.error(site.statement.op.location, "a sparse result with a pattern of its own, or a scatter, cannot be compiled yet");
}

} // namespace sparsec::passes
