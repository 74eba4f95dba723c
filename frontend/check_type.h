// Checks scalar types, formats and the types of tensors.
#pragma once
#include "frontend/check_expression.h"

namespace sparsec::frontend {

// Each gives nothing after an error.
std::optional<ir::Scalar> check_scalar(const ExpressionChecker& checker, const syntax::Name& name);
std::optional<FormatChoice> check_format(const ExpressionChecker& checker, const syntax::Format& format);
Symbol* check_declaration(const ExpressionChecker& checker, const syntax::Name& name, const syntax::Type& type,
                          Symbol::Role role);

/// The symbol's type with its aliases and constants resolved, as in `f32[M, 64] csr`.
std::string declaration(const Symbol& symbol);

} // namespace sparsec::frontend
