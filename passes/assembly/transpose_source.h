// A matrix's entries as the items of a sort: the key is the column, and the payloads are the row and the element's
// bits.
#pragma once
#include "passes/loops/storage.h"
#include "passes/schedule/sort_pass.h"

namespace sparsec::passes {

class EntrySource {
public:
  /// Emits host code. Rows are carried as `index`, and the matrix has an entry.
  EntrySource(const Storage& matrix, const Target& target, Scalar index, bool carries_elements);
  void free() const;

  /// The columns, and null pointers with the types of the payloads.
  KeyedArrays arrays() const;
  SortSource source(Val is_used) const;
  /// The element that an item's payloads carry; any number if they carry none.
  Val element_of(const Vals& payloads) const;

private:
  Vals payloads_at(Val parent, Val position) const;
  std::vector<Vals> gather(Val base, const Vals& offsets) const;
  void walk(Val first, Val last, const SortSource::Visit& visit) const;

  Builder& b;
  const Storage& matrix;
  const StoredLevel &rows, &columns;
  const Scalar index;
  const bool carries_elements;
  Val landmarks; // on a GPU, the parent of every so many entries and of the last, which bound the searches
};

} // namespace sparsec::passes
