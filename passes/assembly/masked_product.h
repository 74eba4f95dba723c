// Recognizes a reduction over two sparse matrices under a sparse mask. Pure analysis: nothing here emits IR.
#pragma once
#include "passes/tensor/statement.h"

namespace sparsec::passes {

/// Three reads whose subscripts pair up three indices. Each entry (x, y) of the `pivot` intersects row x of `near` with
/// row y of `far`, and each z that they share is a term.
struct MaskedProduct {
  const Op* reduce; // that has the terms
  const Op* total;  // that folds all the terms into one value; null if each entry of the pivot keeps its own
  const Op *pivot, *near, *far;
  Value *x, *y, *z;
  Values gates;  // conditions on x and y without which an entry's terms do not count
  Values limits; // comparisons of z with something else, without which a term does not count
};

/// The statement's only reduction, if it folds the terms of a masked product in any order.
std::optional<MaskedProduct> find_masked_total(Dependence& dependence);

/// The reductions that matter only at the entries of a mask, which is their pivot.
std::vector<MaskedProduct> find_masked_products(Dependence& dependence);

/// The dimension where the read has this subscript.
int dimension_of(const Op& read, const Value* index);

} // namespace sparsec::passes
