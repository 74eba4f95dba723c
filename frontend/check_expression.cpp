// Checks names, reads, operators and `match`.
#include "frontend/check_expression.h"

#include <algorithm>

#include "frontend/emit_expression.h"
#include "frontend/limits.h"
#include "frontend/settle.h"
#include "frontend/suggest.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Scalar;
using syntax::Expr;

bool is_zero(Environment& env, const Semiring& semiring, ir::Location use) {
  const Term* truth = settle(env, TermMaker(env, use).truth(expand(env, *semiring.zero, {}, use)));
  return !truth->is_valid() || evaluate(*truth) == 0;
}

/// Whether the subscript is an index that never leaves the dimension.
bool stays_in_range(const Term* subscript) { return subscript->symbol && subscript->symbol->tensor; }

} // namespace

const Size& size_of(const Symbol& index) { return index.tensor->sizes[index.dimension]; }

ExpressionChecker ExpressionChecker::plain() const {
  ExpressionChecker copy = *this;
  copy.semiring = nullptr;
  return copy;
}

std::optional<Binding> ExpressionChecker::find(const std::string& name) const {
  for (const Scope* names = scope; names; names = names->outer)
    if (auto found = names->names.find(name); found != names->names.end()) return found->second;
  if (const auto* constant = env.constants.find(name, visible)) return Binding{.term = constant->value};
  return std::nullopt;
}

std::vector<std::string> ExpressionChecker::names_in_scope() const {
  std::vector<std::string> all;
  for (const Scope* names = scope; names; names = names->outer)
    for (const auto& [name, binding] : names->names) all.push_back(name);
  return env.constants.names(std::move(all));
}

const Term* ExpressionChecker::refuse_unknown(const syntax::Name& name) const {
  if (!env.reported_names.insert(name.text).second) return env.invalid;
  if (env.callables.find(name.text, visible))
    return env.refuse(name.location, concat("'", name.text, "' is a function"), concat("write '", name.text, "(...)'"));
  return env.refuse(name.location, concat("unknown name '", name.text, "'"), suggest(name.text, names_in_scope()));
}

const Term* ExpressionChecker::refuse_unbound(const syntax::Name& name, const Size& size) const {
  if (in_region || !nearest(name.text, names_in_scope()).empty()) return refuse_unknown(name);
  if (!env.reported_names.insert(name.text).second) return env.invalid;
  ir::Diagnostic& error = env.error(name.location, concat("index '", name.text, "' is not bound"));
  error.fix(concat("put it on the left, or fold over it with 'sum[", name.text, "](...)'"));
  for (const Symbol* index : std::span(indices).subspan(left_indices))
    if (index->tensor && size_of(*index).spelling == size.spelling) {
      error.fix(concat("write '", index->name, "'")).note(index->location, concat("this binds '", index->name, "'"));
      break;
    }
  return env.invalid;
}

const Term* ExpressionChecker::refuse_in_region(ir::Location location, std::string_view what) const {
  return env.refuse(location,
                    concat(what, " cannot be used in a target region, where every value is a present scalar"));
}

Symbol* ExpressionChecker::symbol(const syntax::Name& name) const {
  std::optional<Binding> binding = find(name.text);
  if (!binding) refuse_unknown(name);
  else if (!binding->symbol && binding->term->is_valid())
    env.error(name.location, concat("'", name.text, "' is ", binding->term->constant ? "a constant" : "a value",
                                    ", not a tensor or a variable"));
  return binding ? binding->symbol : nullptr;
}

const Term* ExpressionChecker::check(const Expr& expr) const {
  if (env.expression_depth > limits::expression_depth)
    return env.refuse(expr.location,
                      concat("this expression is more than ", limits::expression_depth, " operators deep"));
  ++env.expression_depth;
  const Term* term = dispatch(expr);
  --env.expression_depth;
  return term;
}

const Term* ExpressionChecker::dispatch(const Expr& expr) const {
  TermMaker make(env, expr.location);
  switch (expr.kind) {
  case Expr::Kind::Literal:
    if (in_region && expr.literal.kind == syntax::Literal::Kind::None) return refuse_in_region(expr.location, "'none'");
    return make.literal(expr.literal, expr.name.text);
  case Expr::Kind::Name: return check_name(expr);
  case Expr::Kind::Read: return check_read(expr);
  case Expr::Kind::Call: {
    const Term* term = call(expr);
    if (!term->function || term->function->result || term->named) return term;
    return env.refuse(expr.location, concat("'", expr.name.text, "' returns no value"));
  }
  case Expr::Kind::Reduce: return in_region ? refuse_in_region(expr.location, "a reduction") : check_reduce(expr);
  case Expr::Kind::Unary: return check_unary(expr);
  case Expr::Kind::Binary: return check_binary(expr);
  case Expr::Kind::If: {
    const Term* test = make.truth(plain().check(expr.operands[0]));
    Terms branches = check_all(std::span(expr.operands).subspan(1));
    return make.choice(test, branches[0], branches[1]);
  }
  case Expr::Kind::Match: return in_region ? refuse_in_region(expr.name.location, "'match'") : check_match(expr);
  case Expr::Kind::Range:
    return env.refuse(expr.location, "a range belongs on the left of a tensor statement or in a reduction");
  default: return env.refuse(expr.location, "':' belongs in 'for (j, a) in A[i, :]'", "write an index");
  }
}

Terms ExpressionChecker::check_all(std::span<const Expr> exprs) const {
  Terms terms;
  for (const Expr& expr : exprs) terms.push_back(check(expr));
  return terms;
}

const Term* ExpressionChecker::integer(const Expr& expr, std::string_view what) const {
  const Term* term = plain().check(expr);
  if (term->is_valid() && kind_of(term->type) > NumberKind::Integer)
    return env.refuse(expr.location, concat(what, " must be an integer, not ", spelling(term->type)),
                      concat("write 'i64(", spell(expr), ")'"));
  return settle_to(env, term, Scalar::I64);
}

const Term* ExpressionChecker::condition(const Expr& expr) const {
  return settle(env, TermMaker(env, expr.location).truth(plain().check(expr)));
}

Size ExpressionChecker::size(const Expr& expr) const {
  Size size{integer(expr, "a size"), spell(expr)};
  if (size.value->constant) size.known = evaluate(*size.value);
  if (size.known) size.spelling = concat(*size.known);
  return size;
}

std::optional<int64_t> ExpressionChecker::constant_integer(const Expr& expr, std::string_view what) const {
  const Term* term = integer(expr, what);
  if (!term->is_valid()) return std::nullopt;
  std::optional<int64_t> value = term->constant ? evaluate(*term) : std::nullopt;
  if (!value) env.error(expr.location, concat(what, " must be a constant"));
  return value;
}

const Term* ExpressionChecker::check_name(const Expr& expr) const {
  std::optional<Binding> binding = find(expr.name.text);
  if (!binding) return refuse_unknown(expr.name);
  if (Symbol* symbol = binding->symbol) {
    symbol->used = true;
    return require_rank(*symbol, 0, expr.location) ? element(*symbol, {}, expr.location) : env.invalid;
  }
  const Term* term = binding->term;
  if (in_region && term->named && !term->constant)
    return refuse_in_region(expr.location, concat("'", expr.name.text, "', which needs presence or a reduction,"));
  return term->named ? TermMaker(env, expr.location).use_of(term) : term;
}

bool ExpressionChecker::require_rank(const Symbol& tensor, size_t subscripts, ir::Location location) const {
  size_t rank = tensor.sizes.size();
  if (rank == subscripts) return true;
  std::string takes = rank == 0
                          ? "is a scalar and takes no subscripts"
                          : concat("takes ", rank, rank == 1 ? " subscript, not " : " subscripts, not ", subscripts);
  env.error(location, concat("'", tensor.name, "' ", takes)).note(tensor.location, "it is declared here");
  return false;
}

const Term* ExpressionChecker::subscript(const Symbol& tensor, size_t dimension, const Expr& expr) const {
  if (expr.kind != Expr::Kind::Name) return integer(expr, "a subscript");
  const Size& size = tensor.sizes[dimension];
  std::optional<Binding> binding = find(expr.name.text);
  if (!binding) return refuse_unbound(expr.name, size);
  Symbol* index = binding->symbol;
  if (!std::ranges::count(indices, index) || index->low) return integer(expr, "a subscript");
  if (!index->tensor) {
    index->tensor = &tensor;
    index->dimension = dimension;
  } else if (const Size& first = size_of(*index); first.spelling != size.spelling) {
    env.error(expr.location,
              concat("index '", index->name, "' runs over ", first.spelling, " in '", index->tensor->name,
                     "', but this dimension of '", tensor.name, "' is ", size.spelling))
        .fix(concat("give both one size, or state a range: '", index->name, " in 0..", first.spelling, "'"))
        .note(tensor.location, concat("'", tensor.name, "' is declared here"));
    return env.invalid;
  }
  return integer(expr, "a subscript");
}

bool ExpressionChecker::require_no_padding(const Symbol& tensor, ir::Location location) const {
  if (!over || !tensor.is_sparse() || !tensor.format.pads() || is_zero(env, *over, location)) return true;
  env.error(location, concat("'", tensor.name, "' is padded with zeros, but the zero of '", over->name, "' is not 0"))
      .fix(concat("store it in a format that does not pad, unlike ", spelling(tensor.format)));
  return false;
}

const Term* ExpressionChecker::element(const Symbol& tensor, Terms subscripts, ir::Location location) const {
  if (subscripts.empty()) return TermMaker(env, location).variable(tensor);
  if (!require_no_padding(tensor, location)) return env.invalid;
  bool is_full = !tensor.is_sparse() && tensor.role != Symbol::Role::Definition;
  bool always_present = in_region || (is_full && std::ranges::all_of(subscripts, stays_in_range));
  return env.make(Term{.kind = Term::Kind::Read,
                       .type = read_type(tensor.scalar),
                       .location = location,
                       .operands = std::move(subscripts),
                       .symbol = &tensor,
                       .always_present = always_present,
                       .on_device = true});
}

const Term* ExpressionChecker::check_read(const Expr& expr) const {
  const Symbol* tensor = symbol(expr.name);
  if (!tensor || !require_rank(*tensor, expr.operands.size(), expr.location)) return env.invalid;
  Terms subscripts;
  for (const Expr& operand : expr.operands) subscripts.push_back(subscript(*tensor, subscripts.size(), operand));
  return element(*tensor, std::move(subscripts), expr.location);
}

const Term* ExpressionChecker::check_unary(const Expr& expr) const {
  TermMaker make(env, expr.location);
  const Expr& operand = expr.operands[0];
  // A negative number is one literal: -2147483648 fits i32, and -inf is the lowest integer.
  if (expr.name.text == "-" && operand.kind == Expr::Kind::Literal && operand.literal.real != 0) {
    auto [kind, integer, real] = operand.literal;
    if (kind == syntax::Literal::Kind::Bool) kind = syntax::Literal::Kind::Integer;
    return make.literal({kind, -integer, -real}, "-" + operand.name.text);
  }
  const Operation& operation = *find_operation(expr.name.text, 1);
  return make.apply(operation, {operation.gives == Operation::Gives::Bool ? plain().check(operand) : check(operand)});
}

const Term* ExpressionChecker::check_binary(const Expr& expr) const {
  TermMaker make(env, expr.location);
  const std::string& mark = expr.name.text;
  if (const Operation* operation = find_operation(mark, 2)) {
    Terms x = operation->gives == Operation::Gives::Bool ? plain().check_all(expr.operands) : check_all(expr.operands);
    return mark == "/" ? make.apply(*operation, x, &expr) : make.combine(mark, x[0], x[1], semiring);
  }
  if (in_region) return refuse_in_region(expr.name.location, concat("'", mark, "'"));
  const Term* value = check(expr.operands[0]);
  if (mark == "??") return make.coalesce(value, check(expr.operands[1]));
  const Term* holds = make.mask(plain().check(expr.operands[1]));
  return mark == "where" ? make.choice(holds, value, make.none()) : make.choice(holds, make.none(), value);
}

const Term* ExpressionChecker::check_match(const Expr& expr) const {
  TermMaker make(env, expr.name.location);
  Terms subjects = check_all(std::span(expr.operands).first(expr.operands.size() - expr.patterns.size()));
  Terms conditions, values;
  for (const std::vector<syntax::Name>& patterns : expr.patterns) {
    if (patterns.size() != subjects.size())
      return env.refuse(
          patterns[0].location,
          concat("this arm needs a pattern for each subject: ", subjects.size(), ", not ", patterns.size()),
          "'_' fits anything");
    Scope names{scope};
    const Term* fits = make.boolean(true);
    for (size_t n = 0; n < patterns.size(); ++n) {
      const auto& [name, location] = patterns[n];
      if (name == "_") continue;
      const Term* test = make.presence(subjects[n]);
      if (name == "none") test = make.apply(*find_operation("!", 1), {test});
      else if (!names.names.emplace(name, Binding{.term = make.given(subjects[n])}).second)
        return env.refuse(location, concat("this arm names '", name, "' twice"));
      fits = make.combine("&&", fits, test, nullptr);
    }
    ExpressionChecker arm = *this;
    arm.scope = &names;
    conditions.push_back(fits);
    values.push_back(arm.check(expr.operands[subjects.size() + values.size()]));
  }
  return std::ranges::all_of(subjects, &Term::is_valid) ? make.first_of(conditions, values) : env.invalid;
}

} // namespace sparsec::frontend
