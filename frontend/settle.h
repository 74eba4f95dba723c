// Gives literals their types. A settled term has a scalar type, and so have its operands, with conversions between.
#pragma once
#include "frontend/environment.h"

namespace sparsec::frontend {

/// The term in its own type; if that is loose, in the one that it takes when stored to `context`.
const Term* settle(Environment& env, const Term* term, std::optional<ir::Scalar> context = {});
/// The term converted to the type that `to` computes in.
const Term* settle_to(Environment& env, const Term* term, ir::Scalar to);
/// A value that is stored to an element of this type, which may not be of a lower kind.
const Term* settle_stored(Environment& env, const Term* value, ir::Scalar element);
/// One step of the fold `fold` over values of this type.
Combiner settle_combiner(Environment& env, const Term& fold, ir::Scalar type);

} // namespace sparsec::frontend
