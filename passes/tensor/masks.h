// Finds where a statement has no use for one of its reductions. Pure analysis: nothing here emits IR.
#pragma once
#include "passes/tensor/statement.h"

namespace sparsec::passes {

/// Conditions on the reduction's free indices, each with a sparse support. Where one is false, the statement does the
/// same whatever the reduction gives.
Values masks_of(Dependence& dependence, const Op& reduce);

} // namespace sparsec::passes
