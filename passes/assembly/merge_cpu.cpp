// The merge on a CPU, where a task takes a tile.
//
// To count, it merges each row without a branch on the keys, and notes where the operands hold each entry that it
// keeps. To fill, it runs once over those notes, with no regard for rows and no step that waits for another.
#include "passes/assembly/merge_sequence.h"

namespace sparsec::passes {
namespace {

using enum Scalar;

constexpr int light_tile = 1 << 14, heavy_tile = 1 << 9; // items, without and with a reduction in the statement
constexpr int shortest_compared_row = 8;

class CpuMerge {
public:
  explicit CpuMerge(Merge& merge)
      : merge(merge), b(merge.site.b), operands(merge.inputs.size()), fields(int64_t(operands) + merge.needs_row()) {}

  void emit() {
    const Val tiles = merge.cut_tiles(merge.site.statement.reductions().empty() ? light_tile : heavy_tile);
    Val entries = b.i64(0);
    for (const Merge::Input& input : merge.inputs) {
      entries = entries + input.count;
      auto pad = [&](Val array) { return array.exists() ? never_empty(array, input.count) : array; };
      inputs.push_back({max(input.count, 1), input.starts, pad(input.keys), pad(input.order), pad(input.values)});
    }
    notes = scratch.emplace_back(b.alloc(U16, entries * fields).named("notes"));
    b.launch({tiles}, "merge: count", [&] { count(); });
    merge.allocate_result();
    b.launch({tiles}, "merge: fill", [&] { fill(); });
    for (const Val array : scratch) b.free(array);
  }

private:
  /// An operand that misses a point loads some other entry, which is cheaper than a branch. So it needs one.
  Val never_empty(Val array, Val count) {
    const Val spare = scratch.emplace_back(b.alloc(array.scalar(), b.i64(1)));
    b.clear(spare, b.i64(1));
    return b.select(count > 0, array, spare);
  }

  Val tile() { return resize(b.block_id(), I64); }
  Val notes_of(const Cut& from) { return b.offset(notes, (from.work() - from.row) * fields); }
  Val within(size_t k, Val at) { return min(at, inputs[k].count - 1); }

  Val element(size_t k, Val at) {
    const Merge::Input& input = inputs[k];
    if (!input.values.exists()) return b.boolean(true);
    return input.values[input.order.exists() ? resize(input.order[at], I64) : at];
  }

  void write_note(const Cut& from, Val number, const Cut& place, const Vals& stored) {
    const Val note = b.offset(notes_of(from), number * fields);
    for (size_t k = 0; k < operands; ++k) {
      const Val doubled = (place.at[k] - from.at[k]) * 2, wanted = -stored[k].to(I64);
      b.store(note, b.i64(int64_t(k)), ((doubled + 1) & wanted).to(U16));
    }
    if (merge.needs_row()) b.store(note, b.i64(fields - 1), (place.row - from.row).to(U16));
  }

  /// Merges the entries `begin..end` of one row, and gives the number of the tile's notes after them.
  Val merge_row(const Cut& from, const Cut& begin, const Cut& end, Val noted) {
    auto remaining = [&](const Vals& at) {
      Vals has_more;
      for (size_t k = 0; k < operands; ++k) has_more.push_back(at[k] < end.at[k]);
      return has_more;
    };
    auto may_keep_more = [&](const Vals& at) {
      return merge.operands.presence(remaining(at), Vals(operands, b.boolean(true))).may;
    };
    const Body step = [&](const Vals& state) {
      const Vals has_more = remaining(state);
      Vals heads, next;
      Merge::Point point{begin.row};
      for (size_t k = 0; k < operands; ++k) {
        heads.push_back(merge.sorted_rows().key_if(k, state[k], has_more[k]));
        point.elements.push_back(element(k, within(k, state[k])));
      }
      point.key = lowest(heads);
      for (size_t k = 0; k < operands; ++k) {
        point.stored.push_back(heads[k] <= (operands == 2 ? heads[1 - k] : point.key));
        next.push_back(state[k] + point.stored[k].to(I64));
      }
      write_note(from, state.back(), {begin.row, state}, point.stored);
      return joined(next, {state.back() + is_kept(point).to(I64)});
    };
    return b.while_(joined(begin.at, {noted}), may_keep_more, step).back();
  }

  /// Operands often have the same pattern. Such a row needs no merge, and its loops run on vectors.
  Val note_row(const Cut& from, const Cut& begin, const Cut& end, Val noted) {
    if (operands == 1 || !merge.operands.imply_presence()) return merge_row(from, begin, end, noted);
    const Val length = end.at[0] - begin.at[0];
    Val may_agree = length >= shortest_compared_row;
    for (size_t k = 1; k < operands; ++k) may_agree = may_agree & (end.at[k] - begin.at[k] == length);
    auto compare = [&] {
      const Val differences = b.for_(b.i64(0), length, b.i64(1), {b.zero(merge.key_type)}, [&](Val n, Vals bits) {
        const Val first = inputs[0].keys[begin.at[0] + n];
        for (size_t k = 1; k < operands; ++k) bits[0] = bits[0] | (inputs[k].keys[begin.at[k] + n] ^ first);
        return bits;
      })[0];
      return Vals{differences == 0};
    };
    auto note_all = [&] {
      b.for_(b.i64(0), length, b.i64(1), [&](Val n) {
        Cut place = begin;
        for (Val& at : place.at) at = at + n;
        write_note(from, noted + n, place, Vals(operands, b.boolean(true)));
      });
      return Vals{noted + length};
    };
    const Val agree = b.choose(may_agree, compare, [&] { return Vals{b.boolean(false)}; })[0];
    return b.choose(agree, note_all, [&] { return Vals{merge_row(from, begin, end, noted)}; })[0];
  }

  Val is_kept(const Merge::Point& point) {
    if (merge.operands.decide_presence()) return merge.operands.presence(point.stored).may;
    if (merge.site.statement.reductions().empty()) return merge.is_present(point);
    return b.choose(
        merge.operands.presence(point.stored).may, [&] { return Vals{merge.is_present(point)}; },
        [&] { return Vals{b.boolean(false)}; })[0];
  }

  void count() {
    const Cut from = merge.tile_start(tile()), to = merge.tile_start(tile() + 1);
    const SortedRows whole = merge.sorted_rows();
    const Vals last =
        b.for_(from.row, to.row + 1, b.i64(1), joined(from.at, {b.i64(0)}), [&](Val row, const Vals& state) {
          Cut end = whole.row_start(row + 1);
          for (size_t k = 0; k < operands; ++k) end.at[k] = min(end.at[k], to.at[k]);
          const Val noted = note_row(from, {row, slice(state, 0, operands)}, end, state.back());
          b.store(merge.positions, row + 1, noted.to(merge.positions.scalar()), {.mask = row < to.row});
          return joined(end.at, {noted});
        });
    merge.store_size(tile(), last.back(), {});
  }

  void fill() {
    const Cut from = merge.tile_start(tile()), to = merge.tile_start(tile() + 1);
    const Val base = merge.entries_before(tile()), size = merge.entries_before(tile() + 1) - base, own = notes_of(from);
    b.for_(from.row + 1, to.row + 1, b.i64(1), [&](Val row) {
      const Val in_tile = b.load(merge.positions, row);
      b.store(merge.positions, row, in_tile + base.to(in_tile.scalar()));
    });
    b.for_(b.i64(0), size, b.i64(1), [&](Val number) {
      auto note = [&](int64_t field) { return own[number * fields + field].to(I64); };
      Merge::Point point{merge.needs_row() ? from.row + note(fields - 1) : from.row, b.zero(merge.key_type)};
      for (size_t k = 0; k < operands; ++k) {
        const Val noted = note(int64_t(k)), first = within(k, from.at[k]), at = first + (noted >> 1), bit = noted & 1;
        const Val key = inputs[k].keys[at];
        point.key = point.key | (key & -bit.to(merge.key_type));
        point.stored.push_back(bit != 0);
        point.elements.push_back(element(k, at));
      }
      merge.store_entry(tile(), number, point);
    });
  }

  Merge& merge;
  Builder& b;
  const size_t operands;
  const int64_t fields;             // of a note
  std::vector<Merge::Input> inputs; // never empty
  /// For each operand, 0 or twice the entry's number in the tile plus 1. Then the row in the tile, if that is needed.
  Val notes;
  Vals scratch;
};

} // namespace

void emit_cpu_merge(Merge& merge) { CpuMerge(merge).emit(); }

} // namespace sparsec::passes
