// Intersects a masked product's pairs of rows on a GPU. A warp takes a tile of the pivot's entries, one for each lane,
// and each pair goes the way that suits its lengths: through the warp's filter, to a search by its own lane or by a
// team of lanes, or, if both rows are huge, to a whole block in a second launch. The lengths alone decide who folds
// what, so the results repeat.
#include "passes/assembly/masked_filter.h"
#include "passes/schedule/fold.h"

namespace sparsec::passes {
namespace {

constexpr int block_threads = 64, huge_threads = 512;
constexpr int64_t huge_blocks = 256;
constexpr int64_t wanted_warps = 1 << 16, most_tiles_a_warp = 8;

constexpr int batch = 4;                  // entries that a lane of the filter has in flight
constexpr int least_team = 8;             // lanes, whose loads then fill a sector
constexpr int64_t most_own_steps = 12;    // of a lane that searches alone
constexpr int64_t least_filtered = 128;   // entries that repay marking a row
constexpr int64_t most_far_per_near = 16; // beyond which searching the far row beats reading it

class GpuSchedule {
public:
  GpuSchedule(Site& site, const MaskedProduct& product, const Context& context)
      : b(site.b), warp(context.target.warp_size), pairs(site, product, warp),
        identities(pairs.accumulators.identities), is_total(product.total != nullptr),
        lane_set(warp == 64 ? Scalar::U64 : Scalar::U32), filter_bits(tuned(context, "masked-filter-bits", 1 << 15)),
        huge(tuned(context, "masked-huge", 1024)),
        tiles_a_warp(clamp(quotient(pairs.tiles, wanted_warps), 1, most_tiles_a_warp)),
        warps(ceil_div(pairs.tiles, tiles_a_warp)), has_huge(may_have_huge_pairs()),
        late_blocks(b.select(has_huge, min(pairs.tiles, huge_blocks), b.i64(0))),
        folds(pairs, is_total ? warps + late_blocks : pairs.entries),
        huge_lanes(b.alloc(lane_set, b.select(has_huge, pairs.tiles, b.i64(0)))) {}

  Folds emit() const {
    b.launch({ceil_div(warps, block_threads / warp), block_threads}, "masked product: filter and search",
             [&] { run_warps(); });
    b.launch({late_blocks, huge_threads}, "masked product: huge pairs", [&] { run_huge_pairs(); });
    b.free(huge_lanes);
    return folds;
  }

private:
  using Work = std::function<Vals(const Vals& so_far, const Pair& pair, const Share& share)>;

  Val may_have_huge_pairs() const {
    const Val near = pairs.near.has_row_over(huge);
    return near & pairs.far.has_row_over(huge);
  }

  Val number(int64_t value) const { return b.integer(pairs.number, value); }
  Val lane() const { return b.thread_id() & (warp - 1); }
  Val warp_in_block() const { return quotient(b.thread_id(), warp); }
  Val ballot(Val condition) const { return b.create_one(Opcode::Ballot, {condition}, lane_set); }
  Val count_of(Val lanes) const { return b.apply(Opcode::Popcount, {lanes}).to(Scalar::I32); }
  Val first_of(Val lanes) const {
    const Val others = !lanes;
    return count_of(others & (lanes - 1));
  }
  void sync_warp() const { b.create(Opcode::WarpBarrier, {}, Types{}); }

  Vals from_lane(const Vals& values, Val source) const {
    Vals moved;
    for (const Val value : values) moved.push_back(b.shuffle(value, source, b.i32(warp)));
    return moved;
  }

  Vals fold_lanes(const Vals& folded, Val lanes) const {
    return combine_threads(folded, b.i32(1), lanes,
                           [&](const Vals& x, const Vals& y) { return pairs.accumulators.combine(x, y); });
  }

  /// Calls `visit` for each lane of a set that the whole warp knows.
  Vals for_each_in(Val lanes, const Vals& initial, const std::function<Vals(Val, const Vals&)>& visit) const {
    const Body next = [&](const Vals& state) {
      const Vals carried = visit(first_of(state[0]), slice(state, 1));
      return joined({state[0] & (state[0] - 1)}, carried);
    };
    return slice(b.while_(joined({lanes}, initial), [](const Vals& state) { return state[0] != 0; }, next), 1);
  }

  // A total is carried through all of a thread's pairs. Otherwise nothing is, and each pair starts afresh.
  Vals nothing_carried() const { return is_total ? identities : Vals{}; }
  Vals start_of_pair(const Vals& carried) const { return is_total ? carried : identities; }

  void run_warps() const {
    const int groups = block_threads / warp;
    const Val own = pairs.narrow(b.block_id()) * groups + pairs.narrow(warp_in_block());
    b.if_(own < pairs.narrow(warps), [&] {
      Filter filter(pairs, filter_bits, Space::Shared, groups, warp_in_block(), {pairs.narrow(lane()), number(warp)});
      const Val queue =
          b.offset(b.local(Scalar::I32, block_threads, Space::Shared), warp_in_block() * warp).named("queue");
      sync_warp();
      const Val first = own * pairs.narrow(tiles_a_warp),
                last = min(first + pairs.narrow(tiles_a_warp), pairs.narrow(pairs.tiles));
      const Vals carried = b.for_(first, last, number(1), nothing_carried(),
                                  [&](Val tile, const Vals& so_far) { return run_tile(so_far, tile, filter, queue); });
      if (!is_total) return;
      const Vals folded = fold_lanes(carried, b.i32(warp));
      folds.store(own, folded, lane() == 0);
    });
  }

  Vals run_tile(Vals carried, Val tile, Filter& filter, Val queue) const {
    const Val first = tile * warp, last = min(first + warp, pairs.narrow(pairs.entries));
    const Val unclamped = first + pairs.narrow(lane()), exists = unclamped < last, position = min(unclamped, last - 1);
    const Row row = pairs.row_below(pairs.parent_of(position));
    Pair pair = pairs.pair_at(position, pairs.near_row(row.key));
    pair.far.last = b.select(exists, pair.far.last, pair.far.first);

    const Val row_end = min(row.last, last), is_filtered = suits_filter(pair, row_end - max(row.first, first));
    const Val steps = b.select(is_filtered, number(0), pair.shorter());
    const Val is_huge = steps > huge, is_shared = steps > std::min(most_own_steps, huge);
    const Val left = ballot(is_huge);
    b.store(huge_lanes, tile, left, {.mask = has_huge & (lane() == 0)});

    const Val is_elsewhere = is_filtered | is_shared;
    auto search_alone = [&] {
      return end_pair(pairs.search(start_of_pair(carried), pair, {number(0), number(1)}), pair, exists);
    };
    carried = b.choose(is_elsewhere, [&] { return carried; }, search_alone);
    const Work search = [&](const Vals& so_far, const Pair& own, const Share& share) {
      return pairs.search(so_far, own, share);
    };
    const Val is_for_team = is_shared & !is_huge;
    carried = b.choose(
        b.any(is_for_team), [&] { return run_teams(carried, is_for_team, pair, steps, queue, search); },
        [&] { return carried; });
    return filter_rows(carried, is_filtered, pair, filter, queue);
  }

  Vals end_pair(const Vals& folded, const Pair& pair, Val stores) const {
    if (is_total) return folded;
    folds.store(pair.position, folded, stores);
    return {};
  }

  /// `neighbours` counts the tile's pairs that have the same near row.
  Val suits_filter(const Pair& pair, Val neighbours) const {
    const Val near = pair.near.length(), far = pair.far.length();
    const Val is_bounded = max(near, far) <= 32 * huge, is_balanced = far <= near * most_far_per_near;
    const Val repays = max(near >> 1, least_filtered) <= neighbours * far;
    return is_bounded & is_balanced & repays;
  }

  Vals filter_rows(const Vals& carried, Val is_filtered, const Pair& pair, Filter& filter, Val queue) const {
    const Body next_row = [&](const Vals& state) {
      const Vals fields = from_lane({pair.near.key, pair.near.first, pair.near.last}, first_of(state[0]));
      const Row near{fields[0], fields[1], fields[2]};
      const Val is_member = is_filtered & (pair.near.key == near.key);
      filter.mark(near);
      const Work test = [&](const Vals& so_far, const Pair& own, const Share& share) {
        return filter.fold(so_far, {own.position, near, own.far}, share, batch);
      };
      const Vals folded = run_teams(slice(state, 1), is_member, pair, pair.far.length(), queue, test);
      filter.unmark(near);
      sync_warp();
      return joined({state[0] & !ballot(is_member)}, folded);
    };
    return slice(
        b.while_(joined({ballot(is_filtered)}, carried), [](const Vals& state) { return state[0] != 0; }, next_row), 1);
  }

  /// Deals the members' pairs to teams of lanes, as wide as their mean number of steps asks for. It starts and ends
  /// with a barrier.
  Vals run_teams(const Vals& carried, Val is_member, const Pair& pair, Val steps, Val queue, const Work& work) const {
    const Val members = ballot(is_member), count = count_of(members);
    const Val lower_lanes = (1 << lane().to(lane_set)) - 1;
    b.store(queue, count_of(members & lower_lanes), lane(), {.mask = is_member});
    sync_warp();
    const Val own_steps = b.select(is_member, steps.to(Scalar::I32), b.i32(0));
    const Val all_steps = combine_threads({own_steps}, b.i32(1), b.i32(warp),
                                          [](const Vals& x, const Vals& y) { return Vals{x[0] + y[0]}; })[0];
    const Val for_steps = quotient(all_steps, count * (3 * batch)), for_count = warp >> bits_below(count);
    const Val width_bits = bits_below(clamp(max(for_steps, for_count), least_team, warp)), width = 1 << width_bits;
    const Val team = lane() >> width_bits, in_team = lane() & (width - 1);
    const Vals folded = b.for_(b.i32(0), count, warp >> width_bits, carried, [&](Val first, const Vals& so_far) {
      const Val turn = first + team, is_busy = turn < count;
      Pair own = Pair::from(from_lane(pair.fields(), b.load(queue, min(turn, count - 1))));
      own.far.last = b.select(is_busy, own.far.last, own.far.first);
      Vals part = work(start_of_pair(so_far), own, {pairs.narrow(in_team), pairs.narrow(width)});
      if (is_total) return part;
      const Val stores = is_busy & (in_team == 0);
      return end_pair(fold_lanes(part, width), own, stores);
    });
    sync_warp();
    return folded;
  }

  /// Tiles are dealt to the blocks in turn, because huge pairs come in runs. Each warp reads all its block's sets.
  void run_huge_pairs() const {
    const Val block = pairs.narrow(b.block_id()), blocks = pairs.narrow(late_blocks), tiles = pairs.narrow(pairs.tiles);
    const Val is_first = b.thread_id() == 0;
    auto run_pair = [&](const Vals& so_far, Val position) {
      const Pair pair = pairs.pair_at(position);
      const Vals part = pairs.search(start_of_pair(so_far), pair, {pairs.narrow(b.thread_id()), number(huge_threads)});
      return is_total ? part : end_pair(fold_block(part), pair, is_first);
    };
    const Vals carried = b.for_(block, tiles, blocks * warp, nothing_carried(), [&](Val first, const Vals& before) {
      const Val tile = first + pairs.narrow(lane()) * blocks, exists = tile < tiles;
      const Val own = b.load(huge_lanes, tile, {.mask = exists, .constant = true});
      return for_each_in(ballot(exists & (own != 0)), before, [&](Val source, const Vals& so_far) {
        const Vals found = from_lane({tile, own}, source);
        return for_each_in(found[1], so_far, [&](Val entry, const Vals& folded) {
          return run_pair(folded, found[0] * warp + pairs.narrow(entry));
        });
      });
    });
    if (!is_total) return;
    const Vals folded = fold_block(carried);
    folds.store(pairs.narrow(warps) + block, folded, is_first);
  }

  Vals fold_block(const Vals& own) const {
    const int count = huge_threads / warp;
    Vals folded = fold_lanes(own, b.i32(warp)), arrays;
    for (const Val value : folded) {
      arrays.push_back(b.local(value.scalar(), count, Space::Shared));
      const Val slot = warp_in_block();
      b.store(arrays.back(), slot, value, {.mask = lane() == 0});
    }
    b.barrier();
    for (size_t n = 0; n < arrays.size(); ++n) folded[n] = b.load(arrays[n], lane() & (count - 1));
    b.barrier();
    return fold_lanes(folded, b.i32(count));
  }

  Builder& b;
  const int warp;
  const Pairs pairs;
  const Vals& identities;
  const bool is_total;
  const Scalar lane_set; // has a bit for each lane
  const int64_t filter_bits;
  const int64_t huge; // steps, beyond which a search takes a block
  const Val tiles_a_warp, warps;
  const Val has_huge, late_blocks;
  const Folds folds;
  const Val huge_lanes; // of each tile
};

} // namespace

Folds fold_pairs_on_gpu(Site& site, const MaskedProduct& product, const Context& context) {
  return GpuSchedule(site, product, context).emit();
}

} // namespace sparsec::passes
