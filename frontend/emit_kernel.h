// Translates the kernels of a checked program to funcs of the tensor stage.
#pragma once
#include "frontend/program.h"
#include "ir/diagnostics.h"

namespace sparsec::frontend {

void emit_kernels(const Program& program, ir::Module& module, ir::Diagnostics& diagnostics);

} // namespace sparsec::frontend
