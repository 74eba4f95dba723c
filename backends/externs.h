// Supplies the `extern fn`s that kernels call, from the user's LLVM bitcode.
#pragma once
#include <span>

#include "backends/emit/unit.h"

namespace sparsec::backends {

/// Links what the unit's kernels need of the files. A file that was compiled for the unit's architecture comes before
/// the others, which are retargeted. With `all`, a function that no file defines is a failure.
void link_externs(const Unit& unit, const ir::Module& source, std::span<const std::string> files, bool all);

} // namespace sparsec::backends
