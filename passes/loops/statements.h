// The ways to plan a statement, by how its result is assembled.
#pragma once
#include "passes/loops/evaluator.h"

namespace sparsec::passes {

/// An assignment to dense tensors: a map over their points, or a segmented fold for each.
void plan_dense_result(Site& site);
/// Stores the values of such an assignment at the point where the evaluator stands.
void store_point(Evaluator& at);

/// A sparse assignment that keeps its destination's pattern or shares an operand's. False if it does neither.
bool plan_shared_pattern(Site& site);

/// Any sparse assignment, and any scatter.
void plan_assembly(Site& site);

/// Warns if the statement visits every point of a sparse tensor's shape.
void warn_of_sweeps(Site& site);

/// Checks the arrays of a sparse parameter, the first time that its pattern is seen.
void check_format(const Storage& storage, const std::string& name);

} // namespace sparsec::passes
