// A bitmap of a near row's coordinates, against which far rows are tested.
#include "passes/assembly/masked_filter.h"

namespace sparsec::passes {

Filter::Filter(const Pairs& pairs, int64_t bits, Space space, int groups, Val group, const Share& in_group)
    : pairs(pairs), b(pairs.b), bits(bits), space(space), in_group(in_group) {
  const int64_t count = bits / 32;
  auto own_array = [&](Scalar element) { return b.offset(b.local(element, groups * count, space), group * count); };
  words = own_array(Scalar::U32).named("filter");
  if (pairs.reads_near_values()) ranks = own_array(bits <= 1 << 16 ? Scalar::U16 : Scalar::U32).named("ranks");
  b.for_(in_group.lane * 4, b.integer(pairs.number, count), in_group.lanes * 4,
         [&](Val word) { b.store(words, word, b.splat(b.zero(Scalar::U32), 4), {.aligned = true}); });
}

Val Filter::word_of(Val z) const { return ((z - low).to(Scalar::U32) & (bits - 1)) >> 5; }
Val Filter::bit_of(Val z) const { return 1 << (z - low).to(Scalar::U32); }

void Filter::mark(const Row& near) {
  auto end_at = [&](Val entry) {
    return pairs.narrow(b.load(pairs.near.coordinates(), entry, {.mask = near.first < near.last, .constant = true}));
  };
  low = end_at(near.first);
  width = end_at(near.last - 1) - low;
  b.for_(near.first + in_group.lane, near.last, in_group.lanes, [&](Val entry) {
    const Val z = pairs.near.coordinate(entry), word = word_of(z), bit = bit_of(z);
    if (space == Space::Shared) b.atomic("or", words, word, bit);
    else b.store(words, word, b.load(words, word) | bit);
    if (!ranks.exists()) return;
    const Val is_first = entry == near.first, previous = pairs.near.coordinate(max(entry, near.first + 1) - 1);
    const Val opens_word = is_first | (word_of(previous) != word), rank = (entry - near.first).to(ranks.scalar());
    b.store(ranks, word, rank, {.mask = opens_word & (width < bits)});
  });
}

void Filter::unmark(const Row& near) const {
  b.for_(near.first + in_group.lane, near.last, in_group.lanes, [&](Val entry) {
    const Val word = word_of(pairs.near.coordinate(entry));
    if (space == Space::Shared) b.atomic("and", words, word, b.zero(Scalar::U32));
    else b.store(words, word, b.zero(Scalar::U32));
  });
}

Val Filter::entry_of(const Row& near, Val z, Val is_marked) const {
  if (!ranks.exists()) return near.first;
  const Val word = word_of(z), before = b.load(ranks, word, {.mask = is_marked}).to(Scalar::U32);
  const Val lower_bits = bit_of(z) - 1, within = b.apply(Opcode::Popcount, {b.load(words, word) & lower_bits});
  return b.select(is_marked, near.first + pairs.narrow(before + within), near.first);
}

Vals Filter::confirm(const Vals& so_far, const Pair& pair, Val first, Val stride, const Vals& marked) const {
  auto search = [&](const Vals& folded, Val far_entry) {
    const Val z = pairs.far.coordinate(far_entry);
    const Val entry =
        partition_point(pair.near.first, pair.near.last - 1, [&](Val at) { return pairs.near.coordinate(at) < z; });
    return pairs.absorb(folded, pair, z, entry, far_entry, pairs.near.coordinate(entry) == z);
  };
  if (marked.size() == 1) return search(so_far, first);
  // Each lane goes straight to its next hit, so a warp searches only as often as its busiest lane.
  Val hits = b.zero(Scalar::U32);
  for (size_t n = 0; n < marked.size(); ++n) hits = hits | (marked[n].to(Scalar::U32) << int64_t(n));
  const Body next_hit = [&](const Vals& state) {
    const Val n = 31 - b.apply(Opcode::Clz, {state[0]});
    const Vals folded = search(slice(state, 1), first + stride * pairs.narrow(n));
    return joined({state[0] ^ (1 << n)}, folded);
  };
  return slice(b.while_(joined({hits}, so_far), [](const Vals& state) { return state[0] != 0; }, next_hit), 1);
}

Vals Filter::fold(const Vals& so_far, const Pair& pair, const Share& share, int batch) const {
  const Row& far = pair.far;
  return b.for_(far.first + share.lane, far.last, share.lanes * batch, so_far, [&](Val first, const Vals& before) {
    Vals entries, coordinates, marked;
    for (int n = 0; n < batch; ++n) {
      const Val entry = first + share.lanes * n;
      entries.push_back(n == 0 ? entry : min(entry, far.last - 1));
      coordinates.push_back(pairs.far.coordinate(entries[n]));
    }
    Val any = b.boolean(false);
    for (int n = 0; n < batch; ++n) {
      const Val z = coordinates[n], word = b.load(words, word_of(z)), is_set = (word & bit_of(z)) != 0;
      const Val hit = is_set & (z - low <= width);
      marked.push_back(n == 0 ? hit : hit & (first + share.lanes * n < far.last));
      any = any | marked[n];
    }
    auto take_all = [&] {
      Vals folded = before;
      for (int n = 0; n < batch; ++n)
        folded = pairs.absorb(folded, pair, coordinates[n], entry_of(pair.near, coordinates[n], marked[n]), entries[n],
                              marked[n]);
      return folded;
    };
    auto take = [&] {
      return b.choose(width < bits, take_all, [&] { return confirm(before, pair, first, share.lanes, marked); });
    };
    return b.choose(any, take, [&] { return before; });
  });
}

} // namespace sparsec::passes
