// The strategy for sparse assignments whose entries are among those of operands read at the same point.
#pragma once
#include "passes/loops/evaluator.h"
#include "passes/pass.h"

namespace sparsec::passes {

/// Plans a union, intersection, difference or filter of sparse vectors or matrices. False if the statement is none.
bool plan_merge(Site& site, const Context& context);

} // namespace sparsec::passes
