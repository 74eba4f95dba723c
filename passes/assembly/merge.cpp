// Chooses the operands to merge. Any other read of the statement searches for its entry.
#include "passes/assembly/merge.h"

#include "ir/text.h"
#include "passes/assembly/merge_sequence.h"

namespace sparsec::passes {
namespace {

bool merge_operands(Site& site, const PointOperands& operands, const Context& context) {
  const Target& target = context.target;
  if (!operands.confine_statement() || (target.is_gpu() && !fits_gpu_merge(operands.size(), target))) return false;
  std::vector<std::string> names;
  for (size_t k = 0; k < operands.size(); ++k) names.push_back(quoted_name(operands[k].tensor));
  site.diagnostics.remark("plan-loops", site.statement.op.location,
                          concat(quoted_name(site.statement.destinations()[0]),
                                 " is assembled by merging the entries of ", join(names, ", ")));
  Merge merge(site, operands);
  if (target.is_gpu()) emit_gpu_merge(merge, target);
  else emit_cpu_merge(merge);
  merge.finish();
  return true;
}

} // namespace

bool plan_merge(Site& site, const Context& context) {
  const Values indices = level_indices(site.statement);
  if (indices.empty()) return false;
  const Format& format = *site.statement.destinations()[0]->type.format;
  // Without dense rows, a key holds both coordinates.
  if (format.rank == 2 && !has_dense_rows(format) && format.index != Scalar::I32) return false;
  if (merge_operands(site, {site, [&](const Values& order) { return order == indices; }}, context)) return true;
  // An operand in the other order has to be sorted, so it joins only if the rest do not reach every entry.
  return has_dense_rows(format) && merge_operands(site, {site, [](const Values&) { return true; }}, context);
}

} // namespace sparsec::passes
