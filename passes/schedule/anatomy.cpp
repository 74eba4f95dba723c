// What a strategy needs to know about the body of a primitive.
#include "passes/schedule/anatomy.h"

#include <algorithm>

namespace sparsec::passes {

const Value* without_conversions(const Value* value) {
  auto is_index = [](const Value* number) {
    return is_integer(number->type.scalar) && byte_size(number->type.scalar) >= 4;
  };
  while (value->is(Opcode::Convert) && is_index(value) && is_index(value->op->operands[0]))
    value = value->op->operands[0];
  return value;
}

Anatomy::Anatomy(const Op& primitive, bool needs_alignment) : needs_alignment(needs_alignment) {
  if (primitive.code == Opcode::Map) {
    study(primitive.region(), {OfLane});
    return;
  }
  study(primitive.region(1), {OfSegment, OfEntry, OfLane});
  study(primitive.region(2), {}, OfLane);
  study(primitive.region(3), {OfSegment, OfLane}, OfSegment | OfLane);
}

unsigned Anatomy::variance(const Value* value) const {
  const auto found = variances.find(value);
  return found == variances.end() ? 0 : found->second;
}

unsigned Anatomy::variance(const Op& op) const {
  unsigned all = op.code == Opcode::FoldLanes ? OfEntry : 0U;
  for (const Value* operand : op.operands) all |= variance(operand);
  if (!op.regions.empty())
    for (const Value* captured : captures(op)) all |= variance(captured);
  return all;
}

void Anatomy::study(const Region& region, std::initializer_list<unsigned> arguments, unsigned others) {
  for (const auto& argument : region.arguments) {
    variances[argument.get()] = argument->index < arguments.size() ? std::data(arguments)[argument->index] : others;
    has_vector_form &= !is_complex(argument->type.scalar);
  }
  for (const auto& op : region.ops) {
    const unsigned varies = variance(*op);
    for (const auto& result : op->results) variances[result.get()] = varies;
    if (op->code == Opcode::FoldLanes) {
      lane_fold = op.get();
      study(op->region(0), {OfLane});
      study(op->region(1), {}, OfLane);
      continue;
    }
    const bool is_access = op->code == Opcode::Load || op->code == Opcode::Store;
    if (is_access) study_access(*op);
    if (!(varies & OfLane) || op->code == Opcode::Yield) continue;
    auto is_scalar = [](const Value* value) { return value->type.is_number() && !value->type.is_vector(); };
    auto is_complex_value = [](const Value* value) { return is_complex(value->type.scalar); };
    has_vector_form &= (is_access || (op->has(Pure) && is_scalar(op->result()))) &&
                       std::ranges::none_of(op->operands, is_complex_value) &&
                       (op->results.empty() || !is_complex_value(op->result()));
  }
}

void Anatomy::study_access(const Op& op) {
  Value *pointer = op.operands[0], *index = op.operands[1], *mask = op.operands[2];
  if (op.attributes.has("constant") && !is_inside(pointer) && mask->constant && variance(index) == OfEntry &&
      without_conversions(index)->region)
    streams.push_back(&op);
  if (!(variance(op) & OfLane)) return;

  LaneAddress address;
  std::vector<Value*> pending{index}, factors;
  int lanes = 0;
  bool fits = !is_inside(pointer) && !(variance(mask) & OfLane) && index->type.scalar == Scalar::I64;
  while (fits && !pending.empty()) {
    Value* term = pending.back();
    pending.pop_back();
    if (is_inside(term) && term->is(Opcode::Add)) {
      pending.insert(pending.end(), term->op->operands.begin(), term->op->operands.end());
    } else if (variance(term) & OfLane) {
      fits = term->region && ++lanes == 1;
    } else {
      (variance(term) & OfEntry ? address.moving : address.fixed).push_back(term);
      factors.push_back(is_inside(term) ? stride_of(term) : term);
      fits = factors.back() || !needs_alignment;
    }
  }
  if (!fits || lanes == 0) {
    has_scattered_lanes = true;
    return;
  }
  if (needs_alignment) alignments.insert(alignments.end(), factors.begin(), factors.end());
  widest_element = std::max(widest_element, byte_size(pointer->type.scalar));
  if (op.code == Opcode::Load && !address.moving.empty()) gathers.push_back(&op);
  addresses[&op] = std::move(address);
}

const LaneAddress* Anatomy::along_lanes(const Op& access) const {
  const auto found = addresses.find(&access);
  return found == addresses.end() ? nullptr : &found->second;
}

Value* Anatomy::stride_of(const Value* term) const {
  if (!term->is(Opcode::Mul)) return nullptr;
  const auto stride = std::ranges::find_if(term->op->operands, [&](const Value* factor) { return !is_inside(factor); });
  return stride == term->op->operands.end() ? nullptr : *stride;
}

int Anatomy::vector_lanes(int bytes) const {
  // Narrow elements compute in 32 bits, so more of them than this would only cost registers.
  return has_vector_form && widest_element > 0 ? std::max(bytes / std::max(widest_element, 2), 1) : 1;
}

} // namespace sparsec::passes
