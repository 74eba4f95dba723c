// Lowering puts a barrier on both sides of every guard and parallel region. One stays only if, between it and its
// neighbours, memory is touched on both sides, and not on both by the first thread alone.
#include "passes/openmp/region.h"

namespace sparsec::passes {
namespace {

enum class Touched { Not, ByLeader, ByAny };

bool is_barrier(const Op& op) { return op.code == Opcode::Barrier; }

bool touches_common_memory(const Op& op) {
  using enum Opcode;
  if (op.code != Load && op.code != Store) return op.code == Atomic || op.code == Update || op.code == Call;
  return op.operands[0]->type.space != Space::Private && !op.attributes.has("constant");
}

bool is_for_leader(const Op& op) {
  if (op.code != Opcode::If || !op.operands[0]->is(Opcode::Eq) || op.region(1).ops.size() > 1) return false;
  const Values& sides = op.operands[0]->op->operands;
  return sides[0]->is(Opcode::ThreadId) && is_constant(sides[1], 0);
}

Touched touched_by(const Op& op) {
  if (!holds(op, touches_common_memory)) return Touched::Not;
  return is_for_leader(op) ? Touched::ByLeader : Touched::ByAny;
}

/// From after op `n` to the next barrier.
Touched touched_after(const Region& region, size_t n) {
  Touched touched = Touched::Not;
  for (const auto& op : std::span(region.ops).subspan(n + 1)) {
    if (is_barrier(*op)) return touched;
    if (holds(*op, is_barrier)) return Touched::ByAny;
    touched = std::max(touched, touched_by(*op));
  }
  return region.parent->code == Opcode::Launch ? touched : Touched::ByAny;
}

bool ends_in_barrier(const Region& region) {
  for (auto op = region.ops.rbegin(); op != region.ops.rend(); ++op)
    if (is_barrier(**op) || touched_by(**op) != Touched::Not) return is_barrier(**op);
  return false;
}

/// Takes and gives what has been touched since the last barrier.
Touched sweep(Region& region, Touched before) {
  for (size_t n = 0; n < region.ops.size(); ++n) {
    Op& op = *region.ops[n];
    if (is_barrier(op)) {
      const Touched after = touched_after(region, n);
      if (std::min(before, after) == Touched::Not || std::max(before, after) == Touched::ByLeader)
        region.ops.erase(region.ops.begin() + long(n--));
      else before = Touched::Not;
    } else if (!holds(op, is_barrier)) {
      before = std::max(before, touched_by(op));
    } else if (op.code == Opcode::If) {
      before = std::max(sweep(op.region(0), before), sweep(op.region(1), before));
    } else if (op.code == Opcode::For && ends_in_barrier(op.region())) {
      before = std::max(before, sweep(op.region(), before));
    } else {
      for (const auto& inner : op.regions) sweep(*inner, Touched::ByAny);
      before = Touched::ByAny;
    }
  }
  return before;
}

} // namespace

void remove_idle_barriers(Op& launch) { sweep(launch.region(), Touched::Not); }

} // namespace sparsec::passes
