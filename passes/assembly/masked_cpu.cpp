// Intersects a masked product's pairs of rows on a CPU. Tasks take runs of the pivot's entries with about equal work,
// and each has a filter of its own. The runs depend on the operands alone, never on the number of threads.
#include "passes/assembly/entries.h"
#include "passes/assembly/masked_filter.h"
#include "passes/schedule/fold.h"

namespace sparsec::passes {
namespace {

constexpr int tile_size = 64; // entries, of which one is sampled for its work
constexpr int64_t most_tasks = 256, least_task_work = 1 << 15;
constexpr int64_t pair_overhead = 8; // in entries of a far row
constexpr int64_t search_cost = 16;  // likewise, of each step

class CpuSchedule {
public:
  CpuSchedule(Site& site, const MaskedProduct& product, const Context& context)
      : b(site.b), pairs(site, product, tile_size), identities(pairs.accumulators.identities),
        is_total(product.total != nullptr), filter_bits(tuned(context, "masked-filter-bits", 1 << 18)) {}

  Folds emit() const {
    const Val work_before = b.alloc(Scalar::I64, pairs.tiles + 1).named("work");
    b.map(pairs.tiles, "estimate the work of each tile", [&](Val tile) { b.store(work_before, tile, work_of(tile)); });
    const Val work = scan_total(work_before, pairs.tiles);
    const Val tasks = min(ceil_div(work, least_task_work), most_tasks), share = ceil_div(work, max(tasks, 1));
    Folds folds(pairs, is_total ? tasks : pairs.entries);
    b.launch({tasks, 1}, "masked product: filter and search", [&] {
      auto start_of = [&](Val task) {
        const Val wanted = task * share;
        const Val tile = partition_point(b.i64(0), pairs.tiles, [&](Val at) { return work_before[at] < wanted; });
        return pairs.narrow(min(tile * tile_size, pairs.entries));
      };
      const Val task = resize(b.block_id(), Scalar::I64), first = start_of(task);
      const Vals folded = run_entries(first, start_of(task + 1), folds);
      if (is_total) folds.store(task, folded);
    });
    b.free(work_before);
    return folds;
  }

private:
  Val number(int64_t value) const { return b.integer(pairs.number, value); }

  Val work_of(Val tile) const {
    const Pair pair = pairs.pair_at(pairs.narrow(tile * tile_size));
    const Val by_search = resize(pair.shorter(), Scalar::I64) * search_cost;
    return (min(resize(pair.far.length(), Scalar::I64), by_search) + pair_overhead) * tile_size;
  }

  Vals run_entries(Val first, Val last, const Folds& folds) const {
    const Share alone{number(0), number(1)};
    Filter filter(pairs, filter_bits, Space::Private, 1, b.i32(0), alone);
    const Body next_row = [&](const Vals& state) {
      const Val parent = pairs.parent_of(state[0], state[1]);
      const Row row = pairs.row_below(parent), near = pairs.near_row(row.key);
      const Val end = min(row.last, last), length = near.length();
      // Marking must be repaid by the pairs that use it.
      const Val has_entries = length > 0, is_marked = has_entries & (quotient(length, tile_size) <= end - state[0]);
      const Row marked{near.key, near.first, b.select(is_marked, near.last, near.first)};
      filter.mark(marked);
      const Vals carried = b.for_(state[0], end, number(1), slice(state, 2), [&](Val position, const Vals& so_far) {
        const Pair pair = pairs.pair_at(position, near);
        const Vals& initial = is_total ? so_far : identities;
        const Val is_balanced = quotient(pair.far.length(), search_cost) <= length;
        Vals folded = b.choose(
            is_marked & is_balanced, [&] { return filter.fold(initial, pair, alone, 1); },
            [&] { return pairs.search(initial, pair, alone); });
        if (is_total) return folded;
        folds.store(position, folded);
        return Vals{};
      });
      filter.unmark(marked);
      return joined({end, parent}, carried);
    };
    const Vals initial =
        joined({first, pairs.parent_of(min(first, pairs.narrow(pairs.entries) - 1))}, is_total ? identities : Vals{});
    return slice(b.while_(initial, [&](const Vals& state) { return state[0] < last; }, next_row), 2);
  }

  Builder& b;
  const Pairs pairs;
  const Vals& identities;
  const bool is_total;
  const int64_t filter_bits;
};

} // namespace

Folds fold_pairs_on_cpu(Site& site, const MaskedProduct& product, const Context& context) {
  return CpuSchedule(site, product, context).emit();
}

} // namespace sparsec::passes
