// A tensor's arrays, level by level, and the moves between levels. Loop generation never names a format.
// Positions and coordinates are i64 here, whatever type stores them.
#pragma once
#include "passes/indexing.h"

namespace sparsec::passes {

/// The positions `first..last` of one level. An empty span still stands where its positions would be.
struct Span {
  Val first, last;
  Val any; // whether it has a position; known only for spans that `Storage::find` gives
};

struct StoredLevel : Level {
  Val extent, count, positions, coordinates;
  bool unique = true; // no coordinate repeats under one parent
  /// Tables that spare searches, if they have been made: each position's parent, and, for a first level, the first
  /// position of each run of coordinates with the same high bits.
  Val parent_table, directory;

  /// The part of a dimension's coordinate that this level holds, and that part's share of the whole.
  Val part_of(Val coordinate) const;
  Val share_of(Val part) const { return split == Split::Quotient ? part * block : part; }

  Val first_child(Val parent) const;
  /// Of a position. Where `mask` is false, nothing is touched.
  Val coordinate(Val position, Val mask = {}) const;
  /// The parent of a position, which is among `parents`.
  Val parent(Val position, const Span& parents) const;
  /// The children of `parents` that have this coordinate; none where `valid` is false.
  Span find(const Span& parents, Val coordinate, Val valid) const;

  // On the host. The tensor's pattern keeps these tables, under the name.
  void tabulate_parents(Val tensor, Val parents, const std::string& name);
  void make_directory(Val tensor, const std::string& name);
};

struct Storage {
  /// Emits the host's queries. `sizes` are the tensor's, as the function knows them.
  Storage(Val handle, const Vals& sizes);

  Val handle;
  Vals sizes;
  std::vector<StoredLevel> levels;
  Span root;
  Val values;               // none for a pattern
  bool written = false;     // by the statement being planned
  bool uses_tables = false; // a walk of its entries should cost the same for each, however many there are

  const Format& format() const { return *handle.type().format; }
  /// The positions that one position of the last sparse level stands for.
  Val block_size() const;

  /// Whether the subscripts that exist are in range.
  Val contains(const Vals& subscripts) const;
  /// The position of the element, and whether it is stored.
  Span locate(const Vals& subscripts, Val valid) const;
  Val value_at(Val position, Val mask) const;
};

/// How many values a level's coordinate takes.
Val extent_of(const Level& level, const Vals& sizes);

} // namespace sparsec::passes
