// Views of the tensor stage's ops, and what their values depend on.
#include "passes/tensor/statement.h"

namespace sparsec::passes {

void unite(Values& values, ValueSpan more) {
  for (Value* value : more)
    if (!contains(values, value)) values.push_back(value);
}

Values Loop::indices() const {
  Values indices;
  for (const auto& argument : body().arguments) indices.push_back(argument.get());
  return indices;
}

ValueSpan Loop::values() const {
  const ValueSpan rest = body().yielded().subspan(1);
  return destinations().empty() ? rest : rest.first(destinations().size());
}

bool Loop::covers_destination() const {
  Values distinct;
  unite(distinct, subscripts());
  if (distinct.size() != subscripts().size() || distinct.size() != body().arguments.size()) return false;
  for (size_t d = 0; d < distinct.size(); ++d)
    if (!spans(distinct[d], destinations()[0], int(d))) return false;
  return true;
}

std::vector<const Op*> Loop::reductions() const {
  std::vector<const Op*> found;
  for (const auto& inner : body().ops)
    if (inner->code == Opcode::Reduce) found.push_back(inner.get());
  return found;
}

std::vector<const Op*> reads_in(const Op& op) {
  std::vector<const Op*> found;
  for (const auto& region : op.regions)
    walk(*region, [&](const Op& inner) {
      if (inner.code == Opcode::Read) found.push_back(&inner);
    });
  return found;
}

bool is_used(const Value* value, const Region& scope) {
  bool used = false;
  walk(scope, [&](const Op& op) { used |= contains(op.operands, value); });
  return used;
}

Value* low_of(const Value* index) { return Loop{*index->region->parent}.bounds()[2 * index->index]; }
Value* high_of(const Value* index) { return Loop{*index->region->parent}.bounds()[2 * index->index + 1]; }

const Op* declaration_of(const Value* tensor) {
  using enum Opcode;
  for (;;) {
    const Op& op = tensor->op ? *tensor->op : *tensor->region->parent;
    switch (op.code) {
    case Input:
    case Output:
    case Blank:
    case Define: return &op;
    case Assign:
    case Scatter:
    case Offload:
    case While: tensor = op.operands[tensor->index]; break;
    case For: tensor = op.operands[tensor->index + (tensor->op ? 3 : 2)]; break;
    case If: tensor = op.region().yielded()[tensor->index]; break;
    default: return nullptr;
    }
  }
}

Value* size_of(const Value* tensor, int dimension) {
  const Op* declaration = declaration_of(tensor);
  if (!declaration) return nullptr;
  if (declaration->code == Opcode::Define) return declaration->operands[2 * dimension + 1];
  return declaration->operands[dimension + (declaration->code != Opcode::Blank)];
}

bool spans(const Value* subscript, const Value* tensor, int dimension) {
  const Op* binder = subscript->region ? subscript->region->parent : nullptr;
  if (!binder || !(binder->has(Statement) || binder->code == Opcode::Reduce)) return false;
  return is_constant(low_of(subscript), 0) && high_of(subscript) == size_of(tensor, dimension);
}

std::string quoted_name(const Value* tensor) {
  const Op* declaration = declaration_of(tensor);
  if (declaration && (declaration->code == Opcode::Input || declaration->code == Opcode::Output))
    if (const Value* parameter = declaration->operands[0]; parameter->region)
      if (const auto names = parameter->region->parent->attributes.list("parameters"); parameter->index < names.size())
        return "'" + names[parameter->index] + "'";
  const std::string& name = declaration ? declaration->result()->name : tensor->name;
  return name.empty() ? "a temporary" : "'" + name + "'";
}

bool Dependence::is_inside(const Value* value) const {
  return std::ranges::any_of(statement.regions, [&](const auto& region) { return region->encloses(value->home()); });
}

const Values& Dependence::of(Value* value) {
  if (const auto found = known.find(value); found != known.end()) return found->second;
  Values indices;
  if (is_inside(value) && !value->op) {
    indices = {value};
  } else if (is_inside(value)) {
    for (Value* operand : value->op->operands) unite(indices, of(operand));
    for (Value* captured : captures(*value->op)) unite(indices, of(captured));
  }
  return known[value] = std::move(indices);
}

Values ingredients_of(const Dependence& dependence, Value* value) {
  Values found{value};
  for (size_t n = 0; n < found.size(); ++n)
    if (const Op* op = found[n]->op; op && dependence.is_inside(found[n])) unite(found, op->operands);
  return found;
}

bool involves_reduction(const Dependence& dependence, Value* value) {
  return std::ranges::any_of(ingredients_of(dependence, value),
                             [](const Value* part) { return part->is(Opcode::Reduce); });
}

Val demand(Rewriter& rewriter, const Dependence& dependence, Value* value) {
  if (value->op && !rewriter.is_bound(value) && dependence.is_inside(value)) {
    for (Value* operand : value->op->operands) demand(rewriter, dependence, operand);
    for (Value* captured : captures(*value->op)) demand(rewriter, dependence, captured);
    rewriter.rewrite(*value->op);
  }
  return rewriter(value);
}

Vals assign_whole(Builder& b, const Vals& destinations, const Vals& sizes, const Body& present_and_values) {
  Vals operands = destinations;
  for (const Val size : sizes) operands.insert(operands.end(), {b.i64(0), size});
  const Body body = [&](const Vals& indices) { return joined(present_and_values(indices), indices); };
  return b.create(Opcode::Assign, operands, {}, {{types_of(sizes), body}},
                  [&](const Op&) { return types_of(destinations); });
}

} // namespace sparsec::passes
