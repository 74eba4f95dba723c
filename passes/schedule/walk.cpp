// The strategies in which teams of threads walk rows.
#include "passes/schedule/walk.h"

#include "ir/text.h"

namespace sparsec::passes {
namespace {

constexpr int most_slices = 65535;

/// Launches teams over each slice of the width. `overhead` is the registers that the strategy itself takes.
void launch_teams(const Fold& fold, const TeamShape& shape, Val blocks, int overhead, const std::string& schedule,
                  const std::function<void(const Team&, Val block)>& body) {
  Builder& b = fold.b;
  // Slices are outermost, so that one slice of the gathered operand is in the cache at a time.
  const Val slices = fold.width.is(1) ? fold.width : ceil_div(fold.width, shape.span()), swapped = slices > most_slices;
  Builder::Grid grid{b.select(swapped, slices, blocks), walk_threads, b.select(swapped, blocks, slices)};
  if (shape.lanes.known() && !shape.looped)
    grid.min_blocks = fold.resident_blocks(walk_threads, Team::registers(fold, shape) + overhead);
  b.launch(grid, schedule + ", " + shape.describe(), [&] {
    const Val x = b.block_id(0), y = slices.is(1) ? b.i32(0) : b.block_id(1);
    const Val slice = b.select(swapped, x, y);
    body(Team(fold, shape, slice), b.select(swapped, y, x));
  });
}

void finish_row(const Fold& fold, const Team& team, Val row, const Vals& folded) {
  team.for_quads(folded, [&](const Lanes& lanes, const Vals& own) { fold.finish(row, lanes, own); });
}

/// Combines what the first team of each warp has. The block's first team gets the result.
Vals combine_warps(const Fold& fold, const Team& team, const Vals& folded) {
  Builder& b = fold.b;
  const int warp = fold.target.warp_size, warps = walk_threads / warp, vector = team.shape.vector;
  const int64_t stride = team.shape.lanes.known().value_or(warp) * vector;
  const Val thread = b.thread_id(), own = team.lane * vector;
  const Access leaders{.mask = (thread & (warp - 1)) < team.shape.lanes, .lanes = vector};
  Vals arrays;
  for (const Val value : folded) {
    arrays.push_back(b.local(value.scalar(), warps * stride, Space::Shared));
    b.store(arrays.back(), quotient(thread, warp) * stride + own, value, leaders);
  }
  b.barrier();
  return b.for_(b.i32(1), b.i32(warps), b.i32(1), folded, [&](Val other, const Vals& so_far) {
    Vals theirs;
    for (const Val array : arrays) theirs.push_back(b.load(array, other * stride + own, {.lanes = vector}));
    return team.combine(so_far, theirs);
  });
}

/// A block takes a piece of a long row, or each of its warps a medium row.
void walk_wide(const Fold& fold, const Team& team, const RowClasses& classes, Val block) {
  Builder& b = fold.b;
  const int warp = fold.target.warp_size;
  const Val thread = b.thread_id(), pieces = classes.pieces.to(Scalar::I32);
  const Val is_long = classes.medium_rows.is(0) ? b.boolean(true) : block < pieces;
  auto long_piece = [&] {
    const RowClasses::Piece piece = classes.piece(block);
    return Vals{piece.row, piece.begin, piece.end, piece.slot, piece.is_partial, b.boolean(true)};
  };
  auto medium_row = [&] {
    const Val first = (block - pieces) * (walk_threads / warp), number = first + quotient(thread, warp);
    const Val count = classes.medium_rows.to(Scalar::I32), exists = number < count,
              row = classes.medium_row(min(number, count - 1));
    const Val begin = fold.begin(row), end = b.select(exists, fold.begin(row + 1), begin);
    return Vals{row, begin, end, b.zero(fold.position), b.boolean(false), exists};
  };
  const Vals item = b.choose(is_long, long_piece, medium_row);
  const Val warp_ways = warp >> bits_below(team.shape.lanes);
  const Val ways = b.select(is_long, warp_ways * (walk_threads / warp), warp_ways), way = team.number & (ways - 1);
  const Vals walked = team.walk(item[0], {item[1] + fold.narrow(way), item[2], ways});
  if (!fold.reduces()) return;
  const Vals own = team.combine_ways(walked, warp_ways);
  const Vals folded = b.choose(is_long, [&] { return combine_warps(fold, team, own); }, [&] { return Vals(own); });
  auto keep = [&] {
    team.for_quads(folded,
                   [&](const Lanes& lanes, const Vals& values) { classes.partials().store(item[3], lanes, values); });
  };
  b.if_(item[5] & (way == 0), [&] { b.if_(item[4], keep, [&] { finish_row(fold, team, item[0], folded); }); });
}

/// One loop serves all the rows of a part, so that the teams of a warp stay in step and reads run a packet ahead.
void walk_part(const Fold& fold, const Team& team, const RowClasses& classes, Val block, int way_count) {
  Builder& b = fold.b;
  const Val ways = b.i32(way_count), way = fold.narrow(team.number & (way_count - 1)),
            parts = fold.narrow(classes.parts);
  const Val first_part = fold.narrow(block) * fold.narrow((walk_threads / way_count) >> bits_below(team.shape.lanes));
  const Val part = min(first_part + fold.narrow(quotient(team.number, way_count)), parts);
  const Val first_row = classes.cut(part), cut = classes.cut(min(part + 1, parts));
  const Val start = fold.begin(first_row), last_row = max(cut, first_row + 1) - 1;
  const Val last_start = fold.begin(last_row), cut_start = fold.begin(cut);
  const Val ends_long = cut_start - last_start > fold.narrow(classes.limits.longest_short);
  const Val row_end = b.select(ends_long, last_row, cut), limit = b.select(ends_long, last_start, cut_start);
  const Val first_end = min(fold.begin(min(first_row + 1, cut)), limit);
  const Vals fetched = team.fetch({start + way, cut_start, ways});

  const Vals initial = joined(joined({first_row, start, first_end}, fetched), team.identities());
  b.while_(
      initial, [&](const Vals& state) { return b.any(state[0] < row_end); },
      [&](const Vals& state) {
        const Val row = state[0], at = state[1], end = state[2];
        const Val following = fold.begin(min(row + 2, row_end)), next = min(at + way_count * team.shape.unroll, end);
        const Vals ahead = team.fetch({next + way, limit, ways});
        Team::Row values(team, min(row, fold.narrow(fold.count - 1)));
        Vals folded = team.absorb(values, {at + way, end, ways}, slice(state, 3), slice(state, 3 + ahead.size()));
        const Val is_row = row < row_end, done = is_row & (next == end);
        if (fold.reduces()) {
          auto flush = [&] {
            const Vals total = team.combine_ways(folded, ways);
            b.if_(way_count > 1 ? done & (way == 0) : b.boolean(true), [&] { finish_row(fold, team, row, total); });
            return way_count > 1 ? b.select(done, team.identities(), folded) : team.identities();
          };
          folded = b.choose(way_count > 1 ? b.any(done) : done, flush, [&] { return folded; });
        }
        const Val next_row = row + done.to(fold.position);
        return joined(joined({next_row, next, b.select(done, following, end)}, ahead), folded);
      });
}

} // namespace

void walk_rows(const Fold& fold, const TeamShape& shape, Val ways) {
  Builder& b = fold.b;
  const Val way_bits = bits_below(ways), rows_per_block = walk_threads >> (bits_below(shape.lanes) + way_bits);
  const Val blocks = ceil_div(fold.count, resize(rows_per_block, Scalar::I64));
  const bool is_single = ways.is(1) && !shape.lanes.is(2);
  const int overhead = shape.lanes.is(1) ? fold.tuned("lane_registers", 11)
                       : is_single       ? fold.tuned("rows_registers", 20)
                                         : fold.tuned("ways_registers", 28);
  const std::string schedule = concat("rows, ", ways.known() ? concat(*ways.known()) : "n", " ways");
  launch_teams(fold, shape, blocks, overhead, schedule, [&](const Team& team, Val block) {
    const Val first = fold.narrow(block) * fold.narrow(rows_per_block),
              number = first + fold.narrow(team.number >> way_bits);
    const Val count = fold.narrow(fold.count), row = min(number, count - 1), way = team.number & (ways - 1);
    const Val begin = fold.begin(row), end = fold.begin(row + 1), exists = number < count;
    const Vals walked = team.walk(row, {begin + fold.narrow(way), b.select(exists, end, begin), ways});
    if (!fold.reduces()) return;
    const Vals folded = team.combine_ways(walked, ways);
    b.if_(exists & (way == 0), [&] { finish_row(fold, team, row, folded); });
  });
}

void walk_classes(const Fold& fold, const TeamShape& shape, const RowClasses& classes, int ways) {
  Builder& b = fold.b;
  const Val wide_blocks = classes.pieces + ceil_div(classes.medium_rows, walk_threads / fold.target.warp_size);
  const Val parts_per_block = (walk_threads / ways) >> bits_below(shape.lanes);
  const Val blocks = wide_blocks + ceil_div(classes.parts, resize(parts_per_block, Scalar::I64));
  const int overhead = fold.tuned("classes_registers", 28) + (ways > 1 ? 8 : 0);
  launch_teams(
      fold, shape, blocks, overhead, fold.is_uniform() ? "pieces" : "classes", [&](const Team& team, Val block) {
        const Val first_short = wide_blocks.to(Scalar::I32);
        b.if_(
            classes.parts.is(0) ? b.boolean(true) : block < first_short, [&] { walk_wide(fold, team, classes, block); },
            [&] { walk_part(fold, team, classes, block - first_short, ways); });
      });
}

} // namespace sparsec::passes
