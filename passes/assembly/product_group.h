// The GPU threads that share one row of a product, and the set of columns that they keep in shared memory.
// Every thread of a warp, and of a group wider than that, must reach each of these functions.
#pragma once
#include "passes/indexing.h"
#include "passes/schedule/scan_block.h"

namespace sparsec::passes {

/// Part of a warp, a warp, or a whole block.
class Group {
public:
  static int block_threads(int size) { return std::max(size, 128); }
  static int per_block(int size) { return block_threads(size) / size; }

  /// In a kernel. Each group gets `bytes` of shared memory, a multiple of 16.
  Group(Builder& b, const Target& target, int size, int bytes);

  Builder& b;
  const int size, warp_size;
  const int width; // its lanes in one warp
  const Val lane;

  /// A part of the group's shared memory. Parts that overlap take turns, with a `sync` between them.
  Val array(Scalar element, Val byte_offset) const;
  /// One for each of these values, one after another. `count` is a multiple of 16.
  Vals arrays(const Vals& like, Val byte_offset, Val count) const;

  void sync() const;
  /// A `sync` must follow.
  Prefix scan(Val integer) const;
  /// The greatest among the groups of a warp, of a number that each group agrees on.
  Val most(Val integer) const;
  /// Shares `count` (i64) tasks among the grid's groups. A group that has none left repeats one, and is not `active`.
  void for_tasks(Val count, const std::function<void(Val task, Val active)>& body) const;
  /// Shares the numbers below `count` among the lanes.
  void for_each(Val count, const std::function<void(Val)>& body) const { b.for_(lane, count, b.i32(size), body); }

private:
  Val memory, warp_sums;
};

/// A set of small integers that also ranks them, so that one structure merges, sorts and addresses packed sums.
/// Each lane looks after `quads` runs of four words.
class RankedBitmap {
public:
  static constexpr int quad_bits = 128;
  /// Counting needs just the words; ranking also the number of members before each.
  static int quad_bytes(bool ranks) { return ranks ? 24 : 16; }

  RankedBitmap(const Group& group, Val byte_offset, Val quads);

  void clear() const;
  void insert(Val key, Val mask) const;
  /// After the insertions: the number of members. With `ranks`, the next two work from then on.
  Val count(bool ranks) const;
  Val rank(Val key) const;
  /// The member of this rank, in a bitmap of at most `most_bits`.
  Val member(Val rank, int most_bits) const;

private:
  const Group& group;
  Builder& b;
  const Val quads, word_count, words, before;
};

/// A bit for each lane of the warp.
Val ballot(const Target& target, Val condition);
/// As an i32.
Val popcount(Val bits);

} // namespace sparsec::passes
