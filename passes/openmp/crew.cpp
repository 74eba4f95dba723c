// Broadcasts, reductions and parallel regions. Every barrier is one of the whole crew: where a `parallel` uses fewer
// threads, the idle ones follow the leader through the branches and loops that hold its barriers.
#include "passes/openmp/crew.h"

namespace sparsec::passes {

bool needs_whole_crew(const Op& op) { return op.code == Opcode::TeamBarrier || op.code == Opcode::Combine; }

void run_where(Rewriter& rewriter, const Ops& run, Val active) {
  Builder& b = rewriter.b;
  if (std::ranges::all_of(run, [](const Op* op) { return op->has(Pure); })) {
    for (const Op* op : run) rewriter.rewrite(*op);
    return;
  }
  enclose_run(rewriter, run, [&](const std::function<Vals()>& body, const Types& types) {
    return b.choose(active, body, [&] {
      Vals zeros;
      for (const Type& type : types) zeros.push_back(b.zero(type));
      return zeros;
    });
  });
}

Vals Crew::broadcast(const std::function<Vals()>& body, const Types& types) const {
  Vals slots, results;
  for (const Type& type : types) slots.push_back(b.local(type.scalar, 1, Space::Shared).named("broadcast"));
  b.if_(leads(), [&] {
    const Vals values = body();
    for (size_t n = 0; n < slots.size(); ++n) b.store(slots[n], b.i32(0), values[n]);
  });
  barrier();
  for (const Val slot : slots) results.push_back(b.load(slot, b.i32(0)));
  return results;
}

void Crew::reduce(Rewriter& rewriter, const Op& combine, Val value) const {
  if (size == 1) return fold_into(rewriter, combine, value);
  auto fold = [&](Val x, Val y) { return rewriter.inline_region(combine.region(), {x, y})[0]; };
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    value = fold(value, b.shuffle_xor(value, b.i32(distance)));
  const int warps = size / warp_size;
  Val partials;
  if (warps > 1) {
    partials = b.local(value.scalar(), warps, Space::Shared).named("partials");
    const Val warp = quotient(b.thread_id(), warp_size);
    b.store(partials, warp, value, {.mask = remainder(b.thread_id(), warp_size) == 0});
  }
  barrier();
  b.if_(leads(), [&] {
    for (int warp = 1; warp < warps; ++warp) value = fold(value, b.load(partials, b.i32(warp)));
    fold_into(rewriter, combine, value);
  });
  barrier();
}

void Crew::run_parallel(Rewriter& outer, const Op& parallel, const Rewriter::Hook& lower) const {
  const Val count = outer(parallel.operands[0]);
  const Val active = count.is(size) ? b.boolean(true) : b.thread_id() < count.to(Scalar::I32);
  Rewriter rewriter = outer.nested([&](Rewriter& inner, const Op& op) {
    if (op.code == Opcode::TeamBarrier) barrier();
    else if (op.code == Opcode::Combine)
      reduce(inner, op, b.select(active, inner(op.operands[1]), inner(op.operands[2])));
    else return lower(inner, op);
    return true;
  });
  if (active.is(1)) {
    rewriter.inline_region(parallel.region(), {});
    return;
  }
  auto agree = [&](Rewriter& inner, Value* control) {
    if (control->constant || !parallel.region().encloses(control->home())) return inner(control);
    const Val agreed = broadcast([&] { return Vals{inner(control)}; }, {control->type})[0];
    barrier();
    return agreed;
  };
  const Skeleton skeleton{needs_whole_crew, [&](Rewriter& inner, const Ops& run) { run_where(inner, run, active); },
                          agree};
  skeleton.rewrite(rewriter, parallel.region());
}

} // namespace sparsec::passes
