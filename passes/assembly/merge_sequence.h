// A merge as one sequence of work: every entry of every operand, and an item for the end of each row. Equal parts of
// the sequence take about equally long, whatever the lengths of the rows.
#pragma once
#include "passes/assembly/entries.h"
#include "passes/assembly/merge_operands.h"
#include "passes/pass.h"

namespace sparsec::passes {

/// A state of the merge: its row, and the next entry of each operand.
struct Cut {
  Val row;
  Vals at;

  /// The number of items before it.
  Val work() const;
};

/// Rows of ascending keys, for each operand.
struct SortedRows {
  size_t operands;
  Val rows;
  Val no_key; // above every key
  /// Takes rows up to `rows + 1`, so that the row after the last is there.
  std::function<Val(size_t operand, Val row)> start;
  std::function<Val(size_t operand, Val at, Val mask)> key;

  Cut row_start(Val row) const;
  /// `no_key` unless `exists`.
  Val key_if(size_t operand, Val at, Val exists) const;
  /// The state after `work` items, moved back if that would part entries of one key.
  Cut cut(Val work) const;
};

Val lowest(const Vals& keys);

/// A merge that is being planned. Where the destination has dense rows, a key is a column. Otherwise there is one row,
/// and a key holds all the coordinates, so that nothing takes time or memory for the rows that are empty.
class Merge {
public:
  /// Emits the host code that brings the operands into this form.
  Merge(Site& site, const PointOperands& operands);

  struct Input {
    Val count;  // i64
    Val starts; // none if there is one row
    Val keys;
    Val order;  // the position of each entry's value; none if that is its number
    Val values; // none for a pattern
  };

  /// A candidate for the result.
  struct Point {
    Val row, key;
    Vals stored, elements; // for each operand
  };

  Site& site;
  const PointOperands& operands;
  std::vector<Input> inputs;
  Scalar key_type;
  Val rows;      // i64
  Val positions; // of the result; the tiles write all but the first

  /// Cuts the sequence into tiles of fewer than `items + operands.size()` items each, and gives their number.
  Val cut_tiles(int items);
  /// Makes room for the result, once each tile has stored its size. The host waits here.
  void allocate_result();
  /// Hands the result to the destination.
  void finish();

  // On the device.
  SortedRows sorted_rows() const;
  /// Where a tile starts. `tile` is an i64, and may be the number of tiles.
  Cut tile_start(Val tile) const;
  void store_size(Val tile, Val size, Val mask) const;
  /// The number of the result's entries before a tile, once it is allocated.
  Val entries_before(Val tile) const { return sizes[tile]; }
  bool needs_row() const;
  Val is_present(const Point& point) const;
  /// Stores entry `number` of a tile.
  void store_entry(Val tile, Val number, const Point& point) const;

private:
  Input open(const PointOperand& operand);
  Val list_keys(Val count, const std::function<Val(Val)>& key);
  Vals coordinates_of(const Point& point) const;
  void bind(Evaluator& at, const Point& point) const;

  Builder& b;
  Value* const destination;
  const Format& format;
  const Values indices; // in the order of the destination's levels
  const bool packs_keys;
  Val tiles, cuts, sizes;
  Vals scratch;
  Entries result;
};

/// Each emits the launches that count and fill, between `cut_tiles` and `finish`.
void emit_gpu_merge(Merge& merge, const Target& target);
void emit_cpu_merge(Merge& merge);
/// Whether a block's shared memory holds a tile of this many operands.
bool fits_gpu_merge(size_t operands, const Target& target);

} // namespace sparsec::passes
