// Questions about target regions, and rewriting code that only some threads of a team run.
#include "passes/openmp/region.h"

#include <unordered_set>

namespace sparsec::passes {

bool has_target_region(const Module& module) {
  bool found = false;
  walk(*module.body, [&](const Op& op) { found |= op.code == Opcode::Offload; });
  return found;
}

Ops outermost(const Op& op, const OpTest& test) {
  Ops found;
  for (const auto& region : op.regions)
    for (const auto& inner : region->ops) {
      const Ops more = test(*inner) ? Ops{inner.get()} : outermost(*inner, test);
      found.insert(found.end(), more.begin(), more.end());
    }
  return found;
}

bool holds(const Op& op, const OpTest& test) { return test(op) || !outermost(op, test).empty(); }

int enclosing_parallels(const Op& op) {
  const Op* outer = op.parent->parent;
  return outer ? is_parallel(*outer) + enclosing_parallels(*outer) : 0;
}

const Op* lone(const Op& outer, Opcode code) {
  for (const auto& op : outer.region().ops)
    if (op->code == code && op->attributes.has("alone")) return op.get();
  return nullptr;
}

const Op* grid_loop(const Op& target) {
  const Op* parallel = lone(target, Opcode::Parallel);
  const Op* loop = lone(parallel ? *parallel : target, Opcode::Trips);
  return loop && loop->attributes.has("teams") ? loop : nullptr;
}

Values shared_variables(const Op& target) {
  Values shared;
  for (const Op* parallel : outermost(target, is_parallel)) unite(shared, captures(*parallel));
  std::erase_if(shared, [](const Value* value) { return !value->is(Opcode::Local); });
  return shared;
}

void fold_into(Rewriter& rewriter, const Op& combine, Val value) {
  Builder& b = rewriter.b;
  const Val variable = rewriter(combine.operands[0]), old = b.load(variable, b.i32(0));
  b.store(variable, b.i32(0), rewriter.inline_region(combine.region(), {old, value})[0]);
}

Values escaping(std::span<const Op* const> run) {
  const auto& ops = run.back()->parent->ops;
  std::unordered_set<const Value*> used;
  for (auto later = ops.rbegin(); later->get() != run.back(); ++later) {
    used.insert((*later)->operands.begin(), (*later)->operands.end());
    for (const Value* captured : captures(**later)) used.insert(captured);
  }
  Values values;
  for (const Op* op : run)
    for (const auto& result : op->results)
      if (used.contains(result.get())) values.push_back(result.get());
  return values;
}

void enclose_run(Rewriter& rewriter, std::span<const Op* const> run,
                 const std::function<Vals(const std::function<Vals()>&, const Types&)>& enclose) {
  const Values values = escaping(run);
  Types types;
  for (const Value* value : values) types.push_back(value->type);
  auto body = [&] {
    for (const Op* op : run) rewriter.rewrite(*op);
    return rewriter(values);
  };
  rewriter.b.location = run.front()->location;
  const Vals results = enclose(body, types);
  for (size_t n = 0; n < values.size(); ++n) rewriter.bind(values[n], results[n].named(values[n]->name));
}

namespace {

/// Rebuilds a branch or a loop that holds a collective op.
void rewrite_structure(const Skeleton& skeleton, Rewriter& rewriter, const Op& op) {
  rewriter.b.location = op.location;
  const size_t controls = op.code == Opcode::If ? 1 : op.code == Opcode::For ? 3 : 0;
  Vals operands = rewriter(op.operands);
  for (size_t n = 0; n < controls; ++n) operands[n] = skeleton.agree(rewriter, op.operands[n]);
  std::vector<RegionSpec> regions;
  for (const auto& region : op.regions) {
    const bool is_condition = op.code == Opcode::While && regions.empty();
    regions.push_back({rewriter.region_like(*region).arguments, [&, is_condition](const Vals& arguments) {
                         const Vals yielded = skeleton.rewrite(rewriter, *region, arguments);
                         return is_condition ? Vals{skeleton.agree(rewriter, region->yielded()[0])} : yielded;
                       }});
  }
  Types types;
  for (const auto& result : op.results) types.push_back(result->type);
  rewriter.bind_results(op,
                        rewriter.b.create(op.code, operands, op.attributes, regions, [&](const Op&) { return types; }));
}

} // namespace

Vals Skeleton::rewrite(Rewriter& rewriter, const Region& region, const Vals& arguments) const {
  for (size_t n = 0; n < arguments.size(); ++n)
    rewriter.bind(region.argument(n), arguments[n].named(region.argument(n)->name));
  Ops waiting;
  for (const auto& op : region.ops) {
    if (op->code == Opcode::Local) { // outside every run, so that later runs see it
      rewriter.rewrite(*op);
    } else if (op->code != Opcode::Yield && !holds(*op, is_collective)) {
      waiting.push_back(op.get());
    } else {
      if (!waiting.empty()) run(rewriter, waiting);
      waiting.clear();
      if (is_collective(*op)) rewriter.rewrite(*op);
      else if (op->code != Opcode::Yield) rewrite_structure(*this, rewriter, *op);
    }
  }
  return rewriter(region.yielded());
}

} // namespace sparsec::passes
