// The entries of a sparse tensor, grouped by the coordinates of some key dimensions. Where the format does not lead
// with those, the view walks a sorted copy of the coordinates, which the pattern keeps; values are never copied.
#pragma once
#include "passes/loops/storage.h"

namespace sparsec::passes {

class View {
public:
  /// Emits host code. With `numbered_rows`, `entries_before` works.
  View(const Storage& storage, const std::vector<int>& keys, bool numbered_rows = false);

  /// The numbers of the entries at `key`, which has a coordinate for each key dimension.
  Span span(const Vals& key, Val valid) const;

  struct Entry {
    Vals coordinates;
    Val position; // of its value
  };
  /// `parent`, if given, is the position above the entry's last sparse level, which saves searching for it.
  Entry entry(const Vals& key, Val number, Val parent = {}) const;

  // A row is a value of the sparse key levels. All keys that differ only within a dense block share its entry numbers.
  Vals row_extents() const;
  Vals block_extents() const;
  /// The key with these digits: those of the row, then those within the block.
  Vals key_at(const Vals& digits) const;
  Val entries_before(Val row) const;
  Val entry_count() const { return storage.levels[depth - 1].count * entries_per_block; }

  /// The arrays of an unblocked matrix with one key and numbered rows. There is no `order` unless it is a sorted copy.
  struct Rows {
    Val starts, columns, order;
  };
  Rows matrix_rows() const {
    return {row_table.exists() ? row_table : storage.levels[1].positions, storage.levels[1].coordinates, order};
  }

  /// In the order that the view walks them.
  const std::vector<StoredLevel>& levels() const { return storage.levels; }
  bool is_sorted_copy() const { return order.exists(); }
  /// Tells views of one pattern apart.
  std::string name() const;

private:
  bool is_key(const Level& level) const;
  void sort();
  void number_rows();
  /// The span above each sparse level, and of the last.
  std::vector<Span> descend(const Vals& key, Val valid) const;

  Storage storage;
  std::vector<int> keys;
  size_t depth, key_depth;
  Val entries_per_block;
  Val order;     // the tensor's position of each sorted one
  Val row_table; // where each row starts, if the levels cannot say
};

} // namespace sparsec::passes
