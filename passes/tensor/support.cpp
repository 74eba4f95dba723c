// Where a value can be present, and how to enumerate those points.
#include "passes/tensor/support.h"

#include <map>
#include <tuple>

namespace sparsec::passes {
namespace {

/// An intersection of unions keeps only one side past this size, which is a looser support but still one.
constexpr size_t most_conjunctions = 64;
constexpr int64_t most_tiny_terms = 16;

const Support everywhere{{}}, nowhere{};

void absorb(Support& support, const Conjunction& conjunction) {
  if (std::ranges::any_of(support, [&](const Conjunction& wider) { return includes(conjunction, wider); })) return;
  std::erase_if(support, [&](const Conjunction& narrower) { return includes(narrower, conjunction); });
  support.push_back(conjunction);
}

Support either(Support a, const Support& b) {
  for (const Conjunction& conjunction : b) absorb(a, conjunction);
  return a;
}

/// +1 or -1 if the value is that multiple of the index plus something else; otherwise 0.
int coefficient(Dependence& dependence, Value* value, const Value* index) {
  if (value == index) return 1;
  if (value->is(Opcode::Neg)) return -coefficient(dependence, value->op->operands[0], index);
  if (!value->is(Opcode::Add) && !value->is(Opcode::Sub)) return 0;
  Value *left = value->op->operands[0], *right = value->op->operands[1];
  if (!dependence.on(right, index)) return coefficient(dependence, left, index);
  if (dependence.on(left, index)) return 0;
  return coefficient(dependence, right, index) * (value->is(Opcode::Sub) ? -1 : 1);
}

/// The constant that the value divides the index by, if the index is never negative; otherwise 0.
int64_t divisor_of(const Value* value, const Value* index) {
  if (!value->is(Opcode::Div) || value->op->operands[0] != index) return 0;
  const auto &divisor = value->op->operands[1]->constant, &low = low_of(index)->constant;
  return divisor && low && low->integer >= 0 && divisor->integer > 0 && divisor->integer <= INT32_MAX ? divisor->integer
                                                                                                      : 0;
}

class SupportFinder {
public:
  SupportFinder(Dependence& dependence, ValueSpan indices) : dependence(dependence), indices(indices) {}

  /// The support of the points where `value` is `wanted`.
  const Support& of(Value* value, bool wanted) {
    if (const auto found = known.find({value, wanted}); found != known.end()) return found->second;
    Support support = find(value, wanted);
    return known[{value, wanted}] = std::move(support);
  }

private:
  Support find(Value* value, bool wanted) {
    using enum Opcode;
    if (value->constant) return is_constant(value, wanted) ? everywhere : nowhere;
    if (!value->op || std::ranges::none_of(indices, [&](Value* index) { return dependence.on(value, index); }))
      return everywhere;
    const Op& op = *value->op;
    switch (op.code) {
    case Not: return of(op.operands[0], !wanted);
    case And:
    case Or: {
      const Support &a = of(op.operands[0], wanted), &b = of(op.operands[1], wanted);
      return (op.code == And) == wanted ? intersection(a, b) : either(a, b);
    }
    case Select: {
      const Support yes = intersection(of(op.operands[0], true), of(op.operands[1], wanted));
      return either(yes, intersection(of(op.operands[0], false), of(op.operands[2], wanted)));
    }
    case Read:
      if (!wanted || value->index != 0) return everywhere;
      return op.operands[0]->type.format->is_dense() ? of(op.operands[1], true) : Support{{value}};
    case Reduce: return wanted && value->index == 0 ? Support{{value}} : everywhere;
    case Eq:
    case Ne: return (op.code == Eq) == wanted && is_solvable(op) ? Support{{value}} : everywhere;
    default: return everywhere;
    }
  }

  bool is_solvable(const Op& equality) {
    return equality.code == Opcode::Eq && std::ranges::any_of(indices, [&](const Value* index) {
             return coefficient(dependence, equality.operands[0], index) != 0 ||
                    coefficient(dependence, equality.operands[1], index) != 0;
           });
  }

  Dependence& dependence;
  ValueSpan indices;
  std::map<std::pair<Value*, bool>, Support> known;
};

class NestPlanner {
public:
  NestPlanner(Dependence& dependence, ValueSpan indices)
      : dependence(dependence), open(indices.begin(), indices.end()) {}

  /// The step that this condition can drive now, if it can.
  std::optional<Step> step_for(Value* condition) const {
    if (condition->is(Opcode::Reduce)) return std::nullopt;
    const bool is_read = condition->is(Opcode::Read);
    const ValueSpan slots = is_read ? Read{*condition->op}.subscripts() : ValueSpan(condition->op->operands);
    Step step{condition};
    Values unknown = open;
    std::vector<int> pending;
    for (int slot = 0; slot < int(slots.size()); ++slot)
      (among(slots[slot], open).empty() ? step.keys : pending).push_back(slot);
    bool may_divide = false;
    auto settle = [&](int slot) {
      const Values missing = among(slots[slot], unknown);
      if (missing.empty()) step.checked.push_back(slot);
      if (missing.size() != 1) return missing.empty();
      const int sign = coefficient(dependence, slots[slot], missing[0]);
      const int64_t divisor = sign != 0 ? 1 : may_divide ? divisor_of(slots[slot], missing[0]) : 0;
      if (divisor == 0 || !has_bounds(missing[0], open)) return false;
      step.solved.push_back({slot, missing[0], sign < 0, divisor});
      std::erase(unknown, missing[0]);
      return true;
    };
    while (std::erase_if(pending, settle) > 0) {
    }
    may_divide = is_read;
    while (std::erase_if(pending, settle) > 0) {
    }
    const bool usable = pending.empty() && !step.solved.empty() && (is_read || step.keys.size() == 1);
    return usable ? std::optional(step) : std::nullopt;
  }

  /// `popularity` counts the conjunctions that have a condition: one that all have can stand for them all.
  Nest plan(const Conjunction& conjunction, const std::function<size_t(Value*)>& popularity) {
    Nest nest;
    while (!open.empty()) {
      auto rank = [&](const Step& step) {
        const bool in_order = !step.is_read() || leads_format(Read{*step.condition->op}.format(), step.keys);
        return std::tuple(!step.is_read(), !step.repeats_entries(), !step.keys.empty(), popularity(step.condition),
                          step.solved.size(), in_order);
      };
      std::optional<Step> best;
      for (Value* condition : conjunction)
        if (const auto step = step_for(condition); step && (!best || rank(*step) > rank(*best))) best = step;
      if (best) nest.conditions.push_back(best->condition);
      nest.steps.push_back(best ? *best : sweep(conjunction));
      for (const Step::Solved& solved : nest.steps.back().solved) std::erase(open, solved.index);
      if (const size_t n = nest.steps.size(); n > 1 && is_box(nest.steps[n - 2]) && is_box(nest.steps[n - 1])) {
        nest.steps[n - 2].solved.push_back(nest.steps[n - 1].solved[0]);
        nest.steps.pop_back();
      }
    }
    return nest;
  }

private:
  Values among(Value* value, const Values& indices) const {
    Values found = dependence.of(value);
    std::erase_if(found, [&](const Value* index) { return !contains(indices, index); });
    return found;
  }

  bool has_bounds(const Value* index, const Values& unknown) const {
    return among(low_of(index), unknown).empty() && among(high_of(index), unknown).empty();
  }

  /// Sweeps with fixed bounds make one loop together.
  bool is_box(const Step& step) const {
    const Value* index = step.solved[0].index;
    return !step.condition && !dependence.is_inside(low_of(index)) && !dependence.is_inside(high_of(index));
  }

  /// Prefers an index that some condition waits for, and of those a short one.
  Step sweep(const Conjunction& conjunction) const {
    auto rank = [&](Value* index) {
      const bool awaited = std::ranges::any_of(conjunction, [&](Value* condition) {
        return !condition->is(Opcode::Reduce) && dependence.on(condition, index);
      });
      return std::tuple(has_bounds(index, open), awaited, awaited && high_of(index)->constant);
    };
    return {.solved = {{0, *std::ranges::max_element(open, {}, rank)}}};
  }

  Dependence& dependence;
  Values open;
};

/// Whether the values are equal once the indices of `second` are renamed to those of `first`.
bool correspond(const Op& first, const Op& second, const Value* a, const Value* b) {
  if (a == b) return true;
  if (a->index != b->index || a->type != b->type) return false;
  if (!a->op || !b->op) return a->region == &first.region() && b->region == &second.region();
  return a->op->code == b->op->code && a->op->has(Pure) && a->op->attributes == b->op->attributes &&
         std::ranges::equal(a->op->operands, b->op->operands,
                            [&](const Value* x, const Value* y) { return correspond(first, second, x, y); });
}

} // namespace

Support support_of(Dependence& dependence, Value* present, ValueSpan indices) {
  return SupportFinder(dependence, indices).of(present, true);
}

Support intersection(const Support& a, const Support& b) {
  if (std::min(a.size(), b.size()) > 1 && a.size() * b.size() > most_conjunctions) return a.size() <= b.size() ? a : b;
  Support both;
  for (const Conjunction& left : a)
    for (const Conjunction& right : b) {
      Conjunction conjunction = left;
      unite(conjunction, right);
      absorb(both, conjunction);
    }
  return both;
}

Values Traversal::swept() const {
  Values found;
  for (const Nest& nest : nests)
    for (const Step& step : nest.steps)
      for (const Step::Solved& solved : step.solved)
        if (!step.condition) unite(found, {&solved.index, 1});
  return found;
}

Traversal plan_traversal(Dependence& dependence, const Support& support, ValueSpan indices, bool choices) {
  auto popularity = [&](Value* condition) {
    return size_t(std::ranges::count_if(support, [&](const Conjunction& other) { return contains(other, condition); }));
  };
  auto plan = [&](const Conjunction& conjunction) {
    return NestPlanner(dependence, indices).plan(conjunction, popularity);
  };
  Traversal traversal{{indices.begin(), indices.end()}};
  if (choices && support.size() == 1) {
    for (Value* condition : support[0])
      if (Nest nest = plan({condition}); nest.steps.size() == 1 && nest.steps[0].is_read() &&
                                         leads_format(Read{*condition->op}.format(), nest.steps[0].keys))
        traversal.nests.push_back(std::move(nest));
    traversal.any_one = traversal.nests.size() > 1;
    if (traversal.any_one) return traversal;
    traversal.nests.clear();
  }
  // Conditions that drive no loop fall away, and conjunctions merge where that leaves them alike.
  Support drivers;
  for (const Conjunction& conjunction : support) absorb(drivers, plan(conjunction).conditions);
  for (const Conjunction& conjunction : drivers) traversal.nests.push_back(plan(conjunction));
  return traversal;
}

Traversal plan_reduction(Dependence& dependence, const Op& reduce, bool choices) {
  const Values indices = Loop{reduce}.indices();
  return plan_traversal(dependence, support_of(dependence, Loop{reduce}.present(), indices), indices, choices);
}

bool leads_format(const Format& format, std::span<const int> keys) {
  const std::span<const Level> sparse = std::span(format.levels).first(format.sparse_depth());
  return std::ranges::is_partitioned(sparse,
                                     [&](const Level& level) { return std::ranges::count(keys, level.dimension) > 0; });
}

bool share_loops(Dependence& dependence, const Op& first, const Op& second) {
  if (first.operands != second.operands) return false;
  auto same_condition = [&](const Value* a, const Value* b) { return correspond(first, second, a, b); };
  auto same_nest = [&](const Nest& a, const Nest& b) {
    return std::ranges::equal(a.conditions, b.conditions, same_condition);
  };
  return std::ranges::equal(plan_reduction(dependence, first).nests, plan_reduction(dependence, second).nests,
                            same_nest);
}

bool is_tiny(const Op& reduce) {
  int64_t terms = 1;
  for (const Value* index : Loop{reduce}.indices()) {
    const auto &low = low_of(index)->constant, &high = high_of(index)->constant;
    if (!low || !high || low->integer < 0 || high->integer > most_tiny_terms) return false;
    terms *= std::max<int64_t>(high->integer - std::min(low->integer, high->integer), 0);
    if (terms > most_tiny_terms) return false;
  }
  return Loop{reduce}.reductions().empty();
}

bool confines_outer_indices(Dependence& dependence, const Op& reduce) {
  const Values outer = dependence.of(reduce.result());
  Values all = outer;
  unite(all, Loop{reduce}.indices());
  const Support support = support_of(dependence, Loop{reduce}.present(), all);
  auto is_confining = [&](Value* condition) {
    const bool varies = std::ranges::any_of(outer, [&](Value* index) { return dependence.on(condition, index); });
    return varies && (!condition->is(Opcode::Reduce) || confines_outer_indices(dependence, *condition->op));
  };
  return std::ranges::all_of(
      support, [&](const Conjunction& conjunction) { return std::ranges::any_of(conjunction, is_confining); });
}

const Op* generating_reduction(Dependence& dependence) {
  const Loop statement{dependence.statement};
  if (statement.op.code != Opcode::Assign || statement.op.attributes.has("keeps_pattern") ||
      statement.destinations()[0]->type.format->is_dense())
    return nullptr;
  const Values indices = statement.indices();
  const Support support = support_of(dependence, statement.present(), indices);
  if (plan_traversal(dependence, support, indices).swept().empty()) return nullptr;
  for (const Op* reduce : statement.reductions()) {
    auto requires_it = [&](const Conjunction& conjunction) { return contains(conjunction, reduce->result()); };
    if (std::ranges::all_of(support, requires_it) && includes(dependence.of(reduce->result()), indices) &&
        confines_outer_indices(dependence, *reduce))
      return reduce;
  }
  return nullptr;
}

Traversal plan_candidates(Dependence& dependence, const Op* generator) {
  const Loop statement{dependence.statement};
  Values indices = statement.indices();
  Support support = support_of(dependence, statement.present(), indices);
  if (generator) {
    unite(indices, Loop{*generator}.indices());
    support = intersection(support_of(dependence, Loop{*generator}.present(), indices), support);
  }
  return plan_traversal(dependence, support, indices);
}

} // namespace sparsec::passes
