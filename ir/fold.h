// Arithmetic on constants, and the identities that the builder applies.
#pragma once
#include "ir/builder.h"

namespace sparsec::ir {

/// The constant as this type holds it: integers wrapped, floats rounded, the unused field zero.
Constant normalized(Scalar scalar, Constant value);

/// A constant or a simpler value that equals this pure op, if there is one.
Val fold(Builder& b, Opcode code, const Vals& operands, const Type& result, const Attributes& attributes);

/// The identity of the fold whose `combine` region is one built-in operator on its two arguments; else nothing.
Val identity_of(Builder& b, const Region& combine);

} // namespace sparsec::ir
