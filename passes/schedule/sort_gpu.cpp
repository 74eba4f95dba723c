// A pass of the radix sort on a GPU, in three launches over tiles of keys.
//
// The first counts the digits of each tile, and the second scans each digit's counts over the tiles. The third sorts a
// tile in shared memory and writes each run of one digit to its place, so that the writes coalesce. Keys are ranked by
// warp votes, one for each bit of the digit (Ashkiani et al., "GPU Multisplit", 2016). A few tiles do without the
// second launch, and a single tile without the first too.
#include <algorithm>

#include "passes/schedule/scan_block.h"
#include "passes/schedule/sort_pass.h"

namespace sparsec::passes {
namespace {

using namespace ir;
using enum Scalar;

constexpr int threads = scan_threads;
constexpr int most_items = 8;      // keys that a thread keeps in registers
constexpr int in_tile_bits = 16;   // a count within a tile is a u16
constexpr int resident_blocks = 2; // so that one block loads while another ranks
constexpr int few_tiles = 16;      // whose counts a thread adds up sooner than a launch starts
static_assert(threads > most_digits && threads * most_items < 1 << in_tile_bits);

/// The payloads take turns in one shared array, which has this type.
Scalar widest_payload(const KeyedArrays& arrays) {
  return std::ranges::max(arrays.payloads, {}, [](Val array) { return byte_size(array.scalar()); }).scalar();
}

/// As many keys and payloads for each thread as fit in shared memory beside the tables of `move_keys`.
int items_per_thread(const Target& target, const KeyedArrays& arrays) {
  int warps = threads / target.warp_size;
  int tables = most_digits * ((warps + 1) * byte_size(U16) + byte_size(I64)) + warps * byte_size(I64);
  int item = byte_size(arrays.keys.scalar()) + byte_size(widest_payload(arrays));
  return std::min(most_items, (target.shared_bytes - tables) / (threads * item));
}

class GpuPass {
public:
  GpuPass(Builder& b, const Target& target, const SortPass& pass)
      : b(b), target(target), pass(pass), items(items_per_thread(target, pass.from)), tile_size(threads * items),
        index(pass.from.payloads[0].scalar()) {}

  void emit() {
    tiles = ceil_div(pass.count, tile_size).named("tiles");
    has_several_tiles = tiles > 1;
    Val digits = b.select(has_several_tiles, resize(pass.digits(), I64), b.i64(0));
    counts = b.alloc(index, digits * (tiles + 1)).named("counts");
    b.if_(has_several_tiles, [&] { b.launch({tiles, threads}, "sort: count digits", [&] { count_digits(); }); });
    b.if_(tiles > few_tiles, [&] { b.launch({digits, threads}, "sort: scan counts", [&] { scan_counts(); }); });
    b.launch({.blocks = tiles, .threads = threads, .min_blocks = resident_blocks}, "sort: move keys",
             [&] { move_keys(); });
    b.free(counts);
  }

private:
  /// The part of the arrays that the block takes. A warp has a run of it, and deals the run out to its lanes.
  struct Tile {
    Val number, begin, size;
    Vals at;     // this thread's items; the last tile has some beyond its size
    Vals inside; // the same, with the tile's last item in place of those
  };

  /// Where the keys of each digit go; in shared memory.
  struct Places {
    Val starts; // in the sorted tile
    Val shifts; // from the sorted tile to the result
  };

  Val lane() { return remainder(b.thread_id(), target.warp_size); }
  Val warp() { return quotient(b.thread_id(), target.warp_size); }
  Val row_of(Val digit) {
    Val length = tiles + 1;
    return b.offset(counts, resize(digit, I64) * length);
  }

  Tile own_tile() {
    Tile tile{resize(b.block_id(), I64)};
    tile.begin = tile.number * tile_size;
    tile.size = min(pass.count - tile.begin, tile_size).to(I32);
    Val run = warp() * (target.warp_size * items), first = run + lane();
    for (int item = 0; item < items; ++item) {
      tile.at.push_back(first + item * target.warp_size);
      tile.inside.push_back(resize(min(tile.at.back(), tile.size - 1), U32));
    }
    return tile;
  }

  Vals load_items(const Tile& tile, Val array) {
    Val own = b.offset(array, tile.begin);
    Vals loaded;
    for (Val at : tile.inside) loaded.push_back(own[at]);
    return loaded;
  }

  /// All items of the first payload, then of the next.
  Vals load_payloads(const Tile& tile) {
    auto from_arrays = [&] {
      Vals loaded;
      for (Val array : pass.from.payloads) loaded = joined(loaded, load_items(tile, array));
      return loaded;
    };
    auto from_source = [&] {
      Vals loaded;
      for (const Vals& payload : pass.source->gather(tile.begin, tile.inside)) loaded = joined(loaded, payload);
      return loaded;
    };
    return pass.source ? b.choose(pass.source->is_used, from_source, from_arrays) : from_arrays();
  }

  void count_digits() {
    Tile tile = own_tile();
    Vals keys = load_items(tile, pass.from.keys);
    Val digit = b.thread_id(), is_digit = digit < pass.digits();
    Val histogram = b.local(I32, most_digits + 1, Space::Shared).named("histogram");
    b.store(histogram, digit, b.i32(0), {.mask = digit <= most_digits});
    b.barrier();
    for (int item = 0; item < items; ++item) {
      // Adding a constant lets the hardware count equal digits of a warp at once. The last bin takes what is no item.
      Val exists = tile.at[item] < tile.size;
      b.atomic("add", histogram, b.select(exists, pass.digit_of(keys[item]), b.i32(most_digits)), b.i32(1));
    }
    b.barrier();
    b.if_(is_digit, [&] {
      Val count = resize(b.load(histogram, digit), index);
      b.store(row_of(digit), tile.number, count);
    });
  }

  void scan_counts() {
    Val row = row_of(b.block_id()), total = scan_range(b, target, row, tiles, b.zero(index));
    b.store(row, tiles, total, {.mask = is_first_thread(b, target)});
  }

  /// For each of the digits, the lanes of the warp that have the same. The loop over bits stays rolled: the items give
  /// it enough to overlap, and a narrow digit takes fewer votes.
  Vals matching_lanes(const Vals& digits) {
    Scalar mask = target.warp_size > 32 ? U64 : U32;
    return b.for_(b.i32(0), pass.bits, b.i32(1), Vals(items, b.integer(mask, -1)), [&](Val bit, Vals peers) {
      for (int item = 0; item < items; ++item) {
        Val is_set = (digits[item] & (1 << bit)) != 0, set = b.create_one(Opcode::Ballot, {is_set}, mask);
        peers[item] = peers[item] & b.select(is_set, set, !set);
      }
      return peers;
    });
  }

  /// The rank of each item among the warp's items with its digit. Leaves their number in `warp_counts`.
  Vals rank_in_warp(const Vals& digits, Val warp_counts) {
    int share = most_digits / target.warp_size;
    b.store(warp_counts, lane() * share, b.zero(Type::vector(U16, share)), {.aligned = true});
    Vals peers = matching_lanes(digits), ranks;
    Val own = resize(lane(), peers[0].scalar()), lower = (1 << own) - 1;
    for (int item = 0; item < items; ++item) {
      b.create(Opcode::WarpBarrier, {}, {});
      Val earlier = b.load(warp_counts, digits[item]).to(I32);
      ranks.push_back(earlier + b.apply(Opcode::Popcount, {peers[item] & lower}).to(I32));
      b.create(Opcode::WarpBarrier, {}, {});
      Val is_last_peer = peers[item] >> own == 1;
      b.store(warp_counts, digits[item], (ranks.back() + 1).to(U16), {.mask = is_last_peer});
    }
    return ranks;
  }

  /// The keys with this digit in the tiles before `tile`, and in all tiles.
  Vals count_in_tiles(Val digit, const Tile& tile) {
    Val row = row_of(digit);
    auto look_up = [&] { return Vals{row[tile.number], row[tiles]}; };
    auto add_up = [&] {
      return b.for_(b.i64(0), tiles, b.i64(1), Vals(2, b.zero(index)), [&](Val other, const Vals& sums) {
        return Vals{b.select(other == tile.number, sums[1], sums[0]), sums[1] + row[other]};
      });
    };
    return b.choose(tiles > few_tiles, look_up, add_up);
  }

  /// A thread for each digit turns the warps' counts into sums over lower warps, and finds the digit's places.
  Places place_digits(const Tile& tile, Val tile_counts) {
    Val digit = b.thread_id(), is_digit = digit < pass.digits(), is_counted = is_digit & has_several_tiles;
    Vals counted =
        b.choose(is_counted, [&] { return count_in_tiles(digit, tile); }, [&] { return Vals(2, b.zero(index)); });
    Val in_lower_tiles = counted[0], in_all_tiles = resize(counted[1], I64);

    Val end = b.select(is_digit, b.i32(threads / target.warp_size * most_digits), b.i32(0));
    Val in_tile = b.for_(digit, end, b.i32(most_digits), {b.i32(0)}, [&](Val at, const Vals& sum) {
      Val count = b.load(tile_counts, at).to(I32);
      b.store(tile_counts, at, sum[0].to(U16));
      return Vals{sum[0] + count};
    })[0];

    // One scan serves both counts: the tile's own take the low bits, and never carry.
    Val high = in_all_tiles << in_tile_bits;
    Val both = scan_threads_of_block(b, target, high | resize(in_tile, I64)).before;
    Val start = both.to(U16), destination = (both >> in_tile_bits).to(index) + in_lower_tiles;
    Places places{b.local(U16, most_digits, Space::Shared).named("starts"),
                  b.local(index, most_digits, Space::Shared).named("shifts")};
    b.if_(is_digit, [&] {
      b.store(places.starts, digit, start);
      b.store(places.shifts, digit, b.select(has_several_tiles, destination - start.to(index), b.zero(index)));
    });
    return places;
  }

  void move_keys() {
    Tile tile = own_tile();
    Vals keys = load_items(tile, pass.from.keys), digits;
    for (int item = 0; item < items; ++item) {
      // Items beyond the tile take the highest digit, and so stay beyond it.
      Val digit = pass.digit_of(keys[item]), highest = pass.digits() - 1;
      digits.push_back(b.select(tile.at[item] < tile.size, digit, highest));
    }
    Val tile_counts = b.local(U16, threads / target.warp_size * most_digits, Space::Shared).named("tile_counts");
    Val warp_counts = b.offset(tile_counts, warp() * most_digits);
    Vals ranks = rank_in_warp(digits, warp_counts);
    Vals payloads = load_payloads(tile); // this late, they take the registers of the votes
    b.barrier();
    Places places = place_digits(tile, tile_counts);
    b.barrier();

    Val sorted_keys = b.local(keys[0].scalar(), tile_size, Space::Shared).named("sorted_keys");
    for (int item = 0; item < items; ++item) {
      Val start = b.load(places.starts, digits[item]), in_lower_warps = b.load(warp_counts, digits[item]);
      ranks[item] = (start + in_lower_warps).to(I32) + ranks[item];
      b.store(sorted_keys, ranks[item], keys[item]);
    }
    std::vector<Vals> sorted = sort_payloads(payloads, ranks);
    auto write_items = [&](bool to_sink) {
      for (int item = 0; item < items; ++item) {
        Val at = b.thread_id() + item * threads, key = b.load(sorted_keys, at);
        Val shift = b.load(places.shifts, pass.digit_of(key)), place = resize(shift + resize(at, index), I64);
        b.if_(at < tile.size, [&] {
          if (to_sink) {
            pass.sink->store(place, key, sorted[item]);
            return count_run(tile, sorted_keys, at, key);
          }
          b.store(pass.to.keys, place, key);
          for (size_t n = 0; n < sorted[item].size(); ++n) b.store(pass.to.payloads[n], place, sorted[item][n]);
        });
      }
    };
    b.if_(pass.sink ? pass.sink->is_used : b.boolean(false), [&] { write_items(true); }, [&] { write_items(false); });
  }

  /// Moves each item's payloads to its rank, and gives those of the sorted tile's items that this thread writes.
  std::vector<Vals> sort_payloads(const Vals& payloads, const Vals& ranks) {
    Val staged = b.local(widest_payload(pass.from), tile_size, Space::Shared).named("sorted_payloads");
    std::vector<Vals> sorted(items);
    for (size_t first = 0; first < payloads.size(); first += items) {
      if (first > 0) b.barrier();
      for (int item = 0; item < items; ++item) b.store(staged, ranks[item], payloads[first + item].to(staged.scalar()));
      b.barrier();
      for (int item = 0; item < items; ++item)
        sorted[item].push_back(b.load(staged, b.thread_id() + item * threads).to(payloads[first].scalar()));
    }
    return sorted;
  }

  /// In the last pass equal keys of a tile are neighbours. Their run adds its end and subtracts its start.
  void count_run(const Tile& tile, Val sorted_keys, Val at, Val key) {
    Val next = at + 1, is_new = b.load(sorted_keys, max(at - 1, 0)) != key;
    Val differs = b.load(sorted_keys, min(next, tile_size - 1)) != key, ends = differs | (next == tile.size);
    Val end = b.select(ends, next, b.i32(0)), share = end - b.select(is_new, at, b.i32(0));
    Val counters = pass.sink->key_counts;
    b.if_(is_new | ends, [&] { b.atomic("add", counters, key, share.to(counters.scalar())); });
  }

  Builder& b;
  const Target& target;
  const SortPass& pass;
  int items, tile_size;
  Scalar index; // of counts and places
  Val tiles, has_several_tiles;
  Val counts; // [digit][tile], with each digit's total after its tiles; empty for a single tile
};

} // namespace

void emit_gpu_sort_pass(Builder& b, const Target& target, const SortPass& pass) { GpuPass(b, target, pass).emit(); }

} // namespace sparsec::passes
