// One copy of a primitive's scalar body, for a run of lanes at once and under a mask.
#include "passes/schedule/instance.h"

#include <algorithm>

namespace sparsec::passes {
namespace {

constexpr int widest_scalar = 16;

/// The u32 that an i64 was widened from, or null.
Value* narrow_source(const Value* value) {
  Value* source = value->is(Opcode::Convert) ? value->op->operands[0] : nullptr;
  return source && source->type.scalar == Scalar::U32 ? source : nullptr;
}

} // namespace

Lanes Lanes::at(Val first, int count) { return {first, first.builder->i64(0), count, first.builder->boolean(true)}; }

Val Instance::is_aligned(const Anatomy& anatomy, Rewriter& host, int count) {
  Val aligned = host.b.boolean(true);
  for (Value* factor : anatomy.alignments) {
    const Val value = host(factor).to(Scalar::U64), divides = (value & (count - 1)) == 0;
    aligned = aligned & divides;
    aligned = aligned & (value <= UINT32_MAX / widest_scalar); // so that a stride in bytes is 32 bits
  }
  return aligned;
}

Val Instance::operator()(Value* value) {
  if (const auto found = known.find(value); found != known.end()) return b.wrap(found->second);
  if (!anatomy.is_inside(value)) return host(value);
  if (const Val found = elsewhere ? elsewhere(value) : Val{}; found.exists()) bind(value, found);
  else if (value->op) emit(*value->op);
  else bind(value, lane_numbers()); // every other argument is bound
  return b.wrap(known.at(value));
}

Vals Instance::operator()(std::span<Value* const> values) {
  Vals computed;
  for (Value* value : values) computed.push_back((*this)(value));
  return computed;
}

void Instance::run(const Region& region) {
  for (const auto& op : region.ops)
    if (op->code != Opcode::Yield && op->has_effects() && (op->results.empty() || !known.contains(op->result())))
      emit(*op);
}

Val Instance::lane_numbers() {
  Vals steps;
  for (int lane = 0; lane < lanes.count; ++lane) steps.push_back(b.i64(lane));
  const Val first = lanes.first + lanes.shift;
  return first + b.vector(steps);
}

void Instance::emit(const Op& op) {
  if (op.code == Opcode::Load || op.code == Opcode::Store) return emit_access(op);
  if (op.code == Opcode::FoldLanes && fold_lanes) {
    const Vals folded = fold_lanes(op);
    for (size_t n = 0; n < folded.size(); ++n) bind(op.result(n), folded[n]);
    return;
  }
  if (!op.has(Pure)) return emit_scalar(op);
  Vals operands = (*this)(op.operands);
  Type type = op.result()->type;
  for (size_t n = 0; n < operands.size(); ++n)
    if (operands[n].type().lanes != op.operands[n]->type.lanes) type.lanes = operands[n].type().lanes;
  if (type.lanes != op.result()->type.lanes)
    for (size_t n = op.code == Opcode::Select; n < operands.size(); ++n) operands[n] = b.splat(operands[n], type.lanes);
  bind(op.result(), b.create_one(op.code, operands, type, op.attributes));
}

Val Instance::origin(const Op& access) {
  Val index = lanes.first;
  for (Value* term : anatomy.along_lanes(access)->fixed) index = index + (*this)(term);
  return b.offset(host(access.operands[0]), index);
}

Val Instance::address(const Op& access) {
  Val pointer = origin(access);
  for (Value* term : anatomy.along_lanes(access)->moving) {
    Value* stride = anatomy.stride_of(term);
    Value* factor = stride ? term->op->operands[term->op->operands[0] == stride] : nullptr;
    if (factor && lanes.aligned && narrow_source(factor)) {
      // One widening multiply-add turns a coordinate into an address.
      const Val bytes = (host(stride) * byte_size(pointer.scalar())).to(Scalar::U32);
      const Val row = (*this)(narrow_source(factor)).to(Scalar::U64);
      pointer = b.offset_bytes(pointer, row * bytes.to(Scalar::U64));
    } else {
      pointer = b.offset(pointer, (*this)(term));
    }
  }
  return pointer;
}

void Instance::emit_access(const Op& op) {
  const bool is_store = op.code == Opcode::Store, varies = (anatomy.variance(op) & OfLane) != 0;
  const int count = varies ? lanes.count : 1;
  Access access{.mask = (*this)(op.operands[2]) & mask, .constant = op.attributes.has("constant")};
  if (varies) access.mask = access.mask & lanes.mask;
  const Val value = is_store ? (*this)(op.operands[3]) : Val{};
  if (anatomy.along_lanes(op)) {
    access.lanes = count;
    access.aligned = lanes.aligned && count > 1;
    access.streaming = is_store && streaming_stores;
    const Val pointer = address(op);
    if (is_store) b.store(pointer, lanes.shift, b.splat(value, count), access);
    else bind(op.result(), b.load(pointer, lanes.shift, access));
    return;
  }
  const Val pointer = (*this)(op.operands[0]), indices = (*this)(op.operands[1]), masks = access.mask;
  Vals elements;
  for (int lane = 0; lane < count; ++lane) {
    access.mask = b.extract(masks, lane);
    const Val index = b.extract(indices, lane);
    if (is_store) b.store(pointer, index, b.extract(value, lane), access);
    else elements.push_back(b.load(pointer, index, access));
  }
  if (!is_store) bind(op.result(), b.vector(elements));
}

void Instance::emit_scalar(const Op& op) {
  Rewriter copier = host.nested();
  for (Value* operand : op.operands) copier.bind(operand, (*this)(operand));
  for (Value* captured : captures(op)) copier.bind(captured, (*this)(captured));
  auto skipped = [&] {
    Vals zeros;
    for (const auto& result : op.results) zeros.push_back(b.zero(result->type));
    return zeros;
  };
  const Val wanted = anatomy.variance(op) & OfLane ? mask & lanes.mask : mask;
  const Vals results = b.choose(wanted, [&] { return copier.copy(op); }, skipped);
  for (size_t n = 0; n < results.size(); ++n) bind(op.result(n), results[n]);
}

Vals combine_lanes(const Anatomy& anatomy, Rewriter& host, const Region& combine, const Vals& a, const Vals& b) {
  const int count = a.empty() ? 1 : a[0].type().lanes;
  Instance instance(anatomy, host, Lanes::at(host.b.i64(0), count), host.b.boolean(true));
  const Vals both = joined(a, b);
  for (size_t n = 0; n < both.size(); ++n) instance.bind(combine.argument(n), both[n]);
  Vals combined = instance(combine.yielded());
  for (Val& value : combined) value = host.b.splat(value, count);
  return combined;
}

} // namespace sparsec::passes
