// The warning for a statement whose work grows with a sparse tensor's shape and not with its entries.
#include "passes/loops/statements.h"
#include "passes/tensor/support.h"

namespace sparsec::passes {
namespace {

/// The indices that run over their whole range, in these loops and in the reductions within them.
void find_swept(Site& site, const Op& op, const Op* generator, Values& swept) {
  for (const Op* reduce : Loop{op}.reductions()) {
    if (reduce != generator) unite(swept, plan_reduction(site.dependence, *reduce).swept());
    find_swept(site, *reduce, nullptr, swept);
  }
}

} // namespace

void warn_of_sweeps(Site& site) {
  const Loop& statement = site.statement;
  const Value* destination = statement.destinations()[0];
  if (statement.op.attributes.has("keeps_pattern")) return;
  const bool is_dense = statement.op.code == Opcode::Assign && destination->type.format->is_dense();
  const Op* generator = generating_reduction(site.dependence);
  Values swept = is_dense ? statement.indices() : plan_candidates(site.dependence, generator).swept();
  find_swept(site, statement.op, generator, swept);

  std::vector<std::pair<const Value*, ValueSpan>> accesses;
  for (const Op* read : reads_in(statement.op)) accesses.emplace_back(read->operands[0], Read{*read}.subscripts());
  accesses.emplace_back(destination, statement.subscripts());
  for (const auto& [tensor, subscripts] : accesses) {
    Values indices;
    for (Value* subscript : subscripts)
      if (subscript->region) unite(indices, {&subscript, 1});
    if (tensor->type.format->is_dense() || indices.size() < std::max<size_t>(subscripts.size(), 2) ||
        !includes(swept, indices))
      continue;
    // A dense tensor of that shape costs as much already.
    auto is_as_large = [&](const auto& other) {
      return other.first->type.format->is_dense() && includes(other.second, indices);
    };
    if (std::ranges::any_of(accesses, is_as_large)) continue;
    site.diagnostics
        .warning(statement.op.location, "this statement visits every point of the shape of " + quoted_name(tensor) +
                                            ", because its value can be present where no sparse operand has an entry")
        .fix("confine the value with 'where' and a sparse operand");
    return;
  }
}

} // namespace sparsec::passes
