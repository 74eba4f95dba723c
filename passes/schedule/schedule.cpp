// Turns each parallel primitive into launches for the target. Leaves no map, segments, scan or sort.
#include "ir/text.h"
#include "passes/pipeline.h"
#include "passes/schedule/scan.h"
#include "passes/schedule/sort.h"
#include "passes/schedule/strategies.h"

namespace sparsec::passes {
namespace {

bool is_primitive(const Op& op) {
  return op.code == Opcode::Map || op.code == Opcode::Segments || op.code == Opcode::Scan || op.code == Opcode::Sort;
}

void emit_fold(const Fold& fold, Diagnostics& diagnostics) {
  if (!fold.target.is_gpu()) return emit_cpu_fold(fold);
  const bool has_lanes = !fold.width.is(1) || fold.anatomy.lane_fold;
  const int vector = fold.anatomy.vector_lanes(fold.target.vector_bytes);
  std::string how = fits_tiles(fold)
                        ? "rows are folded in tiles of equal work, or by groups of threads if they are even"
                        : "teams of threads walk the rows, and share the long ones";
  if (has_lanes && vector > 1 && !fold.anatomy.has_scattered_lanes)
    how += concat("; they load ", vector, " elements at once where that divides the width");
  else if (has_lanes)
    how += "; loads are not all vectors, which need real operands that are contiguous along the width";
  diagnostics.remark("schedule", fold.op.location, how);
  emit_gpu_fold(fold);
}

void emit_primitive(Rewriter& host, const Op& op, Context& context) {
  const Vals operands = host(op.operands);
  if (op.code == Opcode::Map) emit_map(host, op, context);
  else if (op.code == Opcode::Scan) emit_scan(host.b, context.target, operands[0], operands[1]);
  else if (op.code == Opcode::Sort)
    emit_sort(host.b, context.target, operands[0], operands[1], operands[2], operands[3]);
  else emit_fold(Fold(host, op, context), context.diagnostics);
}

} // namespace

void schedule(Module& module, Context& context) {
  module.target = context.target.name;
  // Strategies inspect their rows with maps, which the next round schedules.
  for (;;) {
    bool found = false;
    walk(*module.body, [&](const Op& op) { found |= is_primitive(op); });
    if (!found) return;
    rewrite(module, [&](Rewriter& host, const Op& op) {
      if (is_primitive(op)) emit_primitive(host, op, context);
      return is_primitive(op);
    });
  }
}

} // namespace sparsec::passes
