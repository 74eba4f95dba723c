// Splices each semiring operator's region into its statement. After this no pass knows which semiring it has.
#include "ir/rewriter.h"
#include "passes/pipeline.h"

namespace sparsec::passes {

void inline_semirings(ir::Module& module, Context&) {
  ir::rewrite(module, [](ir::Rewriter& rewriter, const ir::Op& op) {
    if (op.code != ir::Opcode::Operator) return false;
    rewriter.bind_results(op, rewriter.inline_region(op.region(), rewriter(op.operands)));
    return true;
  });
}

} // namespace sparsec::passes
