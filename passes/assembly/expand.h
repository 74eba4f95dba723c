// Runs the loops of a traversal in parallel, whatever their lengths. Each loop in turn counts its candidates under
// every point of the loops around it, scans the counts, and gives a thread each candidate. It takes them in batches,
// so that memory follows the entries that are kept and not the candidates.
#pragma once
#include "passes/assembly/entries.h"
#include "passes/loops/enumeration.h"

namespace sparsec::passes {

struct Expansion {
  Site& site;
  const Enumeration& loops;
  /// On the device, at each point.
  std::function<void(Evaluator& at, const Entries::Keep& keep)> visit;
  /// On the host, after each batch.
  std::function<Entries(const Entries&)> settle;

  /// Appends what `visit` keeps.
  Entries run(const Entries& entries) const;
};

} // namespace sparsec::passes
