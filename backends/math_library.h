// Makes a module's math self-contained.
#pragma once
#include "backends/emit/unit.h"

namespace sparsec::backends {

/// Defines the libclc functions that the module calls, and replaces the float instructions that its machine lacks.
void link_math_library(const Unit& unit);

} // namespace sparsec::backends
