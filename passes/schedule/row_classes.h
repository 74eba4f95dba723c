// Sorts rows by length into three classes, each with its own share of threads:
//   short   a team takes a part: a run of whole rows, of about equal work
//   medium  a warp takes a row
//   long    a block takes a piece of a row. Pieces are long enough that their partial results take little memory.
#pragma once
#include "passes/schedule/fold.h"

namespace sparsec::passes {

class RowClasses {
public:
  /// All i64, on the host.
  struct Limits {
    Val work, row_weight; // of a part
    Val longest_short;    // at least `work`, so that a longer row is always the last of its part
    Val longest_medium;
  };

  /// Uniform segments need no inspection: they are all long.
  RowClasses(const Fold& fold, const Limits& limits);

  const Limits limits;
  Val parts, medium_rows, pieces; // how many

  /// The first row of a part, which goes on to that of the next.
  Val cut(Val part) const { return cuts[part]; }
  Val medium_row(Val number) const { return medium[number]; }

  struct Piece {
    Val row, begin, end;
    Val slot, is_partial;
  };
  Piece piece(Val number) const;
  const Partials& partials() const { return *kept; }

  /// On the host, after the rows.
  void merge() const;

private:
  Vals inspect() const;

  const Fold& fold;
  Vals derived;
  Val cuts, medium, piece_list, split_list, splits, piece_length;
  Val pieces_per_row; // of uniform segments
  std::optional<Partials> kept;
};

} // namespace sparsec::passes
