// A merge as one sequence of work: its operands, the cuts between its tiles, and its result.
#include "passes/assembly/merge_sequence.h"

#include "passes/loops/view.h"

namespace sparsec::passes {

using enum Scalar;

constexpr int column_bits = 32; // of a key that holds both coordinates

Val Cut::work() const {
  Val sum = row;
  for (const Val entries : at) sum = sum + entries;
  return sum;
}

Val lowest(const Vals& keys) {
  Val least = keys[0];
  for (const Val key : slice(keys, 1)) least = min(least, key);
  return least;
}

Cut SortedRows::row_start(Val row) const {
  Cut cut{row};
  for (size_t k = 0; k < operands; ++k) cut.at.push_back(start(k, row));
  return cut;
}

Val SortedRows::key_if(size_t operand, Val at, Val exists) const {
  return at.builder->select(exists, key(operand, at, exists), no_key);
}

Cut SortedRows::cut(Val work) const {
  Builder& b = *work.builder;
  const Val zero = b.zero(work.type());
  const Val row = partition_point(zero, rows, [&](Val at) { return row_start(at + 1).work() <= work; });
  const Cut begin = row_start(row), end = row_start(row + 1);
  auto peek = [&](const Vals& at, Val ahead) {
    Vals keys;
    for (size_t k = 0; k < operands; ++k) keys.push_back(key_if(k, at[k] + ahead, at[k] + ahead < end.at[k]));
    return keys;
  };
  // Of the next left / operands entries of each operand, those that end lowest all lie before the cut.
  const Body advance = [&](Vals state) {
    const Val step = max(quotient(state.back(), int64_t(operands)), 1);
    const Vals keys = peek(state, step - 1);
    const Val least = lowest(keys);
    Val chosen = b.boolean(false);
    for (size_t k = 0; k < operands; ++k) {
      const Val is_least = keys[k] == least;
      state[k] = state[k] + b.select(is_least & !chosen, step, zero);
      chosen = chosen | is_least;
    }
    state.back() = state.back() - step;
    return state;
  };
  auto has_more = [](const Vals& state) { return state.back() > 0; };
  Cut cut{row, slice(b.while_(joined(begin.at, {work - begin.work()}), has_more, advance), 0, operands)};
  const Val next = lowest(peek(cut.at, zero));
  for (size_t k = 0; k < operands; ++k) {
    const Val has_moved = cut.at[k] > begin.at[k], is_parted = has_moved & (key(k, cut.at[k] - 1, has_moved) == next);
    cut.at[k] = cut.at[k] - is_parted.to(work.scalar());
  }
  return cut;
}

Merge::Merge(Site& site, const PointOperands& operands)
    : site(site), operands(operands), b(site.b), destination(site.statement.destinations()[0]),
      format(*destination->type.format), indices(level_indices(site.statement)),
      packs_keys(format.rank == 2 && !has_dense_rows(format)) {
  key_type = packs_keys ? I64 : format.index;
  rows = has_dense_rows(format) ? site.extent(indices[0]) : b.i64(1);
  for (size_t k = 0; k < operands.size(); ++k) inputs.push_back(open(operands[k]));
  positions = b.alloc(format.index, rows + 1).named("pos");
}

Val Merge::list_keys(Val count, const std::function<Val(Val)>& key) {
  const Val keys = scratch.emplace_back(b.alloc(key_type, count).named("keys"));
  b.map(count, "list the keys to merge", [&](Val n) { b.store(keys, n, key(n).to(key_type)); });
  return keys;
}

Merge::Input Merge::open(const PointOperand& operand) {
  const Storage& storage = site.storage(operand.tensor);
  const StoredLevel& last = storage.levels.back();
  Input input{.count = last.count, .keys = last.coordinates, .values = storage.values};
  if (packs_keys) {
    Storage walked = storage;
    walked.uses_tables = true;
    const View view(walked, {});
    input.keys = list_keys(input.count, [&](Val n) {
      const Vals coordinates = view.entry({}, n).coordinates;
      return (coordinates[storage.levels[0].dimension] << column_bits) | coordinates[last.dimension];
    });
  } else if (format.rank == 2) {
    const int row_dimension = storage.levels[operand.indices == indices ? 0 : 1].dimension;
    const View::Rows arrays = View(storage, {row_dimension}, true).matrix_rows();
    input.starts = arrays.starts;
    input.keys = arrays.columns;
    input.order = arrays.order;
  }
  if (input.keys.scalar() != key_type) input.keys = list_keys(input.count, [&](Val n) { return input.keys[n]; });
  return input;
}

SortedRows Merge::sorted_rows() const {
  auto start = [this](size_t k, Val row) {
    if (!inputs[k].starts.exists()) return b.select(row > 0, inputs[k].count, b.i64(0));
    return resize(inputs[k].starts[min(row, rows)], I64);
  };
  auto key = [this](size_t k, Val at, Val mask) {
    return b.load(inputs[k].keys, at, {.mask = mask, .constant = true});
  };
  return {inputs.size(), rows, b.integer(key_type, key_type == I32 ? INT32_MAX : INT64_MAX), start, key};
}

Val Merge::cut_tiles(int items) {
  Val work = rows;
  for (const Input& input : inputs) work = work + input.count;
  tiles = ceil_div(work, items).named("tiles");
  const auto fields = int64_t(inputs.size()) + 1;
  cuts = scratch.emplace_back(b.alloc(I64, (tiles + 1) * fields).named("cuts"));
  sizes = scratch.emplace_back(b.alloc(I64, tiles + 1).named("sizes"));
  b.map(tiles + 1, "cut the merge into tiles", [&](Val tile) {
    const Cut cut = sorted_rows().cut(min(tile * items, work));
    int64_t field = 0;
    for (const Val number : joined({cut.row}, cut.at)) b.store(cuts, tile * fields + field++, number);
    b.store(positions, b.i64(0), b.zero(format.index), {.mask = tile == 0});
  });
  return tiles;
}

Cut Merge::tile_start(Val tile) const {
  const Val fields = b.offset(cuts, tile * (int64_t(inputs.size()) + 1));
  Cut cut{fields[b.i64(0)]};
  for (size_t k = 0; k < inputs.size(); ++k) cut.at.push_back(fields[b.i64(int64_t(k) + 1)]);
  return cut;
}

void Merge::store_size(Val tile, Val size, Val mask) const { b.store(sizes, tile, resize(size, I64), {.mask = mask}); }

void Merge::allocate_result() {
  const Val count = scan_total(sizes, tiles);
  check_entry_count(count, destination);
  const Scalar element = destination->type.scalar;
  result = Entries::allocate(count, format.index, packs_keys ? 2 : 1, element == Pattern ? Types{} : Types{element});
}

void Merge::finish() {
  for (const Val array : scratch) b.free(array);
  const Val tensor = site.host(destination);
  const Vals shape = site.sizes_of(destination);
  if (!packs_keys) return adopt_rows(result, positions, tensor, shape);
  b.free(positions);
  pack(result, tensor, shape, quoted_name(destination));
}

bool Merge::needs_row() const { return has_dense_rows(format) && operands.needs(indices[0]); }

Vals Merge::coordinates_of(const Point& point) const {
  const Val key = resize(point.key, I64);
  Vals coordinates(format.rank, key);
  if (format.rank == 2) coordinates[format.levels[0].dimension] = packs_keys ? key >> column_bits : point.row;
  if (packs_keys) coordinates[format.levels[1].dimension] = key & ((int64_t{1} << column_bits) - 1);
  return coordinates;
}

void Merge::bind(Evaluator& at, const Point& point) const {
  const Vals coordinates = coordinates_of(point);
  for (size_t d = 0; d < coordinates.size(); ++d) at.bind(site.statement.subscripts()[d], coordinates[d]);
  operands.bind(at, point.stored, point.elements);
}

Val Merge::is_present(const Point& point) const {
  Evaluator at(site);
  bind(at, point);
  return at(site.statement.present());
}

void Merge::store_entry(Val tile, Val number, const Point& point) const {
  Entries::Item item{packs_keys ? coordinates_of(point) : Vals{point.key}};
  if (!result.values.empty()) {
    Evaluator at(site);
    bind(at, point);
    item.values.push_back(at(site.statement.values()[0]));
  }
  Vals own{result.count};
  for (const Val array : slice(result.carried(), 1)) own.push_back(b.offset(array, entries_before(tile)));
  result.from(own).store(number, item);
}

} // namespace sparsec::passes
