// The selection rule. Which strategy is best depends on the width and on the rows' lengths, so the few candidates are
// all emitted, and the host chooses in each call from statistics that the pattern keeps.
#include "passes/schedule/strategies.h"
#include "passes/schedule/walk.h"

namespace sparsec::passes {
namespace {

/// What random reads from every multiprocessor keep in the last-level cache of a large card.
constexpr int64_t cache_bytes = 24'000'000;
constexpr int rows_per_sample = 64;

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

  void emit() {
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

  Val pick(Val condition, int64_t yes, int64_t no) const { return b.select(condition, b.i32(yes), b.i32(no)); }

  /// Whether groups of this many threads, one for each row, leave the device partly idle.
  Val has_few_rows(Val threads) const { return fold.count * resize(threads, Scalar::I64) < resident; }

  RowClasses classify(Val lanes, Val ways, int unroll) const {
    const Val wide_ways = resize(ways, Scalar::I64), is_long_run = fold.reduces() ? mean >= 12 : b.boolean(false);
    const Val is_small = fold.entries < (1 << 21);
    const Val steps = b.select(is_small, b.i32(fold.tuned("small_work", 32)),
                               pick(is_long_run, fold.tuned("long_work", 64), fold.tuned("work", 64)));
    const Val work = resize(steps, Scalar::I64) * min(wide_ways, 2);
    const Val longest_short = max(work, fold.tuned("longest_short", 32));
    const Val warp_packet = resize((warp * unroll) >> bits_below(lanes), Scalar::I64);
    return {fold,
            {work, wide_ways * (unroll / 2) + 1, longest_short,
             max(warp_packet * fold.tuned("medium_steps", 32), longest_short)}};
  }

  void choose_for_one_lane() {
    const TeamShape shape{b.i32(1)};
    // Enough ways that a row of the mean length takes a packet or two.
    const Val ways = clamp(power_of_two_above(max(quotient(mean, 4), 1)), 1, warp).to(Scalar::I32);
    const Val is_thin = has_few_rows(b.i32(warp)) & (mean >= 1024);
    if (fits_tiles(fold)) {
      const Val is_small = fold.entries < (1 << 20), is_long = mean >= fold.tuned("long_rows", 256);
      const Val by_rows = (even & !is_thin) & (is_small | is_long);
      b.if_(
          by_rows, [&] { walk_rows(fold, shape, max(ways, fold.tuned("least_ways", 8))); }, [&] { emit_tiles(fold); });
      return;
    }
    b.if_(
        even & !is_thin, [&] { walk_rows(fold, shape, ways); },
        [&] {
          const RowClasses classes = classify(shape.lanes, b.i32(4), shape.unroll);
          walk_classes(fold, shape, classes, 4);
          classes.merge();
        });
  }

  /// Calls `emit` under each condition for a shape that `lanes` and `doubled` may stand for.
  void for_vector_shapes(Val lanes, Val doubled, int vector, const std::function<void(const TeamShape&)>& emit) const {
    const int unroll = fold.tuned("unroll", 4);
    for (int count = fold.anatomy.lane_fold ? unroll : 2; count <= 16; count *= 2) {
      const Val has_count = lanes == count;
      b.if_(count == 16 ? has_count & !doubled : has_count, [&] { emit({b.i32(count), vector, 1, unroll}); });
    }
    b.if_(doubled, [&] { emit({b.i32(16), vector, 2, fold.tuned("wide_unroll", 4)}); });
    if (fold.anatomy.lane_fold) b.if_(lanes > 16, [&] { emit({b.i32(32), vector, 1, unroll, true}); });
  }

  void choose_for_lanes() {
    const bool folds_lanes = fold.anatomy.lane_fold != nullptr;
    const Val extent = folds_lanes ? fold.host(fold.anatomy.lane_fold->operands[0]) : fold.width;
    const int vector = fold.anatomy.vector_lanes(fold.target.vector_bytes), unroll = fold.tuned("unroll", 4);
    const Val divides = (extent & (vector - 1)) == 0;
    const Val vectorised =
        vector > 1 ? divides & Instance::is_aligned(fold.anatomy, fold.host, vector) : b.boolean(false);
    const Val wanted =
        power_of_two_above(clamp(b.select(vectorised, quotient(extent, vector), extent), 1, 64)).to(Scalar::I32);

    Val lanes = clamp(wanted, folds_lanes ? unroll : 2, 16), doubled = wanted > 16;
    if (folds_lanes) {
      doubled = wanted == 32;
      lanes = b.select(wanted > 32, b.i32(32), lanes);
    } else if (gathered) {
      // Rows that gather from all over a large operand take it in narrow slices, which fit the cache.
      const Val is_far = reach * gathered_bytes > cache_bytes,
                is_regular = fold.tuned("slice_uneven", 0) ? b.boolean(true) : even;
      const Val scattered = (is_regular & is_far) & (mean >= fold.tuned("slice_mean", 16));
      lanes = b.select(scattered, min(lanes, 8), lanes);
      doubled = doubled & !scattered;
    }
    const Val scalar_lanes = clamp(wanted, 4, 32);
    lanes = b.select(vectorised, lanes, scalar_lanes).named("lanes");

    const Val few_rows = has_few_rows(lanes), is_short = (mean < fold.tuned("short_rows", 8)) & (lanes >= 8);
    Val by_rows = even & !(few_rows & (mean >= (fold.is_uniform() ? 256
                                                : fold.reduces()  ? fold.tuned("few_rows_mean", 64)
                                                                  : 0)));
    if (!fold.is_uniform()) by_rows = (by_rows & !is_short) & vectorised;
    const TeamShape scalar_shape{scalar_lanes, 1, 1, 4, folds_lanes};
    const int narrow_ways = fold.tuned("narrow_ways", 4);

    auto emit_rows = [&](const TeamShape& shape) {
      const int64_t count = shape.lanes.known().value_or(warp);
      if (!fold.reduces() || count > 8) return walk_rows(fold, shape, b.i32(1));
      const Val is_far = reach * 4 > fold.count,
                is_wanting = (few_rows | is_far) | (mean >= fold.tuned("ways_mean", 32));
      const Val ways = b.select(mean >= 128, b.i32(warp / count), count < 8 ? pick(is_wanting, 4, 1) : b.i32(1));
      b.if_(ways == 1, [&] { walk_rows(fold, shape, b.i32(1)); }, [&] { walk_rows(fold, shape, ways); });
    };
    auto rows = [&] {
      b.if_(
          fold.is_uniform() ? vectorised : b.boolean(vector > 1),
          [&] { for_vector_shapes(lanes, doubled, vector, emit_rows); }, [&] { emit_rows(scalar_shape); });
    };
    auto classes = [&] {
      const RowClasses sorted = classify(lanes, pick(lanes == 2, narrow_ways, 1), unroll);
      auto emit_classes = [&](const TeamShape& shape) {
        walk_classes(fold, shape, sorted, shape.lanes.is(2) ? narrow_ways : 1);
      };
      b.if_(
          vectorised, [&] { for_vector_shapes(lanes, doubled, vector, emit_classes); },
          [&] { emit_classes(scalar_shape); });
      sorted.merge();
    };
    b.if_(by_rows, rows, classes);
  }

  const Fold& fold;
  Builder& b;
  const int warp;
  const Op* gathered = nullptr; // the stream of coordinates that select dense rows
  Val gathered_bytes;           // of such a row
  Val mean, even, reach;
  Val resident; // threads that keep the device busy
};

} // namespace

void emit_gpu_fold(const Fold& fold) { Selection(fold).emit(); }

} // namespace sparsec::passes
