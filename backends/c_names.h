// What a func looks like from C: which names it may have, and the types of its scalars.
#pragma once
#include "ir/ir.h"

namespace sparsec::backends {

bool is_c_identifier(std::string_view name);
/// Whether C or C++ source cannot use the name for something of its own.
bool is_reserved_in_c(std::string_view name);

/// Fails unless a C program can declare, link and call a function of this func's name and parameters.
void check_c_function(const ir::Op& func);

/// The type that a scalar input is passed as.
constexpr ir::Scalar c_scalar(ir::Scalar scalar) {
  return scalar == ir::Scalar::F16 || scalar == ir::Scalar::BF16 ? ir::Scalar::F32 : scalar;
}

} // namespace sparsec::backends
