// Sorts rows by length into three classes.
// A piece is (row, its number in the row, its slot + 1 or 0). A split is (row, first slot, pieces).
#include "passes/schedule/row_classes.h"

#include "passes/schedule/partition.h"

namespace sparsec::passes {
namespace {

/// Partial results take at most one byte for this many entries: under 1% of a matrix.
constexpr int64_t entries_per_scratch_byte = 16;

class Counters {
public:
  Counters(Builder& b, int count) : b(b), words(b.alloc(Scalar::I64, b.i64(count)).named("counters")) {
    b.clear(words, b.i64(count));
  }

  /// On the device: gives the count so far.
  Val add(int counter, Val amount) const { return b.atomic("add", words, b.i64(counter), amount); }
  Val total(int counter) const { return b.fetch(words, b.i64(counter)); }
  void release() const { b.free(words); }

private:
  Builder& b;
  Val words;
};

void store_record(Val list, Val number, const Vals& fields) {
  for (size_t n = 0; n < fields.size(); ++n)
    list.builder->store(list, number * int64_t(fields.size()) + int64_t(n), resize(fields[n], list.scalar()));
}

Vals load_record(Val list, Val number) {
  Builder& b = *list.builder;
  const Val record = b.offset(list, resize(number, Scalar::I64) * 3);
  return {record[b.i64(0)], record[b.i64(1)], record[b.i64(2)]};
}

Val slot_bytes(const Fold& fold) {
  int bytes = 0;
  for (const Val identity : fold.identities) bytes += byte_size(identity.scalar());
  return fold.width * bytes;
}

} // namespace

RowClasses::RowClasses(const Fold& fold, const Limits& limits) : limits(limits), fold(fold) {
  Builder& b = fold.b;
  Val slots;
  if (fold.is_uniform()) {
    const Val length = quotient(fold.entries, fold.count);
    const Val enough_blocks = b.create_one(Opcode::Processors, {}, Scalar::I64) * 16;
    const Val wanted = ceil_div(enough_blocks, fold.count);
    pieces_per_row = max(min(wanted, quotient(length, limits.longest_medium)), 1);
    piece_length = ceil_div(ceil_div(length, pieces_per_row), 128) * 128;
    parts = medium_rows = b.i64(0);
    pieces = fold.count * pieces_per_row;
    splits = b.select(pieces_per_row > 1, fold.count, b.i64(0));
    slots = splits * pieces_per_row;
  } else {
    parts = ceil_div(fold.entries + fold.count * limits.row_weight, limits.work).named("parts");
    const Vals parameters{limits.work, limits.row_weight, limits.longest_short, limits.longest_medium,
                          slot_bytes(fold)};
    derived = fold.derive("classes", parameters, [&] { return inspect(); });
    for (size_t n = 0;
         Val* field : {&cuts, &medium, &piece_list, &split_list, &medium_rows, &pieces, &splits, &slots, &piece_length})
      *field = derived[n++];
  }
  kept.emplace(fold, slots);
}

Vals RowClasses::inspect() const {
  Builder& b = fold.b;
  enum { MediumRows, LongRows, LongEntries, Medium, Pieces, Splits, Slots, Count };
  const Counters counters(b, Count);
  const Val one = b.i64(1);
  auto classify = [&](Val row, const std::function<void()>& as_medium, const std::function<void(Val)>& as_long) {
    const Val start = fold.begin(fold.narrow(row)),
              length = resize(fold.begin(fold.narrow(row + 1)) - start, Scalar::I64);
    b.if_(
        length > limits.longest_medium, [&] { as_long(length); },
        [&] { b.if_(length > limits.longest_short, as_medium); });
  };
  b.map(fold.count, "count the longer rows", [&](Val row) {
    classify(
        row, [&] { counters.add(MediumRows, one); },
        [&](Val length) {
          counters.add(LongRows, one);
          counters.add(LongEntries, length);
        });
  });
  const Val medium_count = counters.total(MediumRows), long_rows = counters.total(LongRows),
            long_entries = counters.total(LongEntries);
  const Val budget = ceil_div(fold.entries, entries_per_scratch_byte);
  const Val shortest = ceil_div(long_entries * slot_bytes(fold), budget);
  const Val length = max(shortest, limits.longest_medium * 4), extra_pieces = quotient(long_entries, length);
  const Vals lists{b.alloc(fold.position, parts + 1).named("cuts"),
                   b.alloc(fold.position, medium_count).named("medium"),
                   b.alloc(fold.position, (long_rows + extra_pieces) * 3).named("pieces"),
                   b.alloc(fold.position, min(long_rows, extra_pieces) * 3).named("splits")};

  b.map(parts + 1, "cut the short rows into parts", [&](Val part) {
    const Val wanted = part * limits.work;
    b.store(lists[0], part, partition_point(b.zero(fold.position), fold.narrow(fold.count), [&](Val row) {
              return work_before(fold, row, limits.row_weight) < wanted;
            }));
  });
  b.map(fold.count, "list the longer rows", [&](Val row) {
    classify(
        row, [&] { store_record(lists[1], counters.add(Medium, one), {row}); },
        [&](Val entries) {
          // The last piece takes the remainder, so a row is split only if it has two whole pieces.
          const Val count = max(quotient(entries, length), 1), first = counters.add(Pieces, count),
                    is_split = count > 1;
          auto take_slots = [&] {
            const Val slot = counters.add(Slots, count);
            store_record(lists[3], counters.add(Splits, one), {row, slot, count});
            return Vals{slot + 1};
          };
          const Val slot = b.choose(is_split, take_slots, [&] { return Vals{b.i64(0)}; })[0];
          b.for_(b.i64(0), count, one,
                 [&](Val piece) { store_record(lists[2], first + piece, {row, piece, slot + piece}); });
        });
  });
  const Vals totals{medium_count, counters.total(Pieces), counters.total(Splits), counters.total(Slots), length};
  counters.release();
  return joined(lists, totals);
}

RowClasses::Piece RowClasses::piece(Val number) const {
  Builder& b = fold.b;
  const Val length = fold.narrow(piece_length);
  if (fold.is_uniform()) {
    const Vals digits = digits_of(number, {number, pieces_per_row.to(number.scalar())});
    const Val row = fold.narrow(digits[0]), start = fold.begin(row), begin = start + fold.narrow(digits[1]) * length;
    const Val end = begin + length;
    return {row, begin, min(end, fold.begin(row + 1)), fold.narrow(number), pieces_per_row > 1};
  }
  const Vals record = load_record(piece_list, number);
  const Val start = fold.begin(record[0]), row_end = fold.begin(record[0] + 1), begin = start + record[1] * length;
  const Val rest = row_end - begin, is_last = (rest >> 1) < length;
  return {record[0], begin, b.select(is_last, row_end, begin + length), record[2] - 1, record[2] != 0};
}

void RowClasses::merge() const {
  kept->merge(splits, [&](Val number) {
    const Vals split =
        fold.is_uniform() ? Vals{fold.narrow(number), fold.narrow(number * pieces_per_row), fold.narrow(pieces_per_row)}
                          : load_record(split_list, number);
    return Partials::Split{split[0], split[2], [first = split[1]](Val piece) { return first + piece; }};
  });
  fold.release(derived);
}

} // namespace sparsec::passes
