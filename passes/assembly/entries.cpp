// A list of entries in device arrays, and the parallel steps that bring it into order.
#include "passes/assembly/entries.h"

#include "passes/loops/ordering.h"

namespace sparsec::passes {
namespace {

std::vector<SortKey> keys_of(const Entries& entries, const Format& format, const Vals& sizes) {
  std::vector<SortKey> keys;
  for (const Level& level : format.levels) {
    const Val array = entries.coordinates[level.dimension];
    keys.push_back({extent_of(level, sizes), array.scalar(),
                    [array, part = StoredLevel{level}](Val n) { return part.part_of(resize(array[n], Scalar::I64)); }});
  }
  return keys;
}

} // namespace

Val scan_total(Val integers, Val count) {
  Builder& b = *count.builder;
  b.create(Opcode::Scan, {integers, count}, Types{});
  return resize(b.fetch(integers, count), Scalar::I64);
}

std::string too_many_entries(const Value* tensor) {
  return quoted_name(tensor) + " has too many entries for 32-bit positions; add 'index i64' to its format";
}

void check_entry_count(Val count, const Value* tensor) {
  if (tensor->type.format->index == Scalar::I64) return;
  count.builder->if_(count > INT32_MAX, [&] { count.builder->fail(too_many_entries(tensor)); });
}

Entries Entries::allocate(Val count, Scalar index, size_t rank, const Types& values) {
  Builder& b = *count.builder;
  Entries entries{count};
  for (size_t d = 0; d < rank; ++d) entries.coordinates.push_back(b.alloc(index, count).named("crd"));
  for (const Type& type : values) entries.values.push_back(b.alloc(type.scalar, count).named("values"));
  return entries;
}

Entries Entries::allocate_like(Val size) const {
  return allocate(size, coordinates[0].scalar(), coordinates.size(), types_of(values));
}

void Entries::free() const {
  for (const Val array : joined(coordinates, values)) count.builder->free(array);
}

Entries::Item Entries::at(Val number) const {
  Item item;
  for (const Val array : coordinates) item.coordinates.push_back(resize(array[number], Scalar::I64));
  for (const Val array : values) item.values.push_back(array[number]);
  return item;
}

void Entries::store(Val number, const Item& item) const {
  Builder& b = *count.builder;
  for (size_t d = 0; d < item.coordinates.size(); ++d)
    b.store(coordinates[d], number, item.coordinates[d].to(coordinates[d].scalar()));
  for (size_t n = 0; n < item.values.size(); ++n) b.store(values[n], number, item.values[n]);
}

Entries Entries::from(const Vals& all) const {
  return {all[0], slice(all, 1, coordinates.size()), slice(all, 1 + coordinates.size())};
}

Entries Entries::append(Val candidates, const std::string& purpose,
                        const std::function<void(Val, const Keep&)>& compute) const {
  Builder& b = *count.builder;
  const Entries found = allocate_like(candidates);
  const Val places = b.alloc(coordinates[0].scalar(), candidates + 1).named("places");
  b.clear(places, candidates);
  b.map(candidates, purpose, [&](Val n) {
    compute(n, [&](Val present, const Item& item) {
      found.store(n, item);
      b.store(places, n, present.to(places.scalar()));
    });
  });
  const Entries grown = allocate_like(count + scan_total(places, candidates));
  const Vals from = slice(carried(), 1), to = slice(grown.carried(), 1);
  for (size_t n = 0; n < from.size(); ++n) b.create(Opcode::Copy, {to[n], from[n], count}, Types{});
  b.map(candidates, "keep the present entries", [&](Val n) {
    const Val place = places[n];
    b.if_(place != places[n + 1], [&] {
      const Item item = found.at(n);
      grown.store(count + resize(place, Scalar::I64), item);
    });
  });
  b.free(places);
  found.free();
  free();
  return grown;
}

Entries Entries::sort(const Format& format, const Vals& sizes) const {
  Builder& b = *count.builder;
  const std::vector<SortKey> keys = keys_of(*this, format, sizes);
  const Val unsorted = b.alloc(Scalar::I32, b.i64(1)).named("unsorted");
  b.clear(unsorted, b.i64(1));
  b.map(max(count - 1, 0), "see whether the entries are in order", [&](Val n) {
    Val descends = b.boolean(false);
    for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
      const Val here = key->at(n), next = key->at(n + 1);
      descends = b.select(here == next, descends, next < here);
    }
    b.store(unsorted, b.i64(0), b.i32(1), {.mask = descends});
  });
  const Val needs_sort = b.fetch(unsorted, b.i64(0)) != 0;
  b.free(unsorted);
  auto reorder = [&] {
    const Val order = sorted_order(b, count, keys, coordinates[0].scalar());
    const Entries sorted = allocate_like(count);
    b.map(count, "gather the sorted entries", [&](Val n) { sorted.store(n, at(order[n])); });
    b.free(order);
    free();
    return sorted.carried();
  };
  return from(b.choose(needs_sort, reorder, [&] { return carried(); }));
}

Entries Entries::sort_and_fold(const Format& format, const Vals& sizes, const Accumulators& accumulators) const {
  Builder& b = *count.builder;
  const Scalar index = coordinates[0].scalar();
  const Val order = sorted_order(b, count, keys_of(*this, format, sizes), index),
            runs = b.alloc(index, count + 1).named("runs");
  b.map(count, "mark the first of equal entries", [&](Val n) {
    const Vals here = at(order[n]).coordinates, before = at(order[max(n - 1, 0)]).coordinates;
    Val is_first = n == 0;
    for (size_t d = 0; d < here.size(); ++d) is_first = is_first | (here[d] != before[d]);
    b.store(runs, n, is_first.to(index));
  });
  const Entries folded = allocate_like(scan_total(runs, count));
  const Val starts = b.alloc(index, folded.count + 1).named("starts");
  b.map(count + 1, "find where equal entries start", [&](Val n) {
    const Val run = runs[n], is_first = run != runs[min(n + 1, count)];
    b.store(starts, run, n.to(index), {.mask = is_first | (n == count)});
    b.if_(is_first, [&] { folded.store(run, {at(order[n]).coordinates}); });
  });
  b.free(runs);

  Types finish_types{index, Scalar::I64};
  for (const Val array : values) finish_types.emplace_back(array.scalar());
  const Body begin = [&](const Vals& run) { return Vals{starts[run[0]]}; };
  const Body term = [&](const Vals& place) { return joined({b.boolean(true)}, at(order[place[1]]).values); };
  const Body finish = [&](const Vals& run) {
    folded.store(run[0], {{}, slice(run, 2)});
    return Vals{};
  };
  b.create(Opcode::Segments, joined({folded.count, count, b.i64(1)}, accumulators.identities),
           {{"layout", "of equal entries"}},
           {{{index}, begin}, {{index, index, Scalar::I64}, term}, accumulators.combiner(), {finish_types, finish}});
  b.free(starts);
  b.free(order);
  free();
  return folded;
}

} // namespace sparsec::passes
