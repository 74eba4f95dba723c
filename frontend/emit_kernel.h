// Translates the kernels of a checked program to funcs of the tensor stage.
#pragma once
#include "frontend/frontend.h"
#include "frontend/program.h"

namespace sparsec::frontend {

void emit_kernels(const Program& program, const Options& options, ir::Module& module, ir::Diagnostics& diagnostics);

} // namespace sparsec::frontend
