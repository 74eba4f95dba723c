// Turns bufferized statements into parallel primitives, and declarations into checks and storage.
// Leaves nothing of the tensor stage.
#include <utility>

#include "ir/text.h"
#include "passes/assembly/masked.h"
#include "passes/assembly/merge.h"
#include "passes/assembly/product.h"
#include "passes/assembly/transpose.h"
#include "passes/loops/statements.h"
#include "passes/pipeline.h"

namespace sparsec::passes {
namespace {

class Planner {
public:
  explicit Planner(const Context& context) : context(context), diagnostics(context.diagnostics) {}

  bool rewrite(Rewriter& host, const Op& op) {
    using enum Opcode;
    switch (op.code) {
    case Input: check_input(host, op); break;
    case Output: declare(host, op, host(op.operands[0])); break;
    case Blank: declare(host, op, host.b.create_one(Temporary, {}, op.result()->type).named(op.result()->name)); break;
    case Item: {
      const Storage scalar(host(op.operands[0]), {});
      host.bind(op.result(), host.b.fetch(scalar.values, host.b.i64(0)));
      return true;
    }
    case Assign:
    case Scatter:
    case Define: plan(host, op); return true;
    default: return false;
    }
    // No result is touched until every parameter has been checked.
    if (!declares_more_parameters(op))
      for (const Op* declaration : std::exchange(to_clear, {})) clear(host, *declaration);
    return true;
  }

private:
  static bool declares_more_parameters(const Op& op) {
    auto later = std::ranges::find(op.parent->ops, &op, &std::unique_ptr<Op>::get);
    for (++later; later != op.parent->ops.end(); ++later) {
      if ((*later)->code == Opcode::Input || (*later)->code == Opcode::Output) return true;
      if (!(*later)->has(Pure) && (*later)->code != Opcode::Size) break;
    }
    return false;
  }

  static Vals sizes_of(Rewriter& host, const Op& declaration) {
    return host(ValueSpan(declaration.operands).last(declaration.result()->type.format->rank));
  }

  static void check_input(Rewriter& host, const Op& op) {
    Builder& b = host.b;
    const Val handle = host(op.operands[0]);
    const Vals sizes = sizes_of(host, op);
    const std::string name = quoted_name(op.result());
    for (size_t d = 0; d < sizes.size(); ++d) {
      const Value* wanted = sizes[d].value;
      if (wanted->is(Opcode::Size) && wanted->op->operands[0] == handle.value &&
          wanted->op->attributes.integer("dimension") == int64_t(d))
        continue;
      const Val actual = b.create_one(Opcode::Size, {handle}, Scalar::I64, {{"dimension", int64_t(d)}});
      const std::string symbol = wanted->is(Opcode::Size) && !wanted->name.empty() ? wanted->name + " = " : "";
      b.if_(actual != sizes[d], [&] {
        b.fail(concat(name, " has size {} in dimension ", d + 1, ", where the kernel needs ", symbol, "{}"),
               {actual, sizes[d]});
      });
    }
    if (!handle.type().format->is_dense()) check_format(Storage(handle, sizes), name);
    host.bind(op.result(), handle);
  }

  void declare(Rewriter& host, const Op& op, Val handle) {
    Builder& b = host.b;
    const Format& format = *handle.type().format;
    const Vals sizes = sizes_of(host, op);
    const std::string name = quoted_name(op.result());
    for (const Level& level : format.levels) {
      const Val size = sizes[level.dimension];
      const std::string subject = concat(name, " would have size {} in dimension ", level.dimension + 1);
      if (!size.value->is(Opcode::Size)) b.if_(size < 0, [&] { b.fail(subject, {size}); });
      if (level.split == Split::Quotient)
        b.if_(size % level.block != 0,
              [&] { b.fail(concat(subject, ", which is not a multiple of its block of ", level.block), {size}); });
      if (format.index == Scalar::I32 && !format.is_dense())
        b.if_(size > INT32_MAX, [&] { b.fail(subject + "; add 'index i64' to its format", {size}); });
    }
    host.bind(op.result(), handle);
    if (format.is_dense()) b.create(Opcode::Shape, joined({handle}, sizes), Types{});
    if (!op.attributes.has("uninitialized")) to_clear.push_back(&op);
  }

  static void clear(Rewriter& host, const Op& declaration) {
    const Val handle = host(declaration.result());
    const Vals sizes = sizes_of(host, declaration);
    if (handle.type().format->is_dense()) host.b.clear(Storage(handle, sizes).values, product(host.b, sizes));
    else host.b.create(Opcode::Shape, joined({handle}, sizes), Types{});
  }

  void plan(Rewriter& host, const Op& op) {
    if (!op.results.empty()) {
      diagnostics.error(op.location, "plan-loops needs the passes fuse and bufferize before it");
      host.copy(op);
      return;
    }
    Site site(host, op, diagnostics, patterns);
    warn_of_sweeps(site);
    if (plan_masked_total(site, context)) return;
    const Vals masked_folds = fold_masked_products(site, context);
    if (op.code == Opcode::Scatter || !plan_assignment(site)) plan_assembly(site);
    for (const Val array : masked_folds) host.b.free(array);
  }

  /// False if only the general assembly fits.
  bool plan_assignment(Site& site) const {
    if (!site.statement.destinations()[0]->type.format->is_dense())
      return plan_shared_pattern(site) || plan_transpose(site, context) || plan_merge(site, context) ||
             plan_product(site, context);
    plan_dense_result(site);
    return true;
  }

  const Context& context;
  Diagnostics& diagnostics;
  PatternOrigins patterns;
  std::vector<const Op*> to_clear;
};

} // namespace

void plan_loops(Module& module, Context& context) {
  Planner planner(context);
  rewrite(module, [&](Rewriter& host, const Op& op) { return planner.rewrite(host, op); });
}

} // namespace sparsec::passes
