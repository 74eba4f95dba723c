// A pass of the radix sort on a CPU. Each task counts the digits in its share of the keys. From the counts of all
// tasks, each then works out where its own keys of each digit go, and moves them there in order.
#include "passes/schedule/sort_pass.h"

namespace sparsec::passes {
namespace {

using namespace ir;

constexpr int64_t shortest_share = int64_t{1} << 14; // pays for waking a thread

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

  /// Calls `body` with each position of the task's share, its key, and its digit's counter before it is incremented.
  void count_share(Val counters, const std::function<void(Val, Val, Val)>& body = {}) {
    Val begin = task() * share;
    b.for_(begin, min(begin + share, pass.count), b.i64(1), [&](Val at) {
      Val key = pass.from.keys[at], digit = resize(pass.digit_of(key), Scalar::I64), counter = b.load(counters, digit);
      b.store(counters, digit, counter + 1);
      if (body) body(at, key, counter);
    });
  }

  void count_digits() {
    Val own = b.local(Scalar::I64, most_digits, Space::Private);
    for_each_digit([&](Val digit) { b.store(own, digit, b.i64(0)); });
    count_share(own);
    Val column = b.offset(counts, task());
    for_each_digit([&](Val digit) {
      Val count = b.load(own, digit);
      b.store(column, digit * tasks, count);
    });
  }

  void move_keys() {
    Val next = b.local(Scalar::I64, most_digits, Space::Private).named("next"), own = task();
    b.for_(b.i64(0), digits, b.i64(1), {b.i64(0)}, [&](Val digit, const Vals& lower) {
      Val row = b.offset(counts, digit * tasks);
      return b.for_(b.i64(0), tasks, b.i64(1), lower, [&](Val other, const Vals& before) {
        b.store(next, digit, before[0], {.mask = other == own});
        return Vals{before[0] + row[other]};
      });
    });
    count_share(next, [&](Val at, Val key, Val place) {
      b.store(pass.to.keys, place, key);
      b.store(pass.to.payloads, place, pass.from.payloads[at]);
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
