// The strategies for maps and segmented folds. Each emits host code and launches.
#pragma once
#include "passes/schedule/fold.h"

namespace sparsec::passes {

void emit_map(Rewriter& host, const Op& map, const Context& context);

/// Chooses among the GPU's strategies, when the kernel is called.
void emit_gpu_fold(const Fold& fold);
void emit_cpu_fold(const Fold& fold);

/// Whether the fold has one lane, and terms that can be computed without knowing their segment.
bool fits_tiles(const Fold& fold);
void emit_tiles(const Fold& fold);

} // namespace sparsec::passes
