// Chooses the mode of each classified region. Unless it stays `generic`, all threads run its sequential code, and each
// stretch of that from a first side effect to a last becomes one `omp.guard`, whose results are what later code needs.
#include "ir/text.h"
#include "passes/openmp/region.h"
#include "passes/pipeline.h"

namespace sparsec::passes {
namespace {

/// The first call in sequential code of an `extern fn` that has made no promise.
const Op* obstacle(const Op& target) {
  for (const Op* op : outermost(target, [](const Op& op) { return is_parallel(op) || op.code == Opcode::Call; }))
    if (op->code == Opcode::Call && !op->attributes.has("spmd_amenable")) return op;
  return nullptr;
}

bool reads_changing_memory(const Op& op) { return op.code == Opcode::Load && !op.attributes.has("constant"); }

class Promoter {
public:
  explicit Promoter(const Op& target) : target(target), shared(shared_variables(target)) {}

  int guards = 0;
  size_t broadcasts = 0;

  Vals guarded_body(Rewriter& rewriter) {
    const Skeleton skeleton{is_parallel, [this](Rewriter& inner, const Ops& run) { place(inner, run); },
                            [](Rewriter& inner, Value* control) { return inner(control); }};
    return skeleton.rewrite(rewriter, target.region());
  }

private:
  /// A variable that no `parallel` uses stays in the registers of the one thread, so only that thread can read it.
  bool is_for_one_thread(const Op& op) const {
    using enum Opcode;
    if (op.code == Load) return op.operands[0]->is(Local) && !contains(shared, op.operands[0]);
    return op.code == Store || op.code == Update || op.code == Atomic || op.code == Call || op.code == Combine;
  }

  void place(Rewriter& rewriter, const Ops& run) {
    auto has_effect = [&](const Op* op) {
      return holds(*op, [&](const Op& inner) { return is_for_one_thread(inner); });
    };
    // Beside a guard, a read by every thread would need a barrier of its own.
    const bool is_guarded = std::ranges::any_of(run, has_effect);
    auto needs_guard = [&](const Op* op) {
      return is_guarded && (has_effect(op) || holds(*op, reads_changing_memory));
    };
    const auto first = std::ranges::find_if(run, needs_guard);
    const auto last = std::find_if(run.rbegin(), std::make_reverse_iterator(first), needs_guard).base();
    for (const Op* op : std::span(run.begin(), first)) rewriter.rewrite(*op);
    if (first != last)
      enclose_run(rewriter, {first, last}, [&](const std::function<Vals()>& body, const Types& types) {
        ++guards;
        broadcasts += types.size();
        return rewriter.b.create(Opcode::Guard, {}, {}, {{{}, [&](const Vals&) { return body(); }}},
                                 [&](const Op&) { return types; });
      });
    for (const Op* op : std::span(last, run.end())) rewriter.rewrite(*op);
  }

  const Op& target;
  Values shared;
};

/// Gives false if the region stays generic, and says why.
bool may_promote(const Op& target, Context& context) {
  if (!context.options.spmdize) {
    context.diagnostics.remark("spmdize", target.location,
                               "this region stays generic; drop --no-spmdize to promote it");
    return false;
  }
  const Op* call = obstacle(target);
  if (call)
    context.diagnostics.remark("spmdize", call->location,
                               concat("the region at line ", target.location.line, " stays generic, because its ",
                                      "sequential code calls '", call->attributes.text("callee"),
                                      "'; declare that with 'assume(spmd_amenable)', or call it inside a 'parallel'"));
  return !call;
}

void choose_mode(Rewriter& rewriter, const Op& target, Context& context) {
  const bool is_spmd = target.attributes.text("classified") == "spmd",
             promoted = !is_spmd && may_promote(target, context);
  const bool is_one_thread = !holds(target, is_parallel);
  Attributes attributes = target.attributes;
  attributes.set("mode", is_spmd ? "spmd" : promoted ? "generic-spmd" : "generic");
  Promoter promoter(target);
  RegionSpec body = rewriter.region_like(target.region());
  if ((is_spmd || promoted) && !is_one_thread) body.body = [&](const Vals&) { return promoter.guarded_body(rewriter); };
  rewriter.b.create(target.code, rewriter(target.operands), attributes, {body});
  if (!promoted) return;
  auto count = [](size_t n, const char* noun) { return concat(n, " ", noun, n == 1 ? "" : "s"); };
  context.diagnostics.remark("spmdize", target.location,
                             is_one_thread ? "promoted to generic-spmd; with no 'parallel', each team is one thread"
                                           : concat("promoted to generic-spmd, with ", count(promoter.guards, "guard"),
                                                    " and ", count(promoter.broadcasts, "broadcast value")));
}

} // namespace

void spmdize(Module& module, Context& context) {
  if (!has_target_region(module)) return;
  rewrite(module, [&](Rewriter& rewriter, const Op& op) {
    const bool is_next = op.code == Opcode::Offload && op.results.empty() && op.attributes.has("classified") &&
                         !op.attributes.has("mode");
    if (is_next) choose_mode(rewriter, op, context);
    return is_next;
  });
}

} // namespace sparsec::passes
