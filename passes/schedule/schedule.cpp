// Turns each parallel primitive into launches for the target. Leaves no map, segments, scan or sort.
#include "passes/pipeline.h"
#include "passes/schedule/scan.h"
#include "passes/schedule/sort.h"
#include "passes/schedule/strategies.h"

namespace sparsec::passes {
namespace {

bool is_primitive(const Op& op) {
  return op.code == Opcode::Map || op.code == Opcode::Segments || op.code == Opcode::Scan || op.code == Opcode::Sort;
}

void emit_primitive(Rewriter& host, const Op& op, Context& context) {
  const Vals operands = host(op.operands);
  if (op.code == Opcode::Map) emit_map(host, op, context);
  else if (op.code == Opcode::Scan) emit_scan(host.b, context.target, operands[0], operands[1]);
  else if (op.code == Opcode::Sort) emit_sort(host.b, context.target, operands[0], operands[1], operands[2], operands[3]);
  else if (context.target.is_gpu()) emit_gpu_fold(Fold(host, op, context));
  else emit_cpu_fold(Fold(host, op, context));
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
