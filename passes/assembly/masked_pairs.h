// The pairs of rows that a masked product intersects, one for each entry of its pivot, and the two ways to intersect
// them. The schedules decide who takes which pair, and how.
#pragma once
#include "passes/assembly/masked_product.h"
#include "passes/loops/accumulators.h"
#include "passes/loops/view.h"
#include "passes/pass.h"

namespace sparsec::passes {

/// The entries `first..last` of one row of an operand.
struct Row {
  Val key, first, last;

  Val length() const { return last - first; }
};

struct Pair {
  Val position; // in the pivot
  Row near, far;

  Val shorter() const;
  /// As values that can move between threads, and back.
  Vals fields() const { return {position, near.key, near.first, near.last, far.key, far.first, far.last}; }
  static Pair from(const Vals& f) { return {f[0], {f[1], f[2], f[3]}, {f[4], f[5], f[6]}}; }
};

/// A thread's place among those that share a pair.
struct Share {
  Val lane, lanes;
};

/// The rows of an operand, by one of its dimensions.
class Rows {
public:
  Rows(Site& site, const Op& read, const Value* key, Scalar number);

  Row at(Val key) const;
  Val coordinates() const { return view.levels()[1].coordinates; }
  Val coordinate(Val entry) const { return resize(coordinates()[entry], number); }
  Located locate(const Row& row, Val entry, const Vals& subscripts) const;
  /// On the host: whether some row has more entries than this.
  Val has_row_over(int64_t length) const;

private:
  Span search(Val key) const;
  Vals key_of(Val key) const;

  Builder& b;
  const Value* tensor;
  const Storage storage;
  const int dimension;
  const Scalar number;
  const View view;
  Val has_starts, starts; // where the format has no dense level for the rows
};

class Pairs {
public:
  /// The pivot's entries are taken in tiles of this many.
  Pairs(Site& site, const MaskedProduct& product, int tile_size);

  Site& site;
  Builder& b;
  const MaskedProduct& product;
  const Accumulators accumulators;
  const Scalar number; // of positions and coordinates; it has room to step past the end
  const Rows near, far;
  const int tile_size;
  const Val entries, tiles; // i64, on the host

  Val narrow(Val natural) const { return resize(natural, number); }
  /// The position above an entry of the pivot. `from`, if given, is that of an entry shortly before it.
  Val parent_of(Val position, Val from = {}) const;
  /// The row of the pivot that has this position above its entries.
  Row row_below(Val parent) const;
  Pair pair_at(Val position) const { return pair_at(position, near_row(row_below(parent_of(position)).key)); }
  Row near_row(Val x) const;
  /// The far row is empty if the entry's terms do not count.
  Pair pair_at(Val position, const Row& near_row) const;

  /// Whether the terms need to know which entry of the near row they have.
  bool reads_near_values() const;
  /// Folds in the term at coordinate `z`, if `is_shared`. Either way, the entries must exist.
  Vals absorb(const Vals& so_far, const Pair& pair, Val z, Val near_entry, Val far_entry, Val is_shared) const;
  /// Folds in a share of the pair's terms, by stepping through the shorter row and searching the longer.
  Vals search(const Vals& so_far, const Pair& pair, const Share& share) const;

private:
  Row limited(const Rows& rows, Row row, Evaluator& at, bool knows_y) const;
  void stand_on(Evaluator& at, Val position, Val x, Val y) const;

  const Storage& pivot;
  Val tile_parents; // the parent of each tile's first entry
};

/// Folded values in scratch memory: those of each entry of the pivot, or the parts of a total.
struct Folds {
  Folds(const Pairs& pairs, Val count);

  Val count;
  Vals arrays;

  void store(Val slot, const Vals& folded, Val mask = {}) const;
  Vals load(Val slot, Val mask = {}) const;
};

Folds fold_pairs_on_gpu(Site& site, const MaskedProduct& product, const Context& context);
Folds fold_pairs_on_cpu(Site& site, const MaskedProduct& product, const Context& context);

} // namespace sparsec::passes
