// Cuts the entries into parts of equal work.
// A cut is (2 * row + whether it splits the row, entry). A split is (row, its first part, pieces).
#include "passes/schedule/partition.h"

namespace sparsec::passes {

Val work_before(const Fold& fold, Val segment, Val row_weight) {
  const Val entries = resize(fold.begin(segment), Scalar::I64);
  return entries + resize(segment, Scalar::I64) * row_weight;
}

Partition::Partition(const Fold& fold, Val work, Val slack, int row_weight)
    : parts(ceil_div(fold.entries + fold.count * row_weight, work).named("parts")), fold(fold),
      derived(
          fold.derive("cuts", {work, slack, fold.b.i64(row_weight)}, [&] { return inspect(work, slack, row_weight); })),
      partials(fold, fold.b.select(derived[2] > 0, parts * 2, fold.b.i64(0))) {}

Vals Partition::inspect(Val work, Val slack, int row_weight) const {
  Builder& b = fold.b;
  const Val cuts = b.alloc(fold.position, (parts + 1) * 2).named("cuts");
  const Val splits = b.alloc(fold.position, parts * 3).named("splits"), found = b.alloc(Scalar::U32, b.i64(1));
  b.clear(found, b.i64(1));
  b.map(parts + 1, "cut the rows into parts", [&](Val part) {
    const Val wanted = part * work, count = fold.narrow(fold.count), weight = b.i64(row_weight);
    const Val next = partition_point(b.integer(fold.position, 1), count + 1,
                                     [&](Val row) { return work_before(fold, row, weight) <= wanted; });
    const Val row = next - 1, start = fold.begin(row), end = fold.begin(min(next, count));
    const Val offset = wanted - work_before(fold, row, weight), rest = resize(end - start, Scalar::I64) - offset;
    const Val stays = offset > slack, inside = stays & (rest > 0);
    Vals cut = b.select(stays, Vals{min(next, count) * 2, end}, Vals{row * 2, start});
    cut = b.select(inside, Vals{row * 2 + 1, start + fold.narrow(offset)}, cut);
    b.store(cuts, part * 2, b.vector(cut), {.aligned = fold.target.is_gpu()});
    b.if_(inside & (offset <= work + slack), [&] {
      const Val at = resize(b.atomic("add", found, b.i64(0), b.integer(Scalar::U32, 1)), Scalar::I64) * 3;
      const Vals split{row, fold.narrow(part - 1), ceil_div(fold.narrow(rest), fold.narrow(work)) + 1};
      for (int n = 0; n < 3; ++n) b.store(splits, at + n, split[n]);
    });
  });
  const Val count = resize(b.fetch(found, b.i64(0)), Scalar::I64);
  b.free(found);
  return {cuts, splits, count};
}

Partition::Part Partition::part(Val number) const {
  Builder& b = fold.b;
  const Access pair{.lanes = 2, .constant = true, .aligned = fold.target.is_gpu()};
  const Val at = b.offset(derived[0], resize(number, Scalar::I64) * 2);
  const Val from = b.load(at, b.i64(0), pair), to = b.load(at, b.i64(2), pair);
  const Val from_row = b.extract(from, 0), to_row = b.extract(to, 0), first_row = from_row >> 1;
  return {fold.narrow(number), first_row,        ((to_row + 1) >> 1) - first_row, b.extract(from, 1), b.extract(to, 1),
          (from_row & 1) != 0, (to_row & 1) != 0};
}

void Partition::deliver(const Part& part, Val local, const Lanes& lanes, const Vals& folded) const {
  if (!fold.reduces()) return;
  Builder& b = fold.b;
  // A row's first piece is in its part's odd slot, and each later one in its part's even slot.
  const Val is_later = part.continues & (local == 0), is_cut = part.is_continued & (local + 1 == part.rows);
  auto keep = [&] {
    const Val even = part.number * 2;
    partials.store(b.select(is_later, even, even + 1), lanes, folded);
  };
  b.if_(is_later | is_cut, keep, [&] { fold.finish(part.first_row + local, lanes, folded); });
}

void Partition::merge() const {
  partials.merge(derived[2], [&](Val number) {
    const Val split = fold.b.offset(derived[1], number * 3), first = split[fold.b.i64(1)];
    auto slot = [this, first](Val piece) {
      const Val even = (first + piece) * 2;
      return even + (piece == 0).to(fold.position);
    };
    return Partials::Split{split[fold.b.i64(0)], split[fold.b.i64(2)], slot};
  });
  fold.release(derived);
}

} // namespace sparsec::passes
