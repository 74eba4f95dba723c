// The even walk over a row's products, and their ordered accumulation.
#include "passes/assembly/product_walk.h"

namespace sparsec::passes {

ProductWalk::ProductWalk(const Product& product, const Group& group, Val row, int capacity)
    : product(product), group(group), b(group.b), row(row), capacity(capacity),
      ends(group.array(Scalar::I32, b.i32(0)).named("ends")),
      shifts(group.array(product.y_index, b.i32(int64_t{4} * capacity)).named("shifts")) {}

/// Both searches share one loop, so that their loads overlap.
Span ProductWalk::cut(const Span& span, const ColumnWindow& window) const {
  const Val one = b.integer(product.y_index, 1);
  auto search = [&] {
    auto is_open = [](const Vals& state) { return state[2] > 1; };
    const Vals found = b.while_({span.first, span.first, span.last - span.first}, is_open, [&](const Vals& state) {
      const Val half = state[2] >> 1, low = state[0] + half, high = state[1] + half;
      const Val low_column = product.column(low), high_column = product.column(high);
      return Vals{b.select(low_column < window.least, low, state[0]),
                  b.select(high_column <= window.greatest, high, state[1]), state[2] - half};
    });
    const Val low_column = product.column(found[0]), high_column = product.column(found[1]);
    return Vals{b.select(low_column < window.least, found[0] + one, found[0]),
                b.select(high_column <= window.greatest, found[1] + one, found[1])};
  };
  const Vals ends =
      b.choose(window.cuts & (span.first < span.last), search, [&] { return Vals{span.first, span.last}; });
  return {ends[0], ends[1]};
}

Val ProductWalk::stage(Val first_entry, Val count, const ColumnWindow& window) const {
  return b.for_(b.i32(0), group.most(count), b.i32(group.size), {b.i32(0)}, [&](Val base, const Vals& made) {
    const Val entry = base + group.lane, exists = entry < count;
    auto find = [&] {
      const Span span = cut(product.y_row(first_entry + resize(entry, product.x_index)), window);
      return Vals{span.first, (span.last - span.first).to(Scalar::I32)};
    };
    const Vals found = b.choose(exists, find, [&] { return Vals{b.zero(product.y_index), b.i32(0)}; });
    const Prefix prefix = group.scan(found[1]);
    const Val before = made[0] + prefix.before;
    b.store(ends, entry, before + found[1], {.mask = exists});
    b.store(shifts, entry, found[0] - resize(before, product.y_index), {.mask = exists});
    group.sync();
    return Vals{made[0] + prefix.total};
  })[0];
}

ProductWalk::Held ProductWalk::fetch(Val first_entry, Val count, Val made, Val base, Val origin,
                                     bool with_terms) const {
  // A warp has consecutive products, and its lanes neighbouring ones.
  const Val in_warp = group.lane & (group.width - 1), start = base + ((group.lane - in_warp) * batch + in_warp);
  const Val ahead = made - 1 - start;
  const Vals no_term = with_terms ? product.accumulators.identities : Vals{};
  auto load = [&] {
    Vals staged{partition_point(b.i32(0), count - 1, [&](Val entry) { return b.load(ends, entry) <= start; })};
    staged.push_back(b.load(ends, staged[0]));
    Vals entries, y_entries, loaded;
    for (int n = 0; n < batch; ++n) {
      const Val number = n > 0 ? start + min(ahead, int64_t{n} * group.width) : start;
      if (n > 0)
        staged = b.while_(
            staged, [&](const Vals& at) { return at[1] <= number; },
            [&](const Vals& at) { return Vals{at[0] + 1, b.load(ends, at[0] + 1)}; });
      entries.push_back(staged[0]);
      const Val shift = b.load(shifts, staged[0]);
      y_entries.push_back(shift + resize(number, product.y_index));
    }
    for (int n = 0; n < batch; ++n) {
      loaded.push_back((product.column(y_entries[n]) - origin).to(Scalar::I32));
      if (with_terms)
        loaded = joined(loaded, product.term(row, first_entry + resize(entries[n], product.x_index), y_entries[n]));
    }
    return loaded;
  };
  auto nothing = [&] {
    Vals none;
    for (int n = 0; n < batch; ++n) none = joined(none, joined({b.i32(0)}, no_term));
    return none;
  };
  const Vals all = b.choose(ahead >= 0, load, nothing);
  Held held{.count = min(made - base, int64_t{batch} * group.size)};
  for (int n = 0; n < batch; ++n) {
    const size_t at = n * (1 + no_term.size());
    held.live.push_back(ahead >= int64_t{n} * group.width);
    held.offsets.push_back(all[at]);
    held.terms.push_back(slice(all, at + 1, no_term.size()));
  }
  return held;
}

void ProductWalk::walk(const ColumnWindow& window, Val origin, bool with_terms, Val is_staged,
                       const std::function<void(const Held&)>& visit) const {
  const Span entries = product.x_row(row);
  const Val length = (entries.last - entries.first).to(Scalar::I32), keeps_stage = is_staged & (length <= capacity);
  b.for_(b.i32(0), length, b.i32(capacity), [&](Val done) {
    const Val first = entries.first + resize(done, product.x_index), count = min(length - done, capacity);
    const Val made = b.choose(
        keeps_stage, [&] { return Vals{b.load(ends, count - 1)}; },
        [&] { return Vals{stage(first, count, window)}; })[0];
    b.for_(b.i32(0), made, b.i32(int64_t{batch} * group.size),
           [&](Val base) { visit(fetch(first, count, made, base, origin, with_terms)); });
    group.sync();
  });
}

void ProductWalk::accumulate(const Held& held, const Vals& slots, const Vals& sums, Val offsets) const {
  const Val in_group = group.lane & (group.width - 1), in_warp = b.thread_id() & (group.warp_size - 1);
  const Val previous_lane = (in_group - 1) & (group.width - 1);
  Vals turns;
  for (int n = 0; n < batch; ++n) {
    const Val descends = slots[n] <= b.shuffle(slots[n], previous_lane, b.i32(group.width));
    const Val starts = ballot(product.context.target, descends & (in_group > 0));
    const Val up_to_here = (2 << in_group.to(starts.scalar())) - 1;
    const Val own =
        group.width == group.warp_size ? up_to_here : up_to_here << (in_warp - in_group).to(starts.scalar());
    turns.push_back(b.select(held.live[n], popcount(starts & own), b.i32(-1)));
  }
  auto take_turns = [&] {
    for (int n = 0; n < batch; ++n)
      b.while_(
          {turns[n]}, [&](const Vals& wait) { return b.any(wait[0] >= 0); },
          [&](const Vals& wait) {
            b.if_(wait[0] == 0, [&] {
              store_all(sums, slots[n], product.accumulators.combine(load_all(sums, slots[n]), held.terms[n]));
              if (offsets.exists()) b.store(offsets, slots[n], held.offsets[n]);
            });
            b.create(Opcode::WarpBarrier, {}, Types{});
            return Vals{wait[0] - 1};
          });
  };
  if (group.size <= group.warp_size) return take_turns();
  const Val own_start = (group.lane - in_group) * batch;
  b.for_(b.i32(0), held.count, b.i32(int64_t{batch} * group.width), [&](Val start) {
    b.if_(start == own_start, take_turns);
    group.sync();
  });
}

} // namespace sparsec::passes
