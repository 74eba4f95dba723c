// Writes a module in the text form of docs/ir.md.
#pragma once
#include "ir/ir.h"

namespace sparsec::ir {

/// Text that `parse_module` reads back into a module that prints the same. Invalid IR can be printed too.
std::string print(const Module& module);

} // namespace sparsec::ir
