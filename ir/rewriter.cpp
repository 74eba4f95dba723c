// Copying IR through a builder, and dropping what nothing uses.
#include "ir/rewriter.h"

#include <unordered_set>
#include <utility>

namespace sparsec::ir {
namespace {

/// Marks what effects depend on. A value carried by `if`, `for` or `while` is live only if something live uses it.
class Liveness {
public:
  explicit Liveness(const Region& root) {
    walk(root, [&](const Op& op) {
      const bool closes_carrier = op.code == Opcode::Yield && op.parent != &root;
      if (!closes_carrier && (op.has(Writes) || op.has(Isolated))) need(op);
    });
    while (!pending.empty()) {
      const Value* value = pending.back();
      pending.pop_back();
      follow(*value);
    }
  }

  bool has(const Op& op) const { return ops.contains(&op); }
  bool has(const Value* value) const { return values.contains(value); }

  static bool carries(const Op& op) {
    return op.code == Opcode::If || op.code == Opcode::For || op.code == Opcode::While;
  }
  /// How many operands steer the op, before the carried ones.
  static size_t controls(const Op& op) { return op.code == Opcode::If ? 1 : op.code == Opcode::For ? 3 : 0; }

private:
  void need(const Value* value) {
    if (!value->constant && values.insert(value).second) pending.push_back(value);
  }

  void need(const Op& op) {
    if (!ops.insert(&op).second) return;
    if (op.parent && op.parent->parent) need(*op.parent->parent);
    for (size_t n = 0; n < (carries(op) ? controls(op) : op.operands.size()); ++n) need(op.operands[n]);
    if (op.code == Opcode::While) need(op.region().yielded()[0]);
    if (carries(op) || op.code == Opcode::DeviceModule) return;
    for (const auto& region : op.regions)
      for (const Value* value : region->yielded()) need(value);
  }

  void follow(const Value& value) {
    const Op* op = value.op ? value.op : value.region->parent;
    if (!op) return;
    need(*op);
    const bool is_index = op->code == Opcode::For && !value.op && value.index == 0;
    if (!carries(*op) || is_index) return;
    const size_t slot = value.index - (op->code == Opcode::For && !value.op);
    need(op->result(slot));
    need(op->regions.back()->yielded()[slot]);
    need(op->code == Opcode::If ? op->region().yielded()[slot] : op->operands[controls(*op) + slot]);
  }

  std::unordered_set<const Op*> ops;
  std::unordered_set<const Value*> values;
  std::vector<const Value*> pending;
};

template <class T> void erase_at(std::vector<T>& items, size_t n) { items.erase(items.begin() + long(n)); }

void erase_value(std::vector<std::unique_ptr<Value>>& values, size_t n) {
  erase_at(values, n);
  for (; n < values.size(); ++n) values[n]->index = unsigned(n);
}

void drop_carried(Op& op, size_t slot) {
  erase_value(op.results, slot);
  erase_at(op.regions.back()->ops.back()->operands, slot);
  if (op.code == Opcode::If) return erase_at(op.region().ops.back()->operands, slot);
  erase_at(op.operands, Liveness::controls(op) + slot);
  for (const auto& region : op.regions) erase_value(region->arguments, slot + (op.code == Opcode::For));
}

void sweep(Region& region, const Liveness& live) {
  std::erase_if(region.ops, [&](const auto& op) { return op->code != Opcode::Yield && !live.has(*op); });
  for (const auto& op : region.ops) {
    if (Liveness::carries(*op))
      for (size_t slot = op->results.size(); slot-- > 0;)
        if (!live.has(op->result(slot))) drop_carried(*op, slot);
    for (const auto& inner : op->regions) sweep(*inner, live);
  }
}

} // namespace

Val Rewriter::operator()(Value* old) const {
  if (old->constant) return b.wrap(foreign ? b.module.constant(old->type, *old->constant) : old);
  for (const Rewriter* scope = this; scope; scope = scope->outer)
    if (const auto found = scope->bound.find(old); found != scope->bound.end()) return b.wrap(found->second);
  return b.wrap(old);
}

Vals Rewriter::operator()(std::span<Value* const> old) const {
  Vals values;
  values.reserve(old.size());
  for (Value* value : old) values.push_back((*this)(value));
  return values;
}

bool Rewriter::is_bound(const Value* old) const { return bound.contains(old) || (outer && outer->is_bound(old)); }

void Rewriter::bind_results(const Op& op, const Vals& replacements) {
  for (size_t n = 0; n < op.results.size(); ++n) bind(op.result(n), replacements[n].named(op.result(n)->name));
}

Rewriter Rewriter::nested(Hook inner) const {
  Rewriter child(b, std::move(inner));
  child.outer = this;
  return child;
}

void Rewriter::rewrite(const Op& op) {
  b.location = op.location;
  if (!hook || !hook(*this, op)) copy(op);
}

Vals Rewriter::copy(const Op& op) {
  b.location = op.location;
  const Vals operands = (*this)(op.operands);
  Types types;
  for (const auto& result : op.results) types.push_back(result->type);
  Vals results;
  if (op.regions.empty()) {
    results = b.create(op.code, operands, types, op.attributes);
  } else if (op.code == Opcode::If && operands[0].known()) {
    results = inline_region(op.region(operands[0].is(0)), {});
  } else {
    std::vector<RegionSpec> regions;
    for (const auto& region : op.regions) regions.push_back(region_like(*region));
    results = b.create(op.code, operands, op.attributes, regions, [&](const Op&) { return types; });
  }
  bind_results(op, results);
  return results;
}

Vals Rewriter::inline_region(const Region& region, const Vals& arguments) {
  for (size_t n = 0; n < region.arguments.size(); ++n) bind(region.argument(n), arguments[n]);
  const Location outside = b.location;
  Vals yielded;
  for (const auto& op : region.ops) {
    if (op->code == Opcode::Yield) yielded = (*this)(op->operands);
    else rewrite(*op);
  }
  b.location = outside;
  return yielded;
}

RegionSpec Rewriter::region_like(const Region& region) {
  Types types;
  for (const auto& argument : region.arguments) types.push_back(argument->type);
  return {types, [this, &region](const Vals& arguments) {
            for (size_t n = 0; n < arguments.size(); ++n) arguments[n].named(region.argument(n)->name);
            return inline_region(region, arguments);
          }};
}

void rewrite(Module& module, const Rewriter::Hook& hook) {
  const std::unique_ptr<Region> old = std::exchange(module.body, std::make_unique<Region>());
  Builder builder(module, *module.body);
  Rewriter(builder, hook).inline_region(*old, {});
  remove_dead_code(*module.body);
}

Module clone(const Module& module) {
  Module copy;
  copy.target = module.target;
  copy.files = module.files;
  Builder builder(copy, *copy.body);
  Rewriter rewriter(builder);
  rewriter.foreign = true;
  rewriter.inline_region(*module.body, {});
  return copy;
}

void remove_dead_code(Region& region) { sweep(region, Liveness(region)); }

} // namespace sparsec::ir
