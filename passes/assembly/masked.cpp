// The strategy for a product of sparse matrices under a sparse mask: joins the schedules to the statement.
#include "passes/assembly/masked.h"

#include "passes/assembly/masked_pairs.h"
#include "passes/loops/statements.h"

namespace sparsec::passes {
namespace {

Folds fold_pairs(Site& site, const MaskedProduct& product, const Context& context) {
  site.diagnostics.remark("plan-loops", product.reduce->location,
                          "this masked product is never formed: each entry of " +
                              quoted_name(Read{*product.pivot}.tensor()) + " intersects a row of " +
                              quoted_name(Read{*product.near}.tensor()) + " with one of " +
                              quoted_name(Read{*product.far}.tensor()));
  return context.target.is_gpu() ? fold_pairs_on_gpu(site, product, context)
                                 : fold_pairs_on_cpu(site, product, context);
}

} // namespace

bool plan_masked_total(Site& site, const Context& context) {
  const std::optional<MaskedProduct> product = find_masked_total(site.dependence);
  if (!product) return false;
  Builder& b = site.b;
  for (Value* destination : site.statement.destinations()) site.open(destination);
  const Folds parts = fold_pairs(site, *product, context);

  const Accumulators accumulators(site, {product->total});
  const Body begin = [&](const Vals& segment) { return Vals{segment[0] * parts.count}; };
  const Body term = [&](const Vals& at) { return joined({b.boolean(true)}, parts.load(at[1])); };
  const Body finish = [&](const Vals& at) {
    Evaluator evaluator(site);
    accumulators.bind_results(evaluator, slice(at, 2));
    store_point(evaluator);
    return Vals{};
  };
  const Val one = b.i64(1);
  b.create(Opcode::Segments, joined({one, parts.count, one}, accumulators.identities), {},
           {{{Scalar::I64}, begin},
            {Types(3, Scalar::I64), term},
            accumulators.combiner(),
            {types_of(joined({one, one}, accumulators.identities)), finish}});
  for (const Val array : parts.arrays) b.free(array);
  return true;
}

Vals fold_masked_products(Site& site, const Context& context) {
  Vals scratch;
  for (const MaskedProduct& product : find_masked_products(site.dependence)) {
    const Folds folds = fold_pairs(site, product, context);
    site.folded_ahead[product.reduce] = [&site, product, folds](Evaluator& at) {
      const Span entry = at.locate(Read{*product.pivot});
      Accumulators(site, {product.reduce}).bind_results(at, folds.load(entry.first, entry.any));
    };
    scratch = joined(scratch, folds.arrays);
  }
  return scratch;
}

} // namespace sparsec::passes
