// A segmented fold that is being scheduled, and the merging of its split rows.
#include "passes/schedule/fold.h"

#include "ir/text.h"

namespace sparsec::passes {

namespace {

/// Binds a segment or a position. One that is 64 bits already does not go through 32 to be widened again.
void bind_number(Instance& instance, const Value* argument, Val number) {
  instance.bind(argument, number.to(argument->type.scalar));
  if (number.scalar() != Scalar::I64) return;
  for (const auto& op : argument->region->ops)
    if (op->code == Opcode::Convert && op->result()->type == Scalar::I64 && argument->type != Scalar::I64 &&
        without_conversions(op->result()) == argument)
      instance.bind(op->result(), number);
}

/// Adds to `present` that the condition is false, its operands one by one.
Val excluding(Val present, Value* condition, Instance& instance, const Anatomy& anatomy) {
  if (!condition->is(Opcode::Or) || !anatomy.is_inside(condition)) return present & !instance(condition);
  std::vector<Value*> operands = condition->op->operands;
  if (anatomy.variance(operands[0]) & OfLane) std::swap(operands[0], operands[1]);
  return excluding(excluding(present, operands[0], instance, anatomy), operands[1], instance, anatomy);
}

} // namespace

int tuned(const Context& context, std::string_view name, int standard) {
  const auto found = context.options.tuning.find(name);
  return found == context.options.tuning.end() ? standard : int(found->second);
}

Vals combine_threads(Vals values, Val from, Val to, const std::function<Vals(const Vals&, const Vals&)>& combine) {
  Builder& b = *from.builder;
  auto exchange = [&](const Vals& own, Val distance) {
    Vals other;
    for (const Val value : own) other.push_back(b.shuffle_xor(value, distance));
    return combine(own, other);
  };
  if (from.known() && to.known()) {
    for (int64_t distance = *from.known(); distance < *to.known(); distance *= 2)
      values = exchange(values, b.i32(distance));
    return values;
  }
  const Body round = [&](const Vals& state) { return joined({state[0] * 2}, exchange(slice(state, 1), state[0])); };
  return slice(b.while_(joined({from}, values), [&](const Vals& state) { return state[0] < to; }, round), 1);
}

Fold::Fold(Rewriter& host, const Op& op, const Context& context)
    : host(host), b(host.b), op(op), context(context), target(context.target), anatomy(op, target.is_gpu()) {
  const Vals operands = host(op.operands);
  count = operands[0];
  entries = operands[1];
  width = operands[2];
  identities = slice(operands, 3, op.region(2).arguments.size() / 2);
  if (operands.back().type().is_tensor()) owner = operands.back();
  position = op.region(0).argument(0)->type.scalar == Scalar::I32 && target.is_gpu() ? Scalar::U32 : Scalar::I64;
}

int Fold::resident_blocks(int threads, int registers) const {
  constexpr int register_file = 65536, most_plain_ops = 40;
  int ops = 0;
  bool plain = position == Scalar::U32 && !anatomy.has_scattered_lanes && identities.size() <= 1;
  for (const auto& region : op.regions)
    walk(*region, [&](const Op& inner) {
      const bool is_wide = !inner.results.empty() && is_complex(inner.result()->type.scalar);
      plain &= !inner.has(Function) && inner.code != Opcode::Div && inner.code != Opcode::Rem && !is_wide &&
               (inner.regions.empty() || inner.code == Opcode::FoldLanes);
      ++ops;
    });
  if (!plain || ops > most_plain_ops) return 0;
  return std::min(register_file / ((registers + 7) / 8 * 8), target.resident_threads) / threads;
}

int registers_for(Scalar scalar) { return std::max(byte_size(scalar) / 4, 1); }

Val Fold::begin(Val segment) const {
  const Scalar type = op.region(0).argument(0)->type.scalar;
  return narrow(host.nested().inline_region(op.region(0), {segment.to(type)})[0]);
}

void Fold::bind_segment(Instance& instance, Val segment) const { bind_number(instance, term().argument(0), segment); }
void Fold::bind_position(Instance& instance, Val at) const { bind_number(instance, term().argument(1), at); }

Vals Fold::spread_identities(int lanes) const {
  Vals spread;
  for (const Val identity : identities) spread.push_back(b.splat(identity, lanes));
  return spread;
}

Vals Fold::combine(const Vals& left, const Vals& right) const {
  return combine_lanes(anatomy, host, op.region(2), left, right);
}

Vals Fold::absorb(const Vals& so_far, Instance& instance, Val has) const {
  Val present = has & instance(term().yielded()[0]);
  std::vector<Value*> terms(term().yielded().begin() + 1, term().yielded().end());
  // A term that is the identity is as good as absent, and one mask is cheaper than two.
  if (terms.size() == 1 && terms[0]->is(Opcode::Select) && anatomy.is_inside(terms[0]) &&
      terms[0]->op->operands[1] == identities[0].value) {
    present = excluding(present, terms[0]->op->operands[0], instance, anatomy);
    terms[0] = terms[0]->op->operands[2];
  }
  return b.select(present, combine(so_far, instance(terms)), so_far);
}

Vals Fold::combine_threads(const Vals& folded, Val from, Val to) const {
  return passes::combine_threads(folded, from, to, [&](const Vals& x, const Vals& y) { return combine(x, y); });
}

void Fold::finish(Val segment, const Lanes& lanes, const Vals& folded) const {
  const Region& region = op.region(3);
  Instance instance(anatomy, host, lanes, b.boolean(true));
  instance.streaming_stores = lanes.aligned;
  bind_number(instance, region.argument(0), segment);
  for (size_t n = 0; n < folded.size(); ++n) instance.bind(region.argument(2 + n), folded[n]);
  instance.run(region);
}

Vals Fold::derive(const std::string& what, const Vals& parameters, const std::function<Vals()>& body) const {
  if (!owner.exists()) return body();
  const std::string key = concat(what, " of rows ", op.attributes.text("layout"), " in ", spelling(position));
  return b.memo(owner, key, joined({count, entries}, parameters), body);
}

void Fold::release(const Vals& derived) const {
  for (const Val value : derived)
    if (!owner.exists() && value.type().is_pointer()) b.free(value);
}

Partials::Partials(const Fold& fold, Val slots) : fold(fold) {
  for (const Val identity : fold.identities)
    arrays.push_back(fold.b.alloc(identity.scalar(), slots * fold.width).named("partial"));
}

void Partials::store(Val slot, const Lanes& lanes, const Vals& folded) const {
  const Val row = resize(slot, Scalar::I64) * fold.width, index = row + (lanes.first + lanes.shift);
  for (size_t n = 0; n < arrays.size(); ++n)
    fold.b.store(arrays[n], index, folded[n], {.mask = lanes.mask, .aligned = lanes.aligned && lanes.count > 1});
}

void Partials::merge(Val splits, const std::function<Split(Val)>& split_at) const {
  if (!fold.reduces()) return;
  // A warp takes a few lanes of one row, and its other threads share out the pieces.
  Builder& b = fold.b;
  const int warp = fold.target.warp_size, warps = warp > 1 ? 4 : 1;
  const int lanes = fold.width.is(1) ? 1 : std::min(warp, 8), ways = warp / lanes, unroll = lanes > 1 ? 4 : 1;
  const Val chunks = warp > 1 ? ceil_div(fold.width, lanes) : b.i64(1), items = splits * chunks;
  b.launch({ceil_div(items, warps), warps * warp}, "merge split rows", [&] {
    const Val thread = warp > 1 ? b.thread_id() : b.i32(0), first_item = resize(b.block_id(), Scalar::I64) * warps;
    const Val item = first_item + resize(quotient(thread, warp), Scalar::I64), in_warp = remainder(thread, warp);
    const Val way = fold.narrow(quotient(in_warp, lanes));
    auto merge_lane = [&](const Split& split, Val lane) {
      const Val has_lane = fold.width.is(1) ? b.boolean(true) : lane < fold.width;
      Vals folded = b.for_(
          way, split.pieces, b.integer(fold.position, ways * unroll), fold.identities, [&](Val first, Vals so_far) {
            std::vector<std::pair<Val, Vals>> loaded;
            for (int u = 0; u < unroll; ++u) {
              const Val piece = first + u * ways, has = u == 0 ? has_lane : has_lane & (piece < split.pieces);
              const Val index = resize(split.slot(piece), Scalar::I64) * fold.width + lane;
              Vals& values = loaded.emplace_back(has, Vals{}).second;
              for (const Val array : arrays) values.push_back(b.load(array, index, {.mask = has, .constant = true}));
            }
            for (const auto& [has, values] : loaded) so_far = b.select(has, fold.combine(so_far, values), so_far);
            return so_far;
          });
      folded = fold.combine_threads(folded, b.i32(lanes), b.i32(warp));
      b.if_(has_lane & (way == 0), [&] { fold.finish(split.segment, Lanes::at(lane), folded); });
    };
    b.if_(item < items, [&] {
      const Vals digits = digits_of(item, {splits, chunks});
      const Split split = split_at(digits[0]);
      const Val first_lane = digits[1] * lanes;
      if (warp > 1) merge_lane(split, first_lane + resize(remainder(in_warp, lanes), Scalar::I64));
      else b.for_(b.i64(0), fold.width, b.i64(1), [&](Val lane) { merge_lane(split, lane); });
    });
  });
  for (const Val array : arrays) b.free(array);
}

} // namespace sparsec::passes
