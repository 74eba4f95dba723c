// The strategies in which teams of threads walk rows.
#pragma once
#include "passes/schedule/row_classes.h"
#include "passes/schedule/team.h"

namespace sparsec::passes {

constexpr int walk_threads = 128;

/// `ways` teams of one warp for each row. Neighbouring teams take neighbouring rows at once, so what those share stays
/// in the first-level cache. It loses where rows are uneven, or so short that starting one is the cost.
void walk_rows(const Fold& fold, const TeamShape& shape, Val ways);

/// One launch for all classes of rows, the longest first. `ways` teams share a part of the short ones.
void walk_classes(const Fold& fold, const TeamShape& shape, const RowClasses& classes, int ways);

} // namespace sparsec::passes
