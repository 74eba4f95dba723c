// The strategy for a product of sparse matrices under a sparse mask, which never forms the product.
#pragma once
#include "passes/loops/evaluator.h"
#include "passes/pass.h"

namespace sparsec::passes {

/// Plans a statement that folds a whole masked product into one value. False if it is not one.
bool plan_masked_total(Site& site, const Context& context);

/// Folds each masked product of the statement at the entries of its mask, where the statement's own loops then find
/// it. Gives the arrays to free after those.
Vals fold_masked_products(Site& site, const Context& context);

} // namespace sparsec::passes
