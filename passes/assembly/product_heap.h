// One thread merges the rows of Y that a row of X selects, through a binary heap. Neither time nor space depends on
// how the columns are spread.
#pragma once
#include "passes/assembly/product.h"

namespace sparsec::passes {

class RowHeap {
public:
  /// On the host. Each row's heap lies where its entries do, among `x_entries` places.
  RowHeap(const Product& product, Val x_entries);
  void free() const;

  void count(Val row) const;
  void fill(Val row) const;

private:
  /// An element is a column, the entry of X, and the entry of Y that has the column and the end of its row.
  Vals element(Val x_entry, const Span& rest) const;
  void sift_down(const Span& heap, Val hole, const Vals& element) const;
  /// Gives the position after the row, which starts at `start`.
  Val merge(Val row, Val start, bool fills) const;

  const Product& product;
  Builder& b;
  Vals arrays;
};

} // namespace sparsec::passes
