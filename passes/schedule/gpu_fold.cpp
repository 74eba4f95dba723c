// The selection rule. Which strategy is best depends on the width and on the rows' lengths, so the few candidates are
// all emitted, and the host chooses in each call from statistics that the pattern keeps.
#include "passes/schedule/strategies.h"
#include "passes/schedule/walk.h"

namespace sparsec::passes {
namespace {

/// What random reads from every multiprocessor keep in the last-level cache of a large card.
constexpr int64_t cache_bytes = 24'000'000;
constexpr int rows_per_sample = 64, widest_team = 16, unroll = 4;

class Selection {
public:
  explicit Selection(const Fold& fold) : fold(fold), b(fold.b), warp(fold.target.warp_size) {
    mean = quotient(fold.entries, fold.count).named("mean");
    find_gather();
    const Vals statistics =
        fold.is_uniform() ? Vals{b.i64(0), b.i64(0)}
                          : fold.derive(gathered ? "lengths and reach" : "lengths", {}, [&] { return inspect(); });
    even = (statistics[0] == 0).named("even");
    reach = statistics[1];
    resident = b.create_one(Opcode::Processors, {}, Scalar::I64) * 1024;
  }

  void emit() const {
    if (fold.width.is(1) && !fold.anatomy.lane_fold) choose_for_one_lane();
    else choose_for_lanes();
  }

private:
  /// The first gather whose dense row a coordinate of the entry selects.
  void find_gather() {
    for (const Op* gather : fold.anatomy.gathers)
      for (const Value* term : fold.anatomy.along_lanes(*gather)->moving)
        for (const Op* stream : fold.anatomy.streams)
          if (Value* stride = fold.anatomy.stride_of(term);
              stride && !gathered && stream->operands[0]->is(Opcode::Coordinates))
            for (const Value* factor : term->op->operands)
              if (without_conversions(factor) == stream->result()) {
                gathered = stream;
                gathered_bytes = fold.host(stride) * byte_size(gather->result()->type.scalar);
              }
  }

  /// Whether some row is much longer than the mean, and the mean distance from a row's first coordinate to its last.
  Vals inspect() const {
    const Val words = b.alloc(Scalar::I64, b.i64(2)).named("statistics");
    b.clear(words, b.i64(2));
    b.map(fold.count, "measure the rows", [&](Val row) {
      const Val begin = fold.begin(fold.narrow(row)), end = fold.begin(fold.narrow(row + 1));
      const Val length = resize(end - begin, Scalar::I64);
      b.if_(length > mean * 2 + 256, [&] { b.atomic("max", words, b.i64(0), b.i64(1)); });
      if (!gathered) return;
      const Val is_sample = (row & (rows_per_sample - 1)) == 0;
      b.if_(is_sample & (length > 0), [&] {
        const Val coordinates = fold.host(gathered->operands[0]), last = coordinates[end - 1];
        b.atomic("add", words, b.i64(1), (last - coordinates[begin]).to(Scalar::I64));
      });
    });
    const Val uneven = b.fetch(words, b.i64(0)), total = gathered ? b.fetch(words, b.i64(1)) : b.i64(0);
    b.free(words);
    return {uneven, total / ceil_div(fold.count, rows_per_sample)};
  }

  /// Whether groups of this many threads, one for each row, leave the device partly idle.
  Val has_few_rows(Val threads) const { return fold.count * resize(threads, Scalar::I64) < resident; }

  /// For teams of `lanes` threads, `ways` of which share a part.
  RowClasses classify(Val lanes, Val ways) const {
    const Val is_small = fold.entries < (1 << 21), wide_ways = resize(ways, Scalar::I64);
    const Val way_work = b.select(is_small, b.i64(fold.tuned("small_work", 48)), b.i64(fold.tuned("work", 64)));
    const Val work = way_work * min(wide_ways, 2), longest_short = max(work, fold.tuned("longest_short", 0));
    const Val warp_packet = resize((warp * unroll) >> bits_below(lanes), Scalar::I64);
    const Val longest_medium = max(warp_packet * fold.tuned("medium_steps", 32), longest_short);
    return {fold, {work, wide_ways * (unroll / 2) + 1, longest_short, longest_medium}};
  }

  void choose_for_one_lane() const {
    const TeamShape shape{b.i32(1), 1, 1, unroll};
    // Enough ways that a row of the mean length takes one packet.
    const Val ways = min(power_of_two_above(max(quotient(mean, unroll), 1)), warp).to(Scalar::I32);
    const Val few_rows = has_few_rows(b.i32(warp)), suits_rows = even & !(few_rows & (mean >= 1024));
    if (fits_tiles(fold)) {
      const Val is_small = fold.entries < (1 << 20), is_long = mean >= fold.tuned("long_rows", 256);
      auto rows = [&] { walk_rows(fold, shape, max(ways, fold.tuned("least_ways", 8))); };
      return b.if_(suits_rows & (is_small | is_long), rows, [&] { emit_tiles(fold); });
    }
    auto classes = [&] {
      const RowClasses sorted = classify(shape.lanes, b.i32(narrow_ways));
      walk_classes(fold, shape, sorted, narrow_ways);
      sorted.merge();
    };
    b.if_(suits_rows, [&] { walk_rows(fold, shape, ways); }, classes);
  }

  /// The shape of a team, as the host works it out.
  struct Width {
    int vector;
    Val vectorised; // whether loads may be vectors
    Val lanes;
    Val doubled; // each lane takes two vectors
    TeamShape by_elements;
  };

  Width measure_width() const {
    const Op* lane_fold = fold.anatomy.lane_fold;
    const Val extent = lane_fold ? fold.host(lane_fold->operands[0]) : fold.width;
    const int vector = fold.anatomy.vector_lanes(fold.target.vector_bytes);
    const Val divides = (extent & (vector - 1)) == 0;
    const Val vectorised =
        vector > 1 ? divides & Instance::is_aligned(fold.anatomy, fold.host, vector) : b.boolean(false);
    const Val loads = b.select(vectorised, quotient(extent, vector), extent);
    const Val wanted = power_of_two_above(clamp(loads, 1, 64)).to(Scalar::I32);

    Val lanes = clamp(wanted, least_lanes(), widest_team), doubled = wanted > widest_team;
    if (lane_fold) {
      doubled = wanted == 2 * widest_team;
      lanes = b.select(wanted > 2 * widest_team, b.i32(2 * widest_team), lanes);
    } else if (gathered) {
      // Rows that gather from all over a large operand take it in narrow slices, which fit the cache.
      const Val is_far = even & (reach * gathered_bytes > cache_bytes), scattered = is_far & (mean >= 16);
      lanes = b.select(scattered, min(lanes, 8), lanes);
      doubled = doubled & !scattered;
    }
    const TeamShape by_elements{clamp(wanted, 4, 32), 1, 1, 4, lane_fold != nullptr};
    return {vector, vectorised, b.select(vectorised, lanes, by_elements.lanes).named("lanes"), doubled, by_elements};
  }

  int least_lanes() const { return fold.anatomy.lane_fold ? unroll : 2; }

  /// Calls `emit` for each shape of a team that loads vectors, under the condition that the width asks for it.
  void for_vector_shapes(const Width& width, const std::function<void(const TeamShape&)>& emit) const {
    for (int lanes = least_lanes(); lanes <= widest_team; lanes *= 2) {
      const Val has_lanes = width.lanes == lanes;
      b.if_(lanes == widest_team ? has_lanes & !width.doubled : has_lanes,
            [&] { emit({b.i32(lanes), width.vector, 1, unroll}); });
    }
    b.if_(width.doubled, [&] { emit({b.i32(widest_team), width.vector, 2, unroll}); });
    if (fold.anatomy.lane_fold)
      b.if_(width.lanes > widest_team, [&] { emit({b.i32(2 * widest_team), width.vector, 1, unroll, true}); });
  }

  /// Narrow teams take several ways, unless their rows are short, local and many.
  void emit_rows(const TeamShape& shape, Val few_rows) const {
    const int64_t lanes = shape.lanes.known().value_or(warp);
    const Val one = b.i32(1);
    if (!fold.reduces() || lanes > 8) return walk_rows(fold, shape, one);
    const Val is_idle_or_far = few_rows | (reach * 4 > fold.count);
    const Val wants_ways = is_idle_or_far | (mean >= fold.tuned("ways_mean", 32));
    const Val some = lanes < 8 ? b.select(wants_ways, b.i32(4), one) : one;
    const Val ways = b.select(mean >= 128, b.i32(warp / lanes), some);
    b.if_(ways == 1, [&] { walk_rows(fold, shape, one); }, [&] { walk_rows(fold, shape, ways); });
  }

  void choose_for_lanes() const {
    const Width width = measure_width();
    const Val few_rows = has_few_rows(width.lanes);
    const int worth_sharing = fold.is_uniform() ? 256 : fold.reduces() ? fold.tuned("few_rows_mean", 64) : 0;
    Val suits_rows = even & !(few_rows & (mean >= worth_sharing));
    if (!fold.is_uniform()) {
      // Classes serve any rows, so a sparse operand needs no second kernel that loads by elements.
      const Val is_wide = width.lanes >= 8, is_short = is_wide & (mean < fold.tuned("short_rows", 8));
      suits_rows = (suits_rows & !is_short) & width.vectorised;
    }
    auto for_shapes = [&](Val vectorised, const std::function<void(const TeamShape&)>& emit) {
      b.if_(vectorised, [&] { for_vector_shapes(width, emit); }, [&] { emit(width.by_elements); });
    };
    auto rows = [&] {
      for_shapes(fold.is_uniform() ? width.vectorised : b.boolean(true),
                 [&](const TeamShape& shape) { emit_rows(shape, few_rows); });
    };
    auto classes = [&] {
      const RowClasses sorted = classify(width.lanes, b.select(width.lanes == 2, b.i32(narrow_ways), b.i32(1)));
      for_shapes(width.vectorised, [&](const TeamShape& shape) {
        walk_classes(fold, shape, sorted, shape.lanes.is(2) ? narrow_ways : 1);
      });
      sorted.merge();
    };
    b.if_(suits_rows, rows, classes);
  }

  const Fold& fold;
  Builder& b;
  const int warp;
  const int narrow_ways = fold.tuned("narrow_ways", 4); // that share a part, if a team has one or two lanes
  const Op* gathered = nullptr;                         // the stream of coordinates that select dense rows
  Val gathered_bytes;                                   // of such a row
  Val mean, even, reach;
  Val resident; // threads that keep the device busy
};

} // namespace

void emit_gpu_fold(const Fold& fold) { Selection(fold).emit(); }

} // namespace sparsec::passes
