// A bitmap of a near row's coordinates, against which far rows are tested with one load for each entry. It starts at
// the row's first coordinate and wraps around, so a hit needs a search only if the row is wider than the bitmap.
#pragma once
#include "passes/assembly/masked_pairs.h"

namespace sparsec::passes {

class Filter {
public:
  /// On the device: an empty bitmap for each of `groups` groups of threads. `bits` is a power of two, from 128 up.
  Filter(const Pairs& pairs, int64_t bits, Space space, int groups, Val group, const Share& in_group);

  /// The group marks a row. In shared memory, a barrier must follow this and `unmark`.
  void mark(const Row& near);
  void unmark(const Row& near) const;
  /// Folds in a share of the terms of a pair whose near row is marked. A thread has `batch` entries in flight.
  Vals fold(const Vals& so_far, const Pair& pair, const Share& share, int batch) const;

private:
  Val word_of(Val z) const;
  Val bit_of(Val z) const;
  /// Where the bitmap does not wrap: the near row's entry at a marked coordinate, or else its first.
  Val entry_of(const Row& near, Val z, Val is_marked) const;
  /// Where it wraps: searches for each marked one of the far entries `first`, `first + stride`, ...
  Vals confirm(const Vals& so_far, const Pair& pair, Val first, Val stride, const Vals& marked) const;

  const Pairs& pairs;
  Builder& b;
  const int64_t bits;
  const Space space;
  const Share in_group;
  Val words;
  Val ranks;      // how many of the row's entries come before each word; only if the terms read their values
  Val low, width; // the marked row's first coordinate, and the distance to its last
};

} // namespace sparsec::passes
