// Rows of a product that suit no group of threads: their products are listed in batches, sorted and folded.
#include "passes/assembly/product_gpu.h"
#include "passes/schedule/fold.h"

namespace sparsec::passes {
namespace {

constexpr int least_batch = 1 << 25;

/// The last of `count` ascending `starts` that is at most `number`.
Val owner_of(Val number, Val starts, Val count) {
  return partition_point(number.builder->i64(1), count, [&](Val at) { return starts[at] <= number; }) - 1;
}

} // namespace

SortedRows::SortedRows(const Product& product, const RowBin& bin)
    : product(product), b(product.b), count(bin.count.fetch(bin.used)),
      rows(b.alloc(product.index == Scalar::I32 ? Scalar::U32 : Scalar::U64, count).named("rows")),
      starts(b.alloc(product.index, count).named("starts")),
      entries(Entries::allocate(b.i64(0), product.index, 2, types_of(product.accumulators.identities))) {
  auto compute = [&] {
    // The order of the rows decides how the folds are grouped, so it must repeat.
    b.map(count, "product: list the rows to sort", [&](Val n) {
      b.store(rows, n, bin.row(n).to(rows.scalar()));
      b.store(starts, n, b.zero(product.index));
    });
    b.create(Opcode::Sort, {rows, starts, count, bits_below(product.rows)}, Types{});
    return fold_products().carried();
  };
  entries = entries.from(b.choose(bin.used, compute, [&] { return entries.carried(); }));
  b.map(count, "product: count the sorted rows", [&](Val n) {
    const Val own = n.to(product.index);
    const Val first =
        partition_point(b.i64(0), entries.count, [&](Val at) { return entries.coordinates[0][at] < own; });
    const Val last = partition_point(first, entries.count, [&](Val at) { return entries.coordinates[0][at] <= own; });
    b.store(starts, n, first.to(product.index));
    const Val size = (last - first).to(product.index);
    b.store(product.positions, rows[n], size);
  });
}

Entries SortedRows::fold_products() const {
  auto row_at = [&](Val place) { return rows[place].to(product.index); };
  const Val entry_starts = b.alloc(Scalar::I64, count + 1).named("entry_starts");
  b.map(count, "product: count the rows' entries", [&](Val place) {
    const Span span = product.x_row(row_at(place));
    b.store(entry_starts, place, resize(span.last - span.first, Scalar::I64));
  });
  const Val listed = scan_total(entry_starts, count);
  // The place of its row, and its number in X.
  auto find_entry = [&](Val n) {
    const Val place = owner_of(n, entry_starts, count), first = product.x_row(row_at(place)).first;
    return Vals{place, first + (n - entry_starts[place]).to(product.x_index)};
  };
  const Val product_starts = b.alloc(Scalar::I64, listed + 1).named("product_starts");
  b.map(listed, "product: count the entries' products", [&](Val n) {
    const Span span = product.y_row(find_entry(n)[1]);
    b.store(product_starts, n, resize(span.last - span.first, Scalar::I64));
  });
  const Val total = scan_total(product_starts, listed);

  const Body batch = [&](const Vals& state) {
    const Entries so_far = entries.from(slice(state, 1));
    const Val left = total - state[0];
    const Val size = min(left, max(so_far.count >> 2, tuned(product.context, "product-batch", least_batch)));
    check_entry_count(so_far.count + size, product.site.statement.destinations()[0]);
    const Entries more = so_far.append(size, "product: list products", [&](Val n, const Entries::Keep& keep) {
      const Val number = state[0] + n, owner = owner_of(number, product_starts, listed);
      const Vals entry = find_entry(owner);
      const Val first = product.y_row(entry[1]).first,
                y_entry = first + (number - product_starts[owner]).to(product.y_index);
      keep(b.boolean(true), {{entry[0], product.column(y_entry)}, product.term(row_at(entry[0]), entry[1], y_entry)});
    });
    const Entries folded = more.sort_and_fold(*named_format("csr", 2), {count, product.columns}, product.accumulators);
    return joined({state[0] + size}, folded.carried());
  };
  const Vals last =
      b.while_(joined({b.i64(0)}, entries.carried()), [&](const Vals& state) { return state[0] < total; }, batch);
  b.free(product_starts);
  b.free(entry_starts);
  return entries.from(slice(last, 1));
}

void SortedRows::fill() const {
  b.map(entries.count, "product: fill the sorted rows", [&](Val n) {
    const Entries::Item item = entries.at(n);
    const Val row = rows[item.coordinates[0]].to(product.index), first = starts[item.coordinates[0]];
    const Val in_row = n.to(product.index) - first;
    product.store(product.positions[row] + in_row, row, item.coordinates[1], item.values);
  });
  entries.free();
  b.free(rows);
  b.free(starts);
}

} // namespace sparsec::passes
