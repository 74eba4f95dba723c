// The commands. Each leaves errors in the source with the compilation, throws any other, and stages what it writes.
#pragma once
#include "cli/compilation.h"
#include "cli/outputs.h"

namespace sparsec::cli {

void compile_command(const Options& options, Compilation& compilation, Outputs& outputs);
/// `run` and `bench`.
void run_command(const Options& options, Compilation& compilation, Outputs& outputs);

} // namespace sparsec::cli
