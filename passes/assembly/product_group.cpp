// A group's scans and loops, and its ranked bitmap.
#include "passes/assembly/product_group.h"

#include <bit>

namespace sparsec::passes {

Group::Group(Builder& b, const Target& target, int size, int bytes)
    : b(b), size(size), warp_size(target.warp_size), width(std::min(size, warp_size)),
      lane(b.thread_id() & (size - 1)) {
  const Val all = b.local(Scalar::U8, int64_t{bytes} * per_block(size), Space::Shared).named("memory");
  memory = per_block(size) > 1 ? b.offset(all, quotient(b.thread_id(), size) * bytes) : all;
  if (size > warp_size) warp_sums = b.local(Scalar::I32, size / warp_size, Space::Shared).named("warp_sums");
}

Val Group::array(Scalar element, Val byte_offset) const {
  return b.bitcast(b.offset(memory, byte_offset), Type::pointer(element, Space::Shared));
}

Vals Group::arrays(const Vals& like, Val byte_offset, Val count) const {
  Vals made;
  for (const Val value : like) {
    made.push_back(array(value.scalar(), byte_offset));
    byte_offset = byte_offset + count * byte_size(value.scalar());
  }
  return made;
}

void Group::sync() const { b.create(size > warp_size ? Opcode::Barrier : Opcode::WarpBarrier, {}, Types{}); }

Prefix Group::scan(Val integer) const {
  const Val zero = b.i32(0);
  Prefix prefix{zero, integer};
  for (int distance = 1; distance < width; distance *= 2) {
    const Val other = b.shuffle_xor(prefix.total, b.i32(distance));
    prefix = {prefix.before + b.select((lane & distance) != 0, other, zero), prefix.total + other};
  }
  if (size <= warp_size) return prefix;
  const Val own_warp = quotient(lane, width);
  b.store(warp_sums, own_warp, prefix.total, {.mask = (lane & (width - 1)) == 0});
  sync();
  Val total = zero, lower_warps = zero;
  for (int warp = 0; warp < size / width; ++warp) {
    lower_warps = b.select(own_warp == warp, total, lower_warps);
    total = total + b.load(warp_sums, b.i32(warp));
  }
  return {prefix.before + lower_warps, total};
}

Val Group::most(Val integer) const {
  for (int distance = size; distance < warp_size; distance *= 2)
    integer = max(integer, b.shuffle_xor(integer, b.i32(distance)));
  return integer;
}

void Group::for_tasks(Val count, const std::function<void(Val, Val)>& body) const {
  const Val in_block = quotient(b.thread_id(), size), in_warp = in_block & (warp_size / width - 1);
  const Val block_start = b.block_id() * per_block(size),
            first = resize(block_start + (in_block - in_warp), Scalar::I64);
  b.for_(first, count, resize(b.grid_size() * per_block(size), Scalar::I64), [&](Val warp_task) {
    const Val task = warp_task + resize(in_warp, Scalar::I64);
    if (size >= warp_size) return body(task, b.boolean(true));
    const Val active = task < count;
    body(b.select(active, task, warp_task), active);
  });
}

RankedBitmap::RankedBitmap(const Group& group, Val byte_offset, Val quads)
    : group(group), b(group.b), quads(quads), word_count(quads * (4 * group.size)),
      words(group.array(Scalar::U32, byte_offset).named("words")),
      before(group.array(Scalar::U16, byte_offset + word_count * 4).named("before")) {}

void RankedBitmap::clear() const {
  b.for_(
      b.i32(0), quads, b.i32(1), {},
      [&](Val quad, const Vals&) {
        b.store(words, (quad * group.size + group.lane) * 4, b.zero(Type::vector(Scalar::U32, 4)), {.aligned = true});
        return Vals{};
      },
      int(quads.known().value_or(0)));
  group.sync();
}

void RankedBitmap::insert(Val key, Val mask) const {
  b.if_(mask, [&] {
    const Val word = key >> 5;
    b.atomic("or", words, word, 1 << key.to(Scalar::U32));
  });
}

Val RankedBitmap::count(bool ranks) const {
  auto add_own = [&](Val start, bool stores) {
    return b.for_(
        b.i32(0), quads, b.i32(1), {start},
        [&](Val quad, const Vals& so_far) {
          const Val at = (group.lane * quads + quad) * 4, four = b.load(words, at, {.lanes = 4, .aligned = true});
          Val members = so_far[0];
          Vals lower;
          for (int n = 0; n < 4; ++n) {
            if (stores) lower.push_back(members.to(Scalar::U16));
            members = members + popcount(b.extract(four, n));
          }
          if (stores) b.store(before, at, b.vector(lower), {.aligned = true});
          return Vals{members};
        },
        int(quads.known().value_or(0)))[0];
  };
  group.sync();
  const Prefix prefix = group.scan(add_own(b.i32(0), false));
  if (ranks) add_own(prefix.before, true);
  group.sync();
  return prefix.total;
}

/// Shares no expression with `insert`: keeping those from one to the other would take three registers a key.
Val RankedBitmap::rank(Val key) const {
  const Val word = b.load(b.offset_bytes(words, (key >> 3) & -4), b.i32(0));
  const Val lower = popcount(word & !(-1 << key.to(Scalar::U32)));
  return lower + b.load(b.offset_bytes(before, (key >> 4) & -2), b.i32(0)).to(Scalar::I32);
}

Val RankedBitmap::member(Val rank, int most_bits) const {
  Val at = b.i32(0);
  for (unsigned step = std::bit_ceil(unsigned(most_bits / 32)) / 2; step > 0; step /= 2) {
    const Val ahead = at + step, probe = min(ahead, word_count - 1);
    at = b.select(b.load(before, probe).to(Scalar::I32) <= rank, probe, at);
  }
  const Val word = b.load(words, at), in_word = rank - b.load(before, at).to(Scalar::I32);
  Val bit = b.zero(Scalar::U32);
  for (int step = 16; step > 0; step /= 2) {
    const Val probe = bit + step;
    bit = b.select(popcount(word << (32 - probe)) <= in_word, probe, bit);
  }
  const Val first = at * 32;
  return first + bit.to(Scalar::I32);
}

Val ballot(const Target& target, Val condition) {
  return condition.builder->create_one(Opcode::Ballot, {condition}, target.warp_size == 64 ? Scalar::U64 : Scalar::U32);
}

Val popcount(Val bits) { return bits.builder->apply(Opcode::Popcount, {bits}).to(Scalar::I32); }

} // namespace sparsec::passes
