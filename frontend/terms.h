// Makes terms by the language's typing rules. An invalid operand gives an invalid term, and no further error.
#pragma once
#include "frontend/environment.h"

namespace sparsec::frontend {

class TermMaker {
public:
  /// `at` is where the terms stand, and where errors about them point.
  TermMaker(Environment& env, ir::Location at) : env(env), at(at) {}

  const Term* literal(syntax::Literal value, std::string text) const;
  const Term* integer(int64_t value) const;
  const Term* boolean(bool value) const;
  const Term* none() const { return literal({}, "none"); }
  const Term* variable(const Symbol& symbol) const;
  /// The use, here, of a constant that was declared elsewhere.
  const Term* use_of(const Term* constant) const;

  /// `source` is the expression to quote if this is a quotient of integers.
  const Term* apply(const Operation& operation, Terms operands, const syntax::Expr* source = nullptr) const;
  /// An operator; `+` and `*` are the semiring's, if there is one.
  const Term* combine(std::string_view spelling, const Term* a, const Term* b, const Semiring* semiring) const;
  const Term* cast(const Term* value, ir::Scalar to) const;

  /// An always present bool: whether the value is present and not zero.
  const Term* truth(const Term* value) const;
  const Term* presence(const Term* value) const;
  const Term* mask(const Term* value) const;
  const Term* given(const Term* value) const;
  /// `condition` is an always present bool.
  const Term* choice(const Term* condition, const Term* yes, const Term* no) const;
  /// The value beside the first condition that holds, or absent.
  const Term* first_of(const Terms& conditions, const Terms& values) const;
  const Term* coalesce(const Term* a, const Term* b) const;

  /// `fold` has the indices, the operand, and what folds them.
  const Term* reduce(Term fold) const;
  /// One step of the fold, in this type.
  Combiner combiner(const Term& fold, ValueType type) const;

private:
  std::optional<ValueType> common(const Terms& terms, ValueType start) const;
  const Term* predicate(Term::Kind kind, const Term* value) const;

  Environment& env;
  ir::Location at;
};

/// The type that an operation's operands meet in; `operands` were accepted by `apply`.
ValueType operand_type(const Operation& operation, const Terms& operands);
bool accepts(const Operation& operation, NumberKind kind);

} // namespace sparsec::frontend
