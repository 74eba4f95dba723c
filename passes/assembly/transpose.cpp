// A transposition is a stable sort by column alone, which carries each entry's row and element along. The first pass
// reads the matrix itself, and the last writes the result and counts its rows. The host never waits.
//
// A GPU sorts lowest digit first. A CPU runs one counting sort, in which each task has a counter for every row of the
// result. Where those would be too many, it first deals the entries out by their highest digit, and a task sorts each
// bucket. A result without dense rows has no room for counters, so there both sort by digits into a list of entries.
#include "passes/assembly/transpose.h"

#include "ir/text.h"
#include "passes/assembly/entries.h"
#include "passes/assembly/merge_operands.h"
#include "passes/assembly/transpose_source.h"

namespace sparsec::passes {
namespace {

using enum Scalar;

constexpr int64_t shortest_share = 1 << 15; // of the entries, that pays for waking a thread
constexpr int64_t rows_per_task = 1 << 14;
constexpr int64_t counters_per_entry = 2; // the most that are worth clearing and adding up

class Transposition {
public:
  Transposition(Site& site, const PointOperands& operands, const Target& target)
      : site(site), b(site.b), operands(operands), target(target), destination(site.statement.destinations()[0]),
        format(*destination->type.format), matrix(site.storage(operands[0].tensor)), count(matrix.levels[1].count),
        rows(matrix.levels[1].extent), key_bits(bits_below(rows).to(I32)) {}

  void emit() {
    if (matrix.format().index == I64) check_entry_count(count, destination);
    const Scalar element = destination->type.scalar;
    const bool direct = has_dense_rows(format), has_values = element != Pattern;
    result = Entries::allocate(count, format.index, direct ? 1 : 2, has_values ? Types{element} : Types{});
    if (direct) {
      positions = b.alloc(format.index, rows + 1).named("pos");
      b.clear(positions, rows + 1);
    }
    b.if_(count > 0, [&] {
      const EntrySource entries(matrix, target, format.index, has_values && matrix.values.exists());
      if (!direct) sort_into_list(entries);
      else if (target.is_gpu()) sort_into_rows(entries);
      else sort_by_counting(entries);
      entries.free();
    });
    const Val tensor = site.host(destination);
    if (direct) adopt_rows(result, positions, tensor, site.sizes_of(destination));
    else pack(result, tensor, site.sizes_of(destination), quoted_name(destination));
  }

private:
  void store(const EntrySource& entries, Val place, Val key, const Vals& payloads) const {
    Vals coordinates(2, resize(payloads[0], I64));
    coordinates[format.levels[0].dimension] = resize(key, I64);
    Entries::Item item{positions.exists() ? Vals{payloads[0]} : coordinates};
    if (!result.values.empty()) {
      Evaluator at(site);
      for (size_t d = 0; d < coordinates.size(); ++d) at.bind(site.statement.subscripts()[d], coordinates[d]);
      operands.bind(at, {b.boolean(true)}, {entries.element_of(payloads)});
      item.values.push_back(at(site.statement.values()[0]));
    }
    result.store(place, item);
  }

  void store_from(const EntrySource& entries, Val place, const KeyedArrays& arrays, Val at) const {
    Vals item;
    for (const Val array : arrays.all()) item.push_back(array[at]);
    store(entries, place, item[0], slice(item, 1));
  }

  /// Runs the passes of a radix sort. The last gives its items to `sink`, or else `finish` gets their arrays.
  void radix_sort(const EntrySource& entries, SortSink* sink,
                  const std::function<void(const KeyedArrays&)>& finish) const {
    const Val passes = max(ceil_div(key_bits, most_digit_bits), 1).named("passes");
    const Val digit_bits = ceil_div(key_bits, passes).named("digit_bits"), stored = passes - (sink ? 1 : 0);
    const KeyedArrays even = entries.arrays().allocate_like(b.select(stored > 0, count, b.i64(0)));
    const KeyedArrays odd = entries.arrays().allocate_like(b.select(stored > 1, count, b.i64(0)));
    const Vals sorted = b.for_(b.i32(0), passes, b.i32(1), entries.arrays().all(), [&](Val number, const Vals& from) {
      const SortSource source = entries.source(number == 0);
      if (sink) sink->is_used = number + 1 == passes;
      const Vals to = b.select((number & 1) == 0, even.all(), odd.all());
      const Val shift = (number * digit_bits).named("shift");
      emit_sort_pass(b, target, {KeyedArrays::of(from), KeyedArrays::of(to), count, shift, digit_bits, &source, sink});
      return to;
    });
    finish(KeyedArrays::of(sorted));
    odd.free();
    even.free();
  }

  void sort_into_list(const EntrySource& entries) const {
    radix_sort(entries, nullptr, [&](const KeyedArrays& sorted) {
      b.map(count, "compute the transposed entries", [&](Val n) { store_from(entries, n, sorted, n); });
    });
  }

  void sort_into_rows(const EntrySource& entries) const {
    SortSink sink{
        {}, positions, [&](Val place, Val key, const Vals& payloads) { store(entries, place, key, payloads); }};
    radix_sort(entries, &sink, [&](const KeyedArrays&) { b.create(Opcode::Scan, {positions, rows}, Types{}); });
  }

  /// Adds one to a counter, and gives what it was.
  Val advance(Val counters, Val key) const {
    const Val row = resize(key, I64), counter = b.load(counters, row);
    b.store(counters, row, counter + 1);
    return resize(counter, I64);
  }

  void sort_by_counting(const EntrySource& entries) const {
    const Val share = max(ceil_div(count, b.create_one(Opcode::Processors, {}, I64)), shortest_share).named("share");
    b.if_(
        ceil_div(count, share) * rows <= count * counters_per_entry, [&] { sort_at_once(entries, share); },
        [&] { sort_in_buckets(entries); });
  }

  void sort_at_once(const EntrySource& entries, Val share) const {
    const Val tasks = ceil_div(count, share), counters = b.alloc(format.index, tasks * rows).named("counters");
    const Val keys = entries.arrays().keys;
    auto launch = [&](const std::string& schedule, const std::function<void(Val, Val, Val)>& body) {
      b.launch({tasks}, schedule, [&] {
        const Val task = resize(b.block_id(), I64), own = b.offset(counters, task * rows), first = task * share;
        body(own, first, min(first + share, count));
      });
    };
    auto for_each_row = [&](Val first, Val last, const std::function<void(Val)>& body) {
      b.for_(first, last, b.i64(1), body);
    };
    launch("transpose: count", [&](Val own, Val first, Val last) {
      for_each_row(b.i64(0), rows, [&](Val row) { b.store(own, row, b.zero(format.index)); });
      b.for_(first, last, b.i64(1), [&](Val at) { advance(own, keys[at]); });
    });
    b.launch({ceil_div(rows, rows_per_task)}, "transpose: add up counts", [&] {
      const Val first = resize(b.block_id(), I64) * rows_per_task, last = min(first + rows_per_task, rows);
      b.for_(b.i64(0), tasks, b.i64(1), [&](Val task) {
        const Val theirs = b.offset(counters, task * rows);
        for_each_row(first, last, [&](Val row) {
          const Val before = b.load(positions, row), length = b.load(theirs, row);
          b.store(theirs, row, before);
          b.store(positions, row, before + length);
        });
      });
    });
    b.create(Opcode::Scan, {positions, rows}, Types{});
    launch("transpose: move entries", [&](Val own, Val first, Val last) {
      for_each_row(b.i64(0), rows, [&](Val row) {
        const Val before = b.load(own, row);
        b.store(own, row, before + positions[row]);
      });
      entries.source({}).walk(first, last, [&](Val at, const Vals& payloads) {
        const Val key = keys[at];
        store(entries, advance(own, key), key, payloads);
      });
    });
    b.free(counters);
  }

  void sort_in_buckets(const EntrySource& entries) const {
    const Val shift = max(key_bits - most_digit_bits, 0).named("shift"), width = 1 << resize(shift, I64);
    const KeyedArrays dealt = entries.arrays().allocate_like(count);
    const Val starts = b.alloc(I64, b.i64(most_digits + 1)).named("starts");
    const SortSource source = entries.source(b.boolean(true));
    emit_sort_pass(b, target, {entries.arrays(), dealt, count, shift, key_bits - shift, &source, nullptr, starts});
    b.launch({ceil_div(rows, width)}, "transpose: sort buckets", [&] {
      const Val bucket = resize(b.block_id(), I64), first = starts[bucket], last = starts[bucket + 1];
      // Each row's cursor ends where the row does.
      const Val cursors = b.offset(positions, b.i64(1)), first_row = bucket * width;
      b.for_(first, last, b.i64(1), [&](Val at) { advance(cursors, dealt.keys[at]); });
      b.for_(first_row, min(first_row + width, rows), b.i64(1), {first.to(format.index)},
             [&](Val row, const Vals& start) {
               const Val length = b.load(cursors, row);
               b.store(cursors, row, start[0]);
               return Vals{start[0] + length};
             });
      b.for_(first, last, b.i64(1), [&](Val at) { store_from(entries, advance(cursors, dealt.keys[at]), dealt, at); });
    });
    b.free(starts);
    dealt.free();
  }

  Site& site;
  Builder& b;
  const PointOperands& operands;
  const Target& target;
  Value* const destination;
  const Format& format;
  const Storage& matrix;
  const Val count, rows, key_bits; // of the result
  Entries result;
  Val positions; // none unless the result has dense rows
};

} // namespace

bool plan_transpose(Site& site, const Context& context) {
  const Values indices = level_indices(site.statement);
  if (indices.size() != 2 || !site.statement.reductions().empty()) return false;
  const PointOperands operands(site, [&](const Values& order) { return order != indices; });
  if (operands.size() != 1 || !operands.confine_statement() || !operands.imply_presence()) return false;
  site.diagnostics.remark("plan-loops", site.statement.op.location,
                          concat(quoted_name(site.statement.destinations()[0]), " is assembled by transposing ",
                                 quoted_name(operands[0].tensor)));
  Transposition(site, operands, context.target).emit();
  return true;
}

} // namespace sparsec::passes
