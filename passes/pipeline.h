// The passes, and their order.
#pragma once
#include <span>

#include "passes/pass.h"

namespace sparsec::passes {

std::span<const Pass> pipeline();

void inline_semirings(ir::Module& module, Context& context);
void fuse(ir::Module& module, Context& context);
void split_reductions(ir::Module& module, Context& context);
void bufferize(ir::Module& module, Context& context);
void resolve_elements(ir::Module& module, Context& context);
void plan_loops(ir::Module& module, Context& context);
void classify_modes(ir::Module& module, Context& context);
void spmdize(ir::Module& module, Context& context);
void share_work(ir::Module& module, Context& context);
void lower_openmp(ir::Module& module, Context& context);
void expand_complex(ir::Module& module, Context& context);
void schedule(ir::Module& module, Context& context);
void outline_kernels(ir::Module& module, Context& context);

} // namespace sparsec::passes
