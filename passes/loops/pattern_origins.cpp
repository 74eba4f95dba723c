// Remembers which tensors were given the pattern of another.
#include "passes/loops/pattern_origins.h"

namespace sparsec::passes {
namespace {

bool may_change_pattern(const Op& op, const Value* tensor) {
  bool changes = op.has(Writes) && op.code != Opcode::Release && !op.attributes.has("keeps_pattern") &&
                 contains(op.operands, tensor);
  for (const auto& region : op.regions)
    for (const auto& inner : region->ops) changes = changes || may_change_pattern(*inner, tensor);
  return changes;
}

} // namespace

void PatternOrigins::note(const Op& statement, const Value* source) {
  const Value* destination = Loop{statement}.destinations()[0];
  const auto& ops = statement.parent->ops;
  const auto next = std::ranges::find(ops, &statement, &std::unique_ptr<Op>::get) + 1;
  auto breaks_link = [&](const auto& op) {
    return may_change_pattern(*op, destination) || may_change_pattern(*op, source);
  };
  if (source != destination && std::none_of(next, ops.end(), breaks_link))
    links[destination] = {statement.parent, source};
}

const Value* PatternOrigins::origin_of(const Op& statement, const Value* tensor) const {
  const auto link = links.find(tensor);
  if (link == links.end() || !link->second.scope->encloses(statement.parent)) return tensor;
  return origin_of(statement, link->second.source);
}

} // namespace sparsec::passes
