// Finds where a statement has no use for one of its reductions.
#include "passes/tensor/masks.h"

#include "passes/tensor/support.h"

namespace sparsec::passes {
namespace {

/// Follows a statement's values at the points where one condition is false.
class Unmasked {
public:
  Unmasked(Dependence& dependence, const Value* mask, const Op& reduce)
      : dependence(dependence), mask(mask), reduce(reduce) {}

  bool needs_reduction(const Op& loop) {
    return !of(Loop{loop}.present()).is_false && any_needs(Loop{loop}.body().yielded());
  }

private:
  struct Facts {
    bool is_false = false, needs_reduction = false;
  };

  bool any_needs(ValueSpan values) {
    return std::ranges::any_of(values, [&](Value* value) { return of(value).needs_reduction; });
  }

  Facts of(Value* value) {
    if (const auto found = known.find(value); found != known.end()) return found->second;
    const Facts facts = derive(value);
    return known[value] = facts;
  }

  Facts derive(Value* value) {
    using enum Opcode;
    if (value == mask || (value->type == Scalar::Bool && is_constant(value, 0))) return {.is_false = true};
    if (!value->op || !dependence.is_inside(value)) return {};
    const Op& op = *value->op;
    if (&op == &reduce) return {.needs_reduction = true};
    auto is_false = [&](size_t n) { return of(op.operands[n]).is_false; };
    if (op.code == And && (is_false(0) || is_false(1))) return {.is_false = true};
    if (op.code == Or && is_false(0) && is_false(1)) return {.is_false = true};
    if (op.code == Select && (is_false(0) || (is_false(1) && is_false(2)))) return of(op.operands[2]);
    if (op.code == Read && is_false(1)) return {.is_false = value->index == 0};
    if (op.code != Reduce) return {.needs_reduction = any_needs(op.operands) || any_needs(captures(op))};
    if (of(Loop{op}.present()).is_false) return {.is_false = value->index == 0};
    return {.needs_reduction = needs_reduction(op) || any_needs(op.operands)};
  }

  Dependence& dependence;
  const Value* mask;
  const Op& reduce;
  std::unordered_map<const Value*, Facts> known;
};

} // namespace

Values masks_of(Dependence& dependence, const Op& reduce) {
  const Values indices = dependence.of(reduce.result());
  Values masks;
  walk(dependence.statement.region(), [&](const Op& op) {
    if (op.results.empty() || op.result()->type != Scalar::Bool || reduce.region().encloses(op.parent)) return;
    Value* condition = op.result();
    if (!includes(indices, dependence.of(condition)) || involves_reduction(dependence, condition)) return;
    const Support support = support_of(dependence, condition, indices);
    if (std::ranges::any_of(support, &Conjunction::empty)) return;
    if (!Unmasked(dependence, condition, reduce).needs_reduction(dependence.statement)) masks.push_back(condition);
  });
  return masks;
}

} // namespace sparsec::passes
