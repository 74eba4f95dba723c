// Resolves the names in an expression and types it.
#pragma once
#include "frontend/terms.h"

namespace sparsec::frontend {

/// A small value: a nested expression is checked by a changed copy.
class ExpressionChecker {
public:
  ExpressionChecker(Environment& env, const Scope* scope) : env(env), scope(scope) {}

  Environment& env;
  const Scope* scope;
  int visible = INT_MAX;              // how many top-level declarations
  const Semiring* semiring = nullptr; // that `+` and `*` mean
  const Semiring* over = nullptr;     // of the statement
  bool in_region = false;
  bool calls_anything = false;  // in a formula that is not yet used, and so may be for a target region
  std::vector<Symbol*> indices; // that take their range from a dimension that they subscript here
  size_t left_indices = 0;      // how many of those no reduction binds

  const Term* check(const syntax::Expr& expr) const;
  /// A settled i64.
  const Term* integer(const syntax::Expr& expr, std::string_view what) const;
  /// A settled bool that is always present.
  const Term* condition(const syntax::Expr& expr) const;
  Size size(const syntax::Expr& expr) const;
  std::optional<int64_t> constant_integer(const syntax::Expr& expr, std::string_view what) const;

  std::optional<Binding> find(const std::string& name) const;
  /// The symbol of this name; an error, and null, if there is none.
  Symbol* symbol(const syntax::Name& name) const;
  std::vector<std::string> names_in_scope() const;
  const Term* refuse_unknown(const syntax::Name& name) const;

  /// Declares an index in `names`, which must be this checker's scope.
  Symbol* bind(const syntax::Expr& binder, Scope& names);
  /// Whether the index has found a range; an error if not.
  bool require_range(const Symbol& index) const;
  /// Whether the tensor has this many dimensions; an error if not.
  bool require_rank(const Symbol& tensor, size_t subscripts, ir::Location location) const;
  const Term* subscript(const Symbol& tensor, size_t dimension, const syntax::Expr& expr) const;
  /// An element of the tensor, whose rank matches; a scalar needs no subscripts.
  const Term* element(const Symbol& tensor, Terms subscripts, ir::Location location) const;
  /// Whether the tensor's format may be used under the statement's semiring; an error if not.
  bool require_no_padding(const Symbol& tensor, ir::Location location) const;
  /// A call whose result, if there is one, is not needed.
  const Term* call(const syntax::Expr& expr) const;

private:
  ExpressionChecker plain() const;
  Terms check_all(std::span<const syntax::Expr> exprs) const;
  const Term* dispatch(const syntax::Expr& expr) const;
  const Term* check_name(const syntax::Expr& expr) const;
  const Term* check_read(const syntax::Expr& expr) const;
  const Term* check_unary(const syntax::Expr& expr) const;
  const Term* check_binary(const syntax::Expr& expr) const;
  const Term* check_match(const syntax::Expr& expr) const;
  const Term* check_reduce(const syntax::Expr& expr) const;
  const Term* fold(const syntax::Expr& expr, Term term) const;
  const Term* call_builtin(const syntax::Expr& expr, const Operation& operation) const;
  const Term* call_function(const syntax::Expr& expr, const Function& function) const;
  const Term* argument(const syntax::Expr& expr, const Symbol& parameter, const Function& function) const;
  const Term* refuse_call(const syntax::Expr& expr) const;
  const Term* refuse_unbound(const syntax::Name& name, const Size& size) const;
  const Term* refuse_in_region(ir::Location location, std::string_view what) const;
  bool require_arity(const syntax::Expr& call, size_t arity) const;
};

/// The formula's body, with these terms for its parameters.
const Term* expand(Environment& env, const Formula& formula, const Terms& arguments, ir::Location use,
                   bool in_region = false);
/// The size that an index runs up to, unless its range is stated.
const Size& size_of(const Symbol& index);

} // namespace sparsec::frontend
