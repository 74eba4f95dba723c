// What LLVM may do to kernels before it generates their code.
#pragma once
#include "backends/code_generator.h"

namespace sparsec::backends {

/// The standard optimizations and the vectorizers.
void optimize_for_cpu(llvm::Module& module, const CodeGenerator& generator);

/// Keeps the schedule as the passes wrote it. It inlines math, unrolls the loops that ask for it, keeps private arrays
/// in registers, and gives 64-bit divisions a fast path.
void tidy_for_gpu(llvm::Module& module, const CodeGenerator& generator);

} // namespace sparsec::backends
