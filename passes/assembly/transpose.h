// The strategy for sparse assignments that have the entries of one matrix, in the other order.
#pragma once
#include "passes/loops/evaluator.h"
#include "passes/pass.h"

namespace sparsec::passes {

/// Plans a transposition or a change of order, with any element-wise value. False if the statement is neither.
bool plan_transpose(Site& site, const Context& context);

} // namespace sparsec::passes
