// A pass of the radix sort on a CPU. Each task counts the digits in its share of the keys. From the counts of all
// tasks, each then works out where its own keys of each digit go, and moves them there in order. Keys
// leave through a small buffer for each digit, since hundreds of streams of single writes evict each other from the
// cache, above all when they lie a power of two apart.
#include "passes/schedule/sort_pass.h"

namespace sparsec::passes {
namespace {

using namespace ir;

constexpr int64_t shortest_share = int64_t{1} << 14; // pays for waking a thread
constexpr int batch = 16;                            // keys in a digit's buffer

class CpuPass {
public:
  CpuPass(Builder& b, const SortPass& pass) : b(b), pass(pass) {
    share = max(ceil_div(pass.count, b.create_one(Opcode::Processors, {}, Scalar::I64)), shortest_share).named("share");
    tasks = ceil_div(pass.count, share).named("tasks");
    digits = resize(pass.digits(), Scalar::I64);
  }

  void emit() {
    counts = b.alloc(Scalar::I64, digits * tasks).named("counts");
    b.launch({tasks}, "sort: count digits", [&] { count_digits(); });
    b.launch({tasks}, "sort: move keys", [&] { move_keys(); });
    b.free(counts);
  }

private:
  Val task() { return resize(b.block_id(), Scalar::I64); }
  void for_each_digit(const std::function<void(Val)>& body) { b.for_(b.i64(0), digits, b.i64(1), body); }

  Val first() { return task() * share; }
  Val last() { return min(first() + share, pass.count); }
  Val digit_at(Val at) { return resize(pass.digit_of(pass.from.keys[at]), Scalar::I64); }

  /// Counts one more key with this digit, and gives the number of earlier ones.
  Val count_key(Val counters, Val digit) {
    Val counter = b.load(counters, digit);
    b.store(counters, digit, counter + 1);
    return counter;
  }

  void for_each_item(const SortSource::Visit& visit) {
    Val begin = first(), end = last();
    auto from_arrays = [&] {
      b.for_(begin, end, b.i64(1), [&](Val at) {
        Vals payloads;
        for (Val array : pass.from.payloads) payloads.push_back(array[at]);
        visit(at, payloads);
      });
    };
    if (pass.source) b.if_(pass.source->is_used, [&] { pass.source->walk(begin, end, visit); }, from_arrays);
    else from_arrays();
  }

  Val zeroed_counters() {
    Val counters = b.local(Scalar::I64, most_digits, Space::Private);
    for_each_digit([&](Val digit) { b.store(counters, digit, b.i64(0)); });
    return counters;
  }

  void count_digits() {
    Val own = zeroed_counters();
    Val begin = first();
    b.for_(begin, last(), b.i64(1), [&](Val at) { count_key(own, digit_at(at)); });
    Val column = b.offset(counts, task());
    for_each_digit([&](Val digit) {
      Val count = b.load(own, digit);
      b.store(column, digit * tasks, count);
    });
  }

  /// Where the task's first key of each digit goes.
  Val first_places() {
    Val places = b.local(Scalar::I64, most_digits, Space::Private).named("places"), own = task();
    b.for_(b.i64(0), digits, b.i64(1), {b.i64(0)}, [&](Val digit, const Vals& lower) {
      Val row = b.offset(counts, digit * tasks);
      return b.for_(b.i64(0), tasks, b.i64(1), lower, [&](Val other, const Vals& before) {
        b.store(places, digit, before[0], {.mask = other == own});
        return Vals{before[0] + row[other]};
      });
    });
    return places;
  }

  void move_keys() {
    Val places = first_places(), seen = zeroed_counters();
    if (pass.digit_starts.exists())
      b.if_(task() == 0, [&] {
        for_each_digit([&](Val digit) { b.store(pass.digit_starts, digit, b.load(places, digit)); });
        b.store(pass.digit_starts, digits, pass.count);
      });
    Vals arrays = pass.to.all(), buffers;
    for (Val array : arrays) buffers.push_back(b.local(array.scalar(), int64_t{most_digits} * batch, Space::Private));
    auto flush = [&](Val digit, Val slot, Val rank, int lanes) {
      Val at = digit * batch + slot, place = b.load(places, digit) + rank;
      for (size_t n = 0; n < arrays.size(); ++n) b.store(arrays[n], place, b.load(buffers[n], at, {.lanes = lanes}));
    };
    for_each_item([&](Val at, const Vals& payloads) {
      Vals item = joined({pass.from.keys[at]}, payloads);
      Val digit = digit_at(at), rank = count_key(seen, digit);
      Val slot = rank & (batch - 1), buffered = digit * batch + slot;
      for (size_t n = 0; n < item.size(); ++n) b.store(buffers[n], buffered, item[n]);
      b.if_(slot == batch - 1, [&] { flush(digit, b.i64(0), rank - (batch - 1), batch); });
    });
    for_each_digit([&](Val digit) {
      Val end = b.load(seen, digit);
      b.for_(end & -batch, end, b.i64(1), [&](Val rank) { flush(digit, rank & (batch - 1), rank, 1); });
    });
  }

  Builder& b;
  const SortPass& pass;
  Val share, tasks, digits;
  Val counts; // [digit][task]
};

} // namespace

void emit_cpu_sort_pass(Builder& b, const SortPass& pass) { CpuPass(b, pass).emit(); }

} // namespace sparsec::passes
