// The pairs of rows that a masked product intersects.
#include "passes/assembly/masked_pairs.h"

#include "passes/loops/enumeration.h"

namespace sparsec::passes {
namespace {

Val wide(Val natural) { return resize(natural, Scalar::I64); }

} // namespace

Val Pair::shorter() const {
  const Val own = near.length();
  return min(own, far.length());
}

Rows::Rows(Site& site, const Op& read, const Value* key, Scalar number)
    : b(site.b), tensor(Read{read}.tensor()), storage(site.storage(tensor)), dimension(dimension_of(read, key)),
      number(number), view(storage, {dimension}) {
  if (view.is_sorted_copy()) remark_on_transposition(site, read);
  else if (storage.levels[0].kind == LevelKind::Dense) return;
  // A table saves two searches for each pair, unless it would dwarf the entries.
  const Val rows = storage.sizes[dimension];
  has_starts = rows <= 8 * view.entry_count();
  starts = b.memo(storage.handle, "affordable rows " + view.name(), {}, [&] {
    const Val count = b.select(has_starts, rows + 1, b.i64(0)), table = b.alloc(storage.format().index, count);
    b.map(count, "find where each row starts",
          [&](Val row) { b.store(table, row, search(row).first.to(table.scalar())); });
    return Vals{table};
  })[0];
}

Vals Rows::key_of(Val key) const {
  Vals subscripts(2);
  subscripts[dimension] = wide(key);
  return subscripts;
}

Span Rows::search(Val key) const { return view.span(key_of(key), b.boolean(true)); }

Row Rows::at(Val key) const {
  auto ask_view = [&] {
    const Span span = search(key);
    return Vals{resize(span.first, number), resize(span.last, number)};
  };
  auto look_up = [&] { return Vals{resize(starts[key], number), resize(starts[key + 1], number)}; };
  const Vals ends = starts.exists() ? b.choose(has_starts, look_up, ask_view) : ask_view();
  return {key, ends[0], ends[1]};
}

Located Rows::locate(const Row& row, Val entry, const Vals& subscripts) const {
  return {tensor, subscripts, view.entry(key_of(row.key), wide(entry)).position};
}

Val Rows::has_row_over(int64_t length) const {
  const Vals found = b.memo(storage.handle, "has long rows " + view.name(), {b.i64(length)}, [&] {
    const Val flag = b.alloc(Scalar::I32, b.i64(1));
    b.clear(flag, b.i64(1));
    // A row that is long enough has an entry whose number is a multiple of the length.
    b.map(ceil_div(view.entry_count(), length), "look for long rows", [&](Val sample) {
      const std::vector<StoredLevel>& levels = view.levels();
      const Val key = levels[0].coordinate(levels[1].parent(sample * length, {b.i64(0), levels[0].count}));
      b.if_(at(resize(key, number)).length() > length, [&] { b.atomic("or", flag, b.i64(0), b.i32(1)); });
    });
    const Val any = b.fetch(flag, b.i64(0));
    b.free(flag);
    return Vals{any.to(Scalar::I64)};
  });
  return found[0] != 0;
}

Pairs::Pairs(Site& site, const MaskedProduct& product, int tile_size)
    : site(site), b(site.b), product(product), accumulators(site, {product.total ? product.total : product.reduce}),
      number(Read{*product.pivot}.format().index == Scalar::I32 ? Scalar::U32 : Scalar::U64),
      near(site, *product.near, product.x, number), far(site, *product.far, product.y, number), tile_size(tile_size),
      entries(site.storage(Read{*product.pivot}.tensor()).levels[1].count), tiles(ceil_div(entries, tile_size)),
      pivot(site.storage(Read{*product.pivot}.tensor())) {
  if (!pivot.levels[1].has_positions()) return;
  tile_parents = b.memo(pivot.handle, "parents of tiles", {b.i64(tile_size)}, [&] {
    const Val count = b.select(entries > 0, tiles + 1, b.i64(0)), table = b.alloc(pivot.format().index, count);
    b.map(count, "find the row of each tile", [&](Val tile) {
      const Val parent = pivot.levels[1].parent(min(tile * tile_size, entries - 1), {b.i64(0), pivot.levels[0].count});
      b.store(table, tile, parent.to(table.scalar()));
    });
    return Vals{table};
  })[0];
}

Val Pairs::parent_of(Val position, Val from) const {
  if (!tile_parents.exists()) return position;
  auto ends_before = [&](Val parent) { return narrow(pivot.levels[1].positions[parent + 1]) <= position; };
  if (from.exists())
    return b.while_(
        {from}, [&](const Vals& at) { return ends_before(at[0]); }, [](const Vals& at) { return Vals{at[0] + 1}; })[0];
  const Val tile = quotient(position, tile_size), first = narrow(tile_parents[tile]);
  return partition_point(first, narrow(tile_parents[tile + 1]), ends_before);
}

Row Pairs::row_below(Val parent) const {
  const StoredLevel &outer = pivot.levels[0], &inner = pivot.levels[1];
  parent = wide(parent);
  const Val x = outer.kind == LevelKind::Dense ? parent : outer.coordinate(parent);
  const Span parents = outer.unique ? Span{parent, parent + 1} : outer.find(pivot.root, x, b.boolean(true));
  return {narrow(x), narrow(inner.first_child(parents.first)), narrow(inner.first_child(parents.last))};
}

Row Pairs::limited(const Rows& rows, Row row, Evaluator& at, bool knows_y) const {
  for (Value* limit : product.limits) {
    if (!knows_y && site.dependence.on(limit, product.y)) continue;
    const bool is_upper = limit->op->operands[0] == product.z;
    const Val cut = partition_point(row.first, row.last, [&](Val entry) {
      Evaluator inner(&at);
      inner.bind(product.z, wide(rows.coordinate(entry)));
      return is_upper ? inner(limit) : !inner(limit);
    });
    (is_upper ? row.last : row.first) = cut;
  }
  return row;
}

Row Pairs::near_row(Val x) const {
  Evaluator at(site);
  at.bind(product.x, wide(x));
  return limited(near, near.at(x), at, false);
}

Pair Pairs::pair_at(Val position, const Row& near_row) const {
  const Val y = narrow(pivot.levels[1].coordinate(wide(position)));
  Evaluator at(site);
  stand_on(at, position, near_row.key, y);
  Val counts = near_row.first < near_row.last;
  for (Value* gate : product.gates) counts = counts & at(gate);
  Row far_row = far.at(y);
  far_row.last = b.select(counts, far_row.last, far_row.first);
  return {position, near_row, limited(far, far_row, at, true)};
}

void Pairs::stand_on(Evaluator& at, Val position, Val x, Val y) const {
  const Read read{*product.pivot};
  at.bind(product.x, wide(x));
  at.bind(product.y, wide(y));
  at.located.push_back({read.tensor(), at(read.subscripts()), wide(position)});
}

bool Pairs::reads_near_values() const {
  const Read near_read{*product.near};
  return std::ranges::any_of(reads_in(site.statement.op), [&](const Op* op) {
    const Read read{*op};
    return site.have_one_pattern(read.tensor(), near_read.tensor()) && read.tensor()->type.scalar != Scalar::Pattern &&
           std::ranges::equal(read.subscripts(), near_read.subscripts()) &&
           is_used(op->result(1), site.statement.body());
  });
}

Vals Pairs::absorb(const Vals& so_far, const Pair& pair, Val z, Val near_entry, Val far_entry, Val is_shared) const {
  Evaluator at(site);
  stand_on(at, pair.position, pair.near.key, pair.far.key);
  at.bind(product.z, wide(z));
  at.located.push_back(near.locate(pair.near, near_entry, at(Read{*product.near}.subscripts())));
  at.located.push_back(far.locate(pair.far, far_entry, at(Read{*product.far}.subscripts())));
  if (product.total && product.total != product.reduce) {
    const Loop inner{*product.reduce};
    at.bind(inner.op.result(), at(inner.present()));
    at.bind(inner.op.result(1), at(inner.values()[0]));
  }
  return accumulators.absorb(so_far, at, is_shared);
}

Vals Pairs::search(const Vals& so_far, const Pair& pair, const Share& share) const {
  const Val near_length = pair.near.length(), steps_near = near_length < pair.far.length();
  const Vals ends = b.select(steps_near, Vals{pair.near.first, pair.near.last, pair.far.first, pair.far.last},
                             Vals{pair.far.first, pair.far.last, pair.near.first, pair.near.last});
  // Both ways run the same instructions, so the threads of a warp stay together whichever they take.
  const Val stepped = b.select(steps_near, near.coordinates(), far.coordinates());
  const Val searched = b.select(steps_near, far.coordinates(), near.coordinates()), end = ends[3];
  const Vals state = b.for_(
      ends[0] + share.lane, ends[1], share.lanes, joined({ends[2]}, so_far), [&](Val entry, const Vals& carried) {
        const Val z = narrow(stepped[entry]);
        const Val found = partition_point(carried[0], end - 1, [&](Val other) { return narrow(searched[other]) < z; });
        Vals folded = slice(carried, 1);
        auto take = [&] {
          const Vals both = b.select(steps_near, Vals{entry, found}, Vals{found, entry});
          return absorb(folded, pair, z, both[0], both[1], b.boolean(true));
        };
        return joined({found}, b.choose(narrow(searched[found]) == z, take, [&] { return folded; }));
      });
  return slice(state, 1);
}

Folds::Folds(const Pairs& pairs, Val count) : count(count) {
  for (const Val identity : pairs.accumulators.identities) arrays.push_back(pairs.b.alloc(identity.scalar(), count));
}

void Folds::store(Val slot, const Vals& folded, Val mask) const {
  for (size_t n = 0; n < arrays.size(); ++n) count.builder->store(arrays[n], slot, folded[n], {.mask = mask});
}

Vals Folds::load(Val slot, Val mask) const {
  Vals folded;
  for (const Val array : arrays) folded.push_back(count.builder->load(array, slot, {.mask = mask, .constant = true}));
  return folded;
}

} // namespace sparsec::passes
