// The entries of a sparse tensor, grouped by the coordinates of some key dimensions.
#include "passes/loops/view.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/loops/ordering.h"
#include "passes/tensor/support.h"

namespace sparsec::passes {

View::View(const Storage& tensor, const std::vector<int>& keys, bool numbered_rows)
    : storage(tensor), keys(keys), depth(tensor.format().sparse_depth()) {
  const std::span<const StoredLevel> levels(tensor.levels);
  key_depth = std::ranges::count_if(levels.first(depth), [&](const Level& level) { return is_key(level); });
  entries_per_block = tensor.handle.builder->i64(1);
  for (const StoredLevel& level : levels.subspan(depth))
    if (!is_key(level)) entries_per_block = entries_per_block * level.extent;
  if (!leads_format(tensor.format(), keys)) sort();
  for (size_t n = key_depth + 1; n < depth && storage.uses_tables; ++n)
    if (storage.levels[n].has_positions())
      storage.levels[n].tabulate_parents(storage.handle, storage.levels[n - 1].count, concat("of level ", n));
  auto is_sparse = [](const Level& level) { return level.kind != LevelKind::Dense; };
  if (numbered_rows && std::ranges::any_of(std::span(storage.levels).first(key_depth), is_sparse)) number_rows();
}

bool View::is_key(const Level& level) const { return std::ranges::count(keys, level.dimension) > 0; }

std::string View::name() const { return concat("by dimensions (", join(keys, ", "), ")"); }

void View::sort() {
  Builder& b = *storage.handle.builder;
  const Scalar index = storage.format().index;
  const Val count = storage.levels[depth - 1].count;
  std::vector<size_t> sequence(depth);
  for (size_t n = 0; n < depth; ++n) sequence[n] = n;
  std::ranges::stable_partition(sequence, [&](size_t n) { return is_key(storage.levels[n]); });

  auto coordinate_of = [&](size_t wanted, Val position) {
    for (size_t n = depth - 1; n > wanted; --n)
      position = storage.levels[n].parent(position, {b.i64(0), storage.levels[n - 1].count});
    return storage.levels[wanted].coordinate(position);
  };
  const Vals arrays = b.memo(storage.handle, "sorted " + name(), {}, [&] {
    std::vector<SortKey> sort_keys;
    for (const size_t n : std::span(sequence).first(key_depth))
      sort_keys.push_back(
          {storage.levels[n].extent, index, [&, n](Val position) { return coordinate_of(n, position); }});
    Vals made{sorted_order(b, count, sort_keys, index)};
    for (size_t n = 0; n < depth; ++n) made.push_back(b.alloc(index, count));
    b.map(count, "gather sorted coordinates", [&](Val at) {
      const Val position = resize(made[0][at], Scalar::I64);
      for (size_t n = 0; n < depth; ++n) b.store(made[1 + n], at, coordinate_of(sequence[n], position).to(index));
    });
    return made;
  });

  const std::vector<StoredLevel> unsorted = storage.levels;
  for (size_t n = 0; n < depth; ++n) {
    StoredLevel& level = storage.levels[n] = unsorted[sequence[n]];
    level.kind = LevelKind::Singleton;
    level.count = count;
    level.directory = {};
    level.coordinates = arrays[1 + n].named("crd");
    level.unique = n + 1 == depth;
  }
  storage.root.last = count;
  if (storage.uses_tables) storage.levels[0].make_directory(storage.handle, name());
  order = arrays[0].named("order");
}

void View::number_rows() {
  Builder& b = *storage.handle.builder;
  const Scalar index = storage.format().index;
  row_table = b.memo(storage.handle, "rows " + name(), {},
                     [&] {
                       const Val rows = product(b, row_extents()), table = b.alloc(index, rows + 1);
                       b.map(rows + 1, "find where each row starts", [&](Val row) {
                         auto search = [&] {
                           Vals digits = digits_of(row, row_extents());
                           digits.resize(digits.size() + block_extents().size(), b.i64(0));
                           return Vals{descend(key_at(digits), b.boolean(true)).back().first};
                         };
                         const Val start =
                             b.choose(row < rows, search, [&] { return Vals{storage.levels[depth - 1].count}; })[0];
                         b.store(table, row, start.to(index));
                       });
                       return Vals{table};
                     })[0]
                  .named("pos");
}

Vals View::row_extents() const {
  Vals extents;
  for (size_t n = 0; n < key_depth; ++n) extents.push_back(storage.levels[n].extent);
  return extents;
}

Vals View::block_extents() const {
  Vals extents;
  for (const StoredLevel& level : std::span(storage.levels).subspan(depth))
    if (is_key(level)) extents.push_back(level.extent);
  return extents;
}

Vals View::key_at(const Vals& digits) const {
  Vals key(storage.sizes.size(), storage.handle.builder->i64(0));
  auto digit = digits.begin();
  for (const StoredLevel& level : storage.levels)
    if (is_key(level)) key[level.dimension] = key[level.dimension] + level.share_of(*digit++);
  return key;
}

Val View::entries_before(Val row) const {
  if (row_table.exists()) return resize(row_table[row], Scalar::I64) * entries_per_block;
  for (size_t n = key_depth; n < depth; ++n) row = storage.levels[n].first_child(row);
  return row * entries_per_block;
}

std::vector<Span> View::descend(const Vals& key, Val valid) const {
  std::vector<Span> spans{storage.root};
  for (size_t n = 0; n < depth; ++n) {
    const StoredLevel& level = storage.levels[n];
    const Span above = spans.back();
    if (n < key_depth) spans.push_back(level.find(above, level.part_of(key[level.dimension]), valid));
    else if (n == 0 && level.has_positions()) spans.push_back({above.first, level.count});
    else spans.push_back({level.first_child(above.first), level.first_child(above.last)});
  }
  return spans;
}

Span View::span(const Vals& key, Val valid) const {
  const Span found = descend(key, valid).back();
  const Val last = key_depth > 0 ? found.last : valid.builder->select(valid, found.last, found.first);
  return {found.first * entries_per_block, last * entries_per_block};
}

View::Entry View::entry(const Vals& key, Val number, Val parent) const {
  Builder& b = *number.builder;
  const std::span<const StoredLevel> block = std::span(storage.levels).subspan(depth);
  Vals free_extents{storage.levels[depth - 1].count};
  for (const StoredLevel& level : block)
    if (!is_key(level)) free_extents.push_back(level.extent);
  const Vals digits = digits_of(number, free_extents);

  Vals parts(storage.levels.size());
  const std::vector<Span> spans = descend(key, b.boolean(true));
  Val position = digits[0];
  for (size_t n = depth; n-- > key_depth;) {
    const StoredLevel& level = storage.levels[n];
    parts[n] = n == 0 && level.kind == LevelKind::Dense ? position : level.coordinate(position);
    if (n > key_depth) position = n + 1 == depth && parent.exists() ? parent : level.parent(position, spans[n]);
  }
  Entry entry{Vals(storage.sizes.size(), b.i64(0)), order.exists() ? resize(order[digits[0]], Scalar::I64) : digits[0]};
  auto digit = digits.begin() + 1;
  for (size_t n = 0; n < parts.size(); ++n) {
    const StoredLevel& level = storage.levels[n];
    if (n >= depth) {
      parts[n] = is_key(level) ? level.part_of(key[level.dimension]) : *digit++;
      entry.position = entry.position * level.extent + parts[n];
    }
    Val& coordinate = entry.coordinates[level.dimension];
    coordinate = is_key(level) ? key[level.dimension] : coordinate + level.share_of(parts[n]);
  }
  return entry;
}

} // namespace sparsec::passes
