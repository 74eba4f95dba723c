// Sums and scans by one block. A warp scans by shuffles, and the warps' totals meet in shared memory. Neighbouring
// lanes always touch neighbouring integers, so the accesses coalesce whatever the array's alignment.
#include "passes/schedule/scan_block.h"

#include <bit>

namespace sparsec::passes {
namespace {

using namespace ir;

Val lane_id(Builder& b, const Target& target) { return remainder(b.thread_id(), target.warp_size); }
Val warp_id(Builder& b, const Target& target) { return quotient(b.thread_id(), target.warp_size); }
Val from_lane(const Target& target, Val value, Val lane) {
  return value.builder->shuffle(value, lane, value.builder->i32(target.warp_size));
}

/// The inclusive sums of each of the integers, over the first `lanes` lanes of the warp.
Vals scan_lanes(Builder& b, const Target& target, const Vals& integers, int lanes) {
  Val lane = lane_id(b, target), steps = b.i32(std::countr_zero(static_cast<unsigned>(lanes)));
  return b.for_(b.i32(0), steps, b.i32(1), integers, [&](Val step, Vals sums) {
    Val source = lane - (1 << step), exists = source >= 0;
    for (Val& sum : sums) {
      Val lower = from_lane(target, sum, source & (target.warp_size - 1));
      sum = b.select(exists, sum + lower, sum);
    }
    return sums;
  });
}

/// Scans one integer of each warp, which its last lane holds.
Prefix scan_warps(Builder& b, const Target& target, Val integer, int threads = scan_threads) {
  int warps = threads / target.warp_size;
  Val lane = lane_id(b, target), warp = warp_id(b, target);
  Val shared = b.local(integer.scalar(), warps, Space::Shared).named("warp_sums");
  b.store(shared, warp, integer, {.mask = lane == target.warp_size - 1});
  b.barrier();
  Val own = b.load(shared, lane & (warps - 1)), through = scan_lanes(b, target, {own}, warps)[0];
  return {from_lane(target, through - own, warp), from_lane(target, through, b.i32(warps - 1))};
}

/// Zero beyond `count`, which is positive.
Val load_or_zero(Builder& b, Val integers, Val at, Val count, const Access& access = {}) {
  Val loaded = b.load(integers, min(at, count - 1), access);
  return b.select(at < count, loaded, b.zero(loaded.type()));
}

} // namespace

Val is_first_thread(Builder& b, const Target& target) { return target.is_gpu() ? b.thread_id() == 0 : b.boolean(true); }

Prefix scan_threads_of_block(Builder& b, const Target& target, Val integer, int threads) {
  Val through = scan_lanes(b, target, {integer}, target.warp_size)[0];
  Prefix warps = scan_warps(b, target, through, threads);
  return {warps.before + (through - integer), warps.total};
}

Val sum_range(Builder& b, const Target& target, Val integers, Val count) {
  Val zero = b.zero(integers.scalar());
  if (!target.is_gpu())
    return b.for_(b.i64(0), count, b.i64(1), {zero},
                  [&](Val at, const Vals& sum) { return Vals{sum[0] + integers[at]}; })[0];

  Val size = count.to(Scalar::I32);
  Vals own = b.for_(b.thread_id(), size, b.i32(scan_step), {zero}, [&](Val first, Vals sum) {
    for (int item = 0; item < scan_items; ++item)
      sum[0] = sum[0] + load_or_zero(b, integers, first + item * scan_threads, size, {.constant = true});
    return sum;
  });
  return scan_threads_of_block(b, target, own[0]).total;
}

Val scan_range(Builder& b, const Target& target, Val integers, Val count, Val start) {
  if (!target.is_gpu())
    return b.for_(b.i64(0), count, b.i64(1), {start}, [&](Val at, const Vals& sum) {
      Val integer = b.load(integers, at);
      b.store(integers, at, sum[0]);
      return Vals{sum[0] + integer};
    })[0];

  Val size = count.to(Scalar::I32), lane = lane_id(b, target);
  Val own = warp_id(b, target) * (target.warp_size * scan_items) + lane;
  return b.for_(b.i32(0), size, b.i32(scan_step), {start}, [&](Val base, const Vals& carry) {
    Vals at, loaded;
    for (int item = 0; item < scan_items; ++item) {
      at.push_back(base + own + item * target.warp_size);
      loaded.push_back(load_or_zero(b, integers, at.back(), size));
    }
    Vals through = scan_lanes(b, target, loaded, target.warp_size);
    for (int item = 1; item < scan_items; ++item)
      through[item] = through[item] + from_lane(target, through[item - 1], b.i32(target.warp_size - 1));
    Prefix warps = scan_warps(b, target, through.back());
    Val before = carry[0] + warps.before;
    for (int item = 0; item < scan_items; ++item) {
      Val sum = before + (through[item] - loaded[item]);
      b.store(integers, at[item], sum, {.mask = at[item] < size});
    }
    b.barrier();
    return Vals{carry[0] + warps.total};
  })[0];
}

} // namespace sparsec::passes
