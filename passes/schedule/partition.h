// Cuts the entries into parts of equal work, where a row counts as a few entries. A cut near the start of a row moves
// there, so only long rows are split; their pieces are merged afterwards, in a fixed order.
#pragma once
#include "passes/schedule/fold.h"

namespace sparsec::passes {

/// The work before a segment, as i64.
Val work_before(const Fold& fold, Val segment, Val row_weight);

class Partition {
public:
  /// A part has at most `work + slack` entries.
  Partition(const Fold& fold, Val work, Val slack, int row_weight);

  Val parts; // i64

  struct Part {
    Val number, first_row, rows, first_entry, last_entry;
    Val continues, is_continued; // whether its first row began earlier, and whether its last row ends later
  };
  Part part(Val number) const;

  /// Finishes the part's row `local`, or keeps the piece if the row is split.
  void deliver(const Part& part, Val local, const Lanes& lanes, const Vals& folded) const;
  /// On the host, after the parts.
  void merge() const;

private:
  Vals inspect(Val work, Val slack, int row_weight) const;

  const Fold& fold;
  Vals derived; // cuts, splits, how many splits
  Partials partials;
};

} // namespace sparsec::passes
