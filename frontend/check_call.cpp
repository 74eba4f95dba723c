// Checks calls, casts, reductions, and the indices that reductions bind.
#include <algorithm>

#include "frontend/check_expression.h"
#include "frontend/check_type.h"
#include "frontend/limits.h"
#include "frontend/settle.h"
#include "frontend/suggest.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Scalar;
using syntax::Expr;

constexpr std::pair<std::string_view, std::string_view> folds[] = {{"sum", "+"},   {"prod", "*"},   {"min", "min"},
                                                                   {"max", "max"}, {"any", "||"},   {"all", "&&"},
                                                                   {"count", "+"}, {"argmin", "<"}, {"argmax", ">"}};

const Operation* find_fold(std::string_view name) {
  for (auto [fold, operation] : folds)
    if (fold == name) return find_operation(operation, 2);
  return nullptr;
}

bool is_extreme(const Operation* operation) {
  return operation && (operation->spelling == "min" || operation->spelling == "max");
}

bool may_be_empty(const Term& fold) {
  auto is_stated = [](const Symbol* index) { return index->low && !(index->low->constant && index->high->constant); };
  return !fold.operands[0]->always_present || std::ranges::any_of(fold.indices, is_stated);
}

} // namespace

const Term* expand(Environment& env, const Formula& formula, const Terms& arguments, ir::Location use, bool in_region) {
  if (!std::ranges::all_of(arguments, &Term::is_valid)) return env.invalid;
  if (env.expanded_terms < 0) return env.invalid;
  if (env.expanded_terms > limits::expansion) {
    env.expanded_terms = INT_MIN; // reported once
    return env.refuse(use, concat("the program's 'fn's expand to more than ", limits::expansion, " operators"));
  }
  if (env.expansions.size() == limits::nesting)
    return env.refuse(use, concat("'fn's are expanded more than ", limits::nesting, " deep"));
  Scope names;
  for (size_t n = 0; n < arguments.size(); ++n)
    names.names[formula.source->parameters[n].text] = {.term = arguments[n]};
  ExpressionChecker body(env, &names);
  body.visible = formula.visible;
  body.in_region = in_region;
  ++env.expanded_terms;
  env.expansions.push_back({use, &formula});
  const Term* term = body.check(formula.source->body);
  env.expansions.pop_back();
  return term;
}

bool ExpressionChecker::require_arity(const Expr& call, size_t arity) const {
  if (call.operands.size() == arity) return true;
  ir::Diagnostic& error = env.error(call.location, concat("'", call.name.text, "' takes ", arity, " argument",
                                                          arity == 1 ? "" : "s", ", not ", call.operands.size()));
  if (find_fold(call.name.text) && call.operands.size() == 1)
    error.fix(concat("name the index to fold over: '", call.name.text, "[j](...)'"));
  return false;
}

const Term* ExpressionChecker::call(const Expr& expr) const {
  const std::string& name = expr.name.text;
  if (const auto* entry = env.callables.find(name, visible)) {
    auto [formula, function] = entry->value;
    if (function) return call_function(expr, *function);
    if (!formula || !require_arity(expr, formula->source->parameters.size())) return env.invalid;
    return expand(env, *formula, check_all(expr.operands), expr.location, in_region);
  }
  if (env.types.find(name, visible) || ir::find_scalar(name)) {
    std::optional<Scalar> to = check_scalar(*this, expr.name);
    if (!to || !require_arity(expr, 1)) return env.invalid;
    return TermMaker(env, expr.location).cast(check(expr.operands[0]), *to);
  }
  if (const Operation* operation = find_builtin(name)) return call_builtin(expr, *operation);
  const auto* query = std::ranges::find(query_names, name);
  if (query == std::end(query_names)) return refuse_call(expr);
  if (calls_anything) return env.invalid;
  if (!in_region) return env.refuse(expr.location, concat("'", name, "' works only in a target region"));
  if (!require_arity(expr, 0)) return env.invalid;
  return env.make(Term{.kind = Term::Kind::Query,
                       .type = Scalar::I32,
                       .location = expr.location,
                       .query = Query(query - query_names),
                       .always_present = true});
}

const Term* ExpressionChecker::refuse_call(const Expr& expr) const {
  const auto& [name, location] = expr.name;
  if (name == env.declaring) return env.refuse(location, concat("'", name, "' calls itself, and a 'fn' cannot recur"));
  if (find_fold(name))
    return env.refuse(location, concat("'", name, "' needs an index to fold over"),
                      concat("write '", name, "[j](...)'"));
  if (find(name))
    return env.refuse(location, concat("'", name, "' is not a function"), "subscripts go in square brackets");
  std::vector<std::string> names = env.callables.names(builtin_names());
  names.insert(names.end(), std::begin(query_names), std::end(query_names));
  return env.refuse(location, concat("unknown function '", name, "'"), suggest(name, names));
}

const Term* ExpressionChecker::call_builtin(const Expr& expr, const Operation& operation) const {
  if (!require_arity(expr, operation.arity)) return env.invalid;
  Terms operands = check_all(expr.operands);
  for (const Term* x : operands)
    if (is_extreme(&operation) && x->kind == Term::Kind::Reduce && is_extreme(x->operation) && may_be_empty(*x)) {
      const char* identity = x->name == "min" ? "inf" : "-inf";
      env.diagnostics.warning(x->location, concat("where this '", x->name, "' has no terms, it reads as 0"))
          .fix(concat("follow it with '?? ", identity, "', or with '?? 0' if that is meant"));
    }
  return TermMaker(env, expr.location).apply(operation, std::move(operands));
}

const Term* ExpressionChecker::argument(const Expr& expr, const Symbol& parameter, const Function& function) const {
  if (parameter.role == Symbol::Role::Input && parameter.sizes.empty())
    return settle_stored(env, check(expr), parameter.scalar);
  auto refuse = [&](const std::string& problem) {
    env.error(expr.location, concat("'", function.name.text, "' ", problem))
        .note(parameter.location, concat("'", parameter.name, "' is declared here"));
    return env.invalid;
  };
  if (expr.kind != Expr::Kind::Name) return refuse(concat("needs the name of a ", declaration(parameter), " here"));
  const Symbol* given = symbol(expr.name);
  if (!given) return env.invalid;
  bool matches = given->scalar == parameter.scalar && given->format == parameter.format;
  for (size_t d = 0; matches && d < parameter.sizes.size(); ++d)
    matches = !parameter.sizes[d].known || !given->sizes[d].known || parameter.sizes[d].known == given->sizes[d].known;
  if (!matches) return refuse(concat("takes ", declaration(parameter), ", not ", declaration(*given)));
  if (parameter.is_writable() && !given->is_writable())
    return refuse(concat("writes this argument, but '", given->name, "' is read-only"));
  return TermMaker(env, expr.location).variable(*given);
}

const Term* ExpressionChecker::call_function(const Expr& expr, const Function& function) const {
  if (calls_anything) return env.invalid;
  if (!in_region)
    return env.refuse(expr.location, concat("'", expr.name.text, "' can be called only in a target region"),
                      function.is_extern ? "" : concat("elsewhere, write it as 'fn ", expr.name.text, "(...) = ...;'"));
  if (!require_arity(expr, function.parameters.size())) return env.invalid;
  Terms arguments;
  for (const Symbol* parameter : function.parameters)
    arguments.push_back(argument(expr.operands[arguments.size()], *parameter, function));
  const Term* term = env.make(Term{.kind = Term::Kind::Call,
                                   .type = computed(function.result.value_or(Scalar::Bool)),
                                   .location = expr.location,
                                   .operands = std::move(arguments),
                                   .function = &function,
                                   .always_present = true,
                                   .calls = true});
  if (term->is_valid()) env.calls.push_back(term);
  return term;
}

Symbol* ExpressionChecker::bind(const Expr& binder, Scope& names) {
  const auto& [name, location] = binder.name;
  if (binder.kind != Expr::Kind::Name && binder.kind != Expr::Kind::Range) {
    env.error(binder.location, "expected an index: a new name, or 'NAME in LOW..HIGH'");
    return nullptr;
  }
  if (std::optional<Binding> hidden = find(name)) {
    ir::Diagnostic& error = env.error(location, concat("index '", name, "' hides another name")).fix("rename it");
    if (hidden->symbol) error.note(hidden->symbol->location, concat("'", name, "' is declared here"));
    return nullptr;
  }
  Symbol* index = env.make(Symbol{Symbol::Role::Index, name, location});
  if (binder.kind == Expr::Kind::Range) {
    ExpressionChecker bounds = *this;
    bounds.indices.clear();
    bounds.left_indices = 0;
    index->low = bounds.integer(binder.operands[0], "a bound");
    index->high = bounds.integer(binder.operands[1], "a bound");
    if (!index->low->is_valid() || !index->high->is_valid()) return nullptr;
  }
  names.names[name] = {index};
  indices.push_back(index);
  return index;
}

bool ExpressionChecker::require_range(const Symbol& index) const {
  if (index.low || index.tensor) return true;
  env.error(index.location, concat("index '", index.name, "' has no range: it subscripts no dimension alone"))
      .fix(concat("state one: '", index.name, " in 0..N'"));
  return false;
}

const Term* ExpressionChecker::check_reduce(const Expr& expr) const {
  Scope names{scope};
  ExpressionChecker inner = *this;
  inner.scope = &names;
  Term term{.kind = Term::Kind::Reduce, .name = expr.name.text};
  if (expr.operands.size() == 1)
    return env.refuse(expr.location, concat("'", term.name, "' needs an index to fold over"));
  if (expr.operands.size() - 1 > ir::max_rank)
    return env.refuse(expr.location, concat("a reduction has at most ", ir::max_rank, " indices"));
  for (const Expr& binder : std::span(expr.operands).first(expr.operands.size() - 1)) {
    term.indices.push_back(inner.bind(binder, names));
    if (!term.indices.back()) return env.invalid;
  }
  if (term.name == "count") inner.semiring = nullptr;
  term.operands = {inner.check(expr.operands.back())};
  if (!term.operands[0]->is_valid()) return env.invalid;
  for (const Symbol* index : term.indices)
    if (!require_range(*index)) return env.invalid;
  return fold(expr, std::move(term));
}

const Term* ExpressionChecker::fold(const Expr& expr, Term term) const {
  TermMaker make(env, expr.location);
  const auto& [name, location] = expr.name;
  if (const auto* entry = env.callables.find(name, visible)) {
    term.formula = entry->value.formula;
    if (!term.formula && !entry->value.function) return env.invalid;
    if (term.formula && term.formula->source->parameters.size() == 2) return make.reduce(std::move(term));
    return env.refuse(location, concat("'", name, "' cannot fold: that takes a 'fn ", name, "(a, b) = ...;'"));
  }
  term.operation = find_fold(name);
  if (!term.operation) {
    std::vector<std::string> names = env.callables.names();
    for (auto [known, operation] : folds) names.emplace_back(known);
    return env.refuse(location, concat("'", name, "' is not a reduction"), suggest(name, names));
  }
  if (name == "sum") term.semiring = semiring;
  if (name == "count")
    term.operands = {make.choice(make.mask(term.operands[0]), make.cast(make.integer(1), Scalar::I64), make.none())};
  if (name.starts_with("arg")) {
    if (term.indices.size() != 1) return env.refuse(expr.location, concat("'", name, "' takes one index"));
    term.kind = Term::Kind::Argument;
  }
  const Term* folded = make.reduce(std::move(term));
  return name == "prod" || name == "all" ? make.coalesce(folded, make.boolean(true)) : folded;
}

} // namespace sparsec::frontend
