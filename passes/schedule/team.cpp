// A team of GPU threads that folds a row in packets.
#include "passes/schedule/team.h"

#include <algorithm>

#include "ir/text.h"

namespace sparsec::passes {
namespace {

bool is_widening(const Value* value) {
  return value->is(Opcode::Convert) && byte_size(value->type.scalar) >= byte_size(value->op->operands[0]->type.scalar);
}

Scalar with_sign(Scalar position) { return position == Scalar::U32 ? Scalar::I32 : position; }

} // namespace

std::string TeamShape::describe() const {
  if (lanes.is(1)) return "1 lane";
  return concat(lanes.known() ? concat(*lanes.known()) : "n", " lanes of ", vector * quads);
}

Team::Team(const Fold& fold, const TeamShape& shape, Val slice)
    : shape(shape), lane(fold.b.thread_id() & (shape.lanes - 1)), number(fold.b.thread_id() >> bits_below(shape.lanes)),
      fold(fold), b(fold.b), holders(int(std::min<int64_t>(shape.lanes.known().value_or(shape.unroll), shape.unroll))),
      extent(fold.anatomy.lane_fold ? fold.host(fold.anatomy.lane_fold->operands[0]) : fold.width), first_lane([&] {
        const Val start = resize(slice, Scalar::I64) * shape.span();
        return start + resize(lane * shape.vector, Scalar::I64);
      }()) {}

Lanes Team::lanes_of(int quad, Val first) const {
  const Val shift = resize(shape.lanes, Scalar::I64) * (quad * shape.vector);
  const bool fills = extent.known() && shape.span().known() && *extent.known() % *shape.span().known() == 0;
  return {first, shift, shape.vector, fills ? b.boolean(true) : first + shift < extent, shape.vector > 1};
}

Val Team::held_offset(int held, Val ways) const {
  return fold.narrow(((lane & (holders - 1)) + held * holders) * ways);
}

Team::Row::Row(const Team& team, Val segment)
    : team(team), scalars(team.fold.anatomy, team.fold.host, Lanes::at(team.b.i64(0)), team.b.boolean(true)) {
  team.fold.bind_segment(scalars, segment);
  if (!team.shape.looped)
    for (int quad = 0; quad < team.shape.quads; ++quad) add_lanes(quads, team.lanes_of(quad, team.first_lane));
}

Instance& Team::Row::add_lanes(std::deque<Instance>& to, const Lanes& lanes) {
  const Anatomy& anatomy = team.fold.anatomy;
  Instance& instance = to.emplace_back(anatomy, team.fold.host, lanes, team.b.boolean(true));
  instance.elsewhere = [this, &anatomy](Value* value) {
    return anatomy.variance(value) & OfLane ? Val{} : scalars(value);
  };
  return instance;
}

void Team::Row::prepare() {
  const Anatomy& anatomy = team.fold.anatomy;
  auto compute = [&](Value* value) {
    const unsigned variance = anatomy.variance(value);
    if (!(variance & (OfEntry | OfLane))) scalars(value);
    else if (!(variance & OfEntry))
      for (Instance& quad : quads) quad(value);
  };
  ir::walk(team.fold.term(), [&](const Op& op) {
    for (Value* operand : op.operands)
      if (anatomy.is_inside(operand) && !(anatomy.lane_fold && anatomy.lane_fold->region(1).encloses(operand->home())))
        compute(operand);
  });
  for (const Op* gather : anatomy.gathers)
    for (Instance& quad : quads) quad.origin(*gather);
}

/// The code of one packet.
class Team::Step {
public:
  Step(const Team& team, Row& row, const Packet& packet, const Vals& fetched)
      : team(team), fold(team.fold), anatomy(fold.anatomy), b(team.b), row(row), shape(team.shape),
        shuffled(shape.unroll) {
    const Scalar type = with_sign(fold.position);
    const Val left = (packet.end - packet.first).to(type);
    for (int u = 0; u < shape.unroll; ++u) has.push_back(resize(packet.ways * u, type) < left);
    for (int h = 0; h < shape.unroll / team.holders; ++h) {
      const Val offset = team.held_offset(h, packet.ways);
      Instance& entry = held.emplace_back(anatomy, fold.host, Lanes::at(b.i64(0)),
                                          team.holders == 1 ? has[h] : offset.to(type) < left);
      entry.elsewhere = [this](Value* value) {
        return anatomy.variance(value) & OfEntry ? Val{} : this->row.scalars(value);
      };
      fold.bind_position(entry, packet.first + offset);
      for (size_t s = 0; s < anatomy.streams.size(); ++s)
        entry.bind(anatomy.streams[s]->result(), fetched[h * anatomy.streams.size() + s]);
    }
  }

  Vals fold_entries(const Vals& so_far) {
    std::deque<Instance> copies = spread(row.quads, fold.term());
    const size_t size = fold.identities.size();
    Vals folded;
    for (int quad = 0; quad < shape.quads; ++quad) {
      Vals own = slice(so_far, quad * size, size);
      for (int u = 0; u < shape.unroll; ++u) own = fold.absorb(own, copies[u * shape.quads + quad], has[u]);
      folded = joined(folded, own);
    }
    return folded;
  }

  void store_entries() {
    if (!anatomy.lane_fold) {
      for (Instance& copy : spread(row.quads, fold.term())) copy.run(fold.term());
      return;
    }
    const Vals folded = fold_lanes(*anatomy.lane_fold);
    for (size_t n = 0; n < folded.size(); ++n) held[0].bind(anatomy.lane_fold->result(n), folded[n]);
    held[0].mask = held[0].mask & (team.lane < team.holders);
    held[0].run(fold.term());
  }

private:
  /// A value of entry `u`, in every thread of the team.
  Val broadcast(int u, Value* value) {
    Val& known = shuffled[u][value];
    if (!known.exists()) known = b.shuffle(held[u / team.holders](value), b.i32(u % team.holders), shape.lanes);
    return known;
  }

  /// Broadcasts a value, and those that an address or a widening may use in its place.
  void share(Value* value) {
    for (int u = 0; u < shape.unroll; ++u) broadcast(u, value);
    if (is_widening(value) || value->is(Opcode::Mul) || value->is(Opcode::Add))
      for (Value* operand : value->op->operands) {
        if (anatomy.variance(operand) & OfEntry) share(operand);
        else row.scalars(operand);
      }
  }

  /// A copy of the region for each entry and quad, with its loads issued.
  std::deque<Instance> spread(std::deque<Instance>& quads, const Region& region) {
    std::deque<Instance> copies;
    for (int u = 0; u < shape.unroll; ++u)
      for (Instance& quad : quads)
        copies.emplace_back(anatomy, fold.host, quad.lanes, has[u]).elsewhere = [this, u, &quad](Value* value) {
          const unsigned variance = anatomy.variance(value);
          if (!(variance & OfEntry)) return quad(value);
          return (variance & OfLane) || is_widening(value) ? Val{} : broadcast(u, value);
        };
    for (const auto& op : region.ops) {
      const unsigned variance = anatomy.variance(*op);
      if (op->code != Opcode::Load || !(variance & OfEntry)) continue;
      for (Instance& copy : variance& OfLane ? copies : held) copy(op->result());
    }
    return copies;
  }

  /// Leaves each thread with the fold of the entry that it holds.
  Vals fold_lanes(const Op& op) {
    const Vals identities = slice(fold.host(op.operands), 1);
    const size_t size = identities.size();
    auto combine = [&](const Vals& x, const Vals& y) { return combine_lanes(anatomy, fold.host, op.region(1), x, y); };
    auto own_lanes = [&](std::deque<Instance>& quads) {
      Vals all;
      std::deque<Instance> copies = spread(quads, op.region(0));
      for (int u = 0; u < shape.unroll; ++u) {
        Vals sum;
        for (size_t quad = 0; quad < quads.size(); ++quad) {
          Instance& copy = copies[u * quads.size() + quad];
          const Vals term = copy(op.region(0).yielded());
          Vals chain = sum;
          for (int lane = 0; lane < shape.vector; ++lane) {
            Vals next;
            for (size_t n = 0; n < size; ++n)
              next.push_back(b.select(b.extract(term[0], lane), b.extract(term[1 + n], lane), identities[n]));
            chain = chain.empty() ? next : combine(chain, next);
          }
          sum = b.select(copy.lanes.mask, chain, sum.empty() ? identities : sum);
        }
        all = joined(all, sum);
      }
      return all;
    };
    Vals sums;
    if (shape.looped) {
      // What the lanes share is computed before their loop. Whatever they turn out not to need is dropped.
      ir::walk(op.region(0), [&](const Op& inner) {
        for (Value* operand : inner.operands) {
          const unsigned variance = anatomy.variance(operand);
          if (!(variance & (OfLane | OfEntry)) && anatomy.is_inside(operand)) row.scalars(operand);
          if ((variance & (OfLane | OfEntry)) == OfEntry) share(operand);
        }
      });
      for (int u = 0; u < shape.unroll; ++u) sums = joined(sums, identities);
      sums = b.for_(b.i64(0), team.extent, shape.span(), sums, [&](Val start, const Vals& so_far) {
        std::deque<Instance> quads;
        row.add_lanes(quads, team.lanes_of(0, start + team.first_lane));
        const Vals more = own_lanes(quads);
        Vals next;
        for (int u = 0; u < shape.unroll; ++u)
          next = joined(next, combine(slice(so_far, u * size, size), slice(more, u * size, size)));
        return next;
      });
    } else {
      sums = own_lanes(row.quads);
    }

    // Each round halves the entries that a thread has, so a packet takes about one shuffle an entry.
    for (int half = shape.unroll / 2; half > 0; half /= 2) {
      const Val upper = (team.lane & half) != 0;
      Vals next;
      for (int u = 0; u < half; ++u) {
        const Vals low = slice(sums, u * size, size), high = slice(sums, (u + half) * size, size);
        Vals sent = b.select(upper, low, high);
        for (Val& value : sent) value = b.shuffle_xor(value, b.i32(half));
        next = joined(next, combine(b.select(upper, high, low), sent));
      }
      sums = next;
    }
    return combine_threads(sums, b.i32(shape.unroll), shape.lanes, combine);
  }

  const Team& team;
  const Fold& fold;
  const Anatomy& anatomy;
  Builder& b;
  Row& row;
  const TeamShape& shape;
  Vals has;
  std::deque<Instance> held;
  std::vector<std::unordered_map<const Value*, Val>> shuffled;
};

Vals Team::identities() const {
  Vals all;
  for (int quad = 0; quad < shape.quads; ++quad) all = joined(all, fold.spread_identities(shape.vector));
  return all;
}

Vals Team::fetch(const Packet& packet) const {
  Vals fetched;
  for (int h = 0; h < shape.unroll / holders; ++h) {
    const Val position = packet.first + held_offset(h, packet.ways);
    const Access access{.mask = position < packet.end, .constant = true, .streaming = shape.lanes.is(1)};
    for (const Op* stream : fold.anatomy.streams)
      fetched.push_back(b.load(fold.host(stream->operands[0]), position, access));
  }
  return fetched;
}

Vals Team::absorb(Row& row, const Packet& packet, const Vals& fetched, const Vals& so_far) const {
  Step step(*this, row, packet, fetched);
  if (fold.reduces()) return step.fold_entries(so_far);
  step.store_entries();
  return {};
}

Vals Team::walk(Val segment, const Packet& first) const {
  const Vals fetched = fetch(first);
  Row row(*this, segment);
  row.prepare();
  auto has_more = [&](const Vals& state) {
    return shape.lanes.is(1) ? state[0] < first.end : b.any(state[0] < first.end);
  };
  const Vals last = b.while_(joined(joined({first.first}, fetched), identities()), has_more, [&](const Vals& state) {
    const Val next = state[0] + fold.narrow(first.ways * shape.unroll);
    const Vals ahead = joined({next}, fetch({next, first.end, first.ways}));
    return joined(ahead, absorb(row, {state[0], first.end, first.ways}, slice(state, 1), slice(state, ahead.size())));
  });
  return slice(last, 1 + fetched.size());
}

Vals Team::combine(const Vals& left, const Vals& right) const {
  const size_t size = fold.identities.size();
  Vals all;
  for (int quad = 0; quad < shape.quads; ++quad)
    all = joined(all, fold.combine(slice(left, quad * size, size), slice(right, quad * size, size)));
  return all;
}

Vals Team::combine_ways(const Vals& folded, Val ways) const {
  if (ways.is(1)) return folded;
  return combine_threads(folded, shape.lanes, shape.lanes * ways,
                         [&](const Vals& x, const Vals& y) { return combine(x, y); });
}

void Team::for_quads(const Vals& folded, const std::function<void(const Lanes&, const Vals&)>& use) const {
  const size_t size = fold.identities.size();
  for (int quad = 0; quad < shape.quads; ++quad) use(lanes_of(quad, first_lane), slice(folded, quad * size, size));
}

int Team::registers(const Fold& fold, const TeamShape& shape) {
  const int lanes = shape.vector * shape.quads;
  int count = 0;
  ir::walk(fold.term(), [&](const Op& op) {
    if (op.code != Opcode::Load) return;
    const unsigned variance = fold.anatomy.variance(op);
    const int one = registers_for(op.result()->type.scalar), entries = variance & OfEntry ? shape.unroll : 1;
    const bool is_stream = std::ranges::count(fold.anatomy.streams, &op) > 0;
    if (variance & OfLane) count += one * entries * lanes;
    else if (shape.lanes.is(1)) count += one * entries * (is_stream ? 2 : 1);
    else count += (one - 1) * entries + !is_stream; // the strategy's own figure allows for two 32-bit streams
  });
  for (const Val identity : fold.identities) count += registers_for(identity.scalar()) * lanes;
  return count;
}

} // namespace sparsec::passes
