// Checks that a module obeys the rules of the IR, which the passes and the back ends rely on.
#pragma once
#include "ir/diagnostics.h"
#include "ir/ir.h"

namespace sparsec::ir {

/// Reports the first op that breaks a rule, if there is one.
bool verify(const Module& module, Diagnostics& diagnostics);

} // namespace sparsec::ir
