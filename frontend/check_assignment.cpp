// Checks `let`, `var` and assignments.
#include <algorithm>

#include "frontend/check_statement.h"
#include "frontend/check_type.h"
#include "frontend/limits.h"
#include "frontend/settle.h"
#include "frontend/suggest.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Scalar;
using syntax::Expr;
using syntax::Stmt;
using Role = Symbol::Role;

/// Collects the names in the expression that are neither declared nor bound within it.
void find_new_names(const Expr& expr, const ExpressionChecker& checker, std::vector<std::string> bound,
                    std::vector<const Expr*>& found) {
  if (expr.kind == Expr::Kind::Name && !checker.find(expr.name.text) && !std::ranges::count(bound, expr.name.text))
    found.push_back(&expr);
  if (expr.kind == Expr::Kind::Reduce)
    for (size_t n = 0; n + 1 < expr.operands.size(); ++n) bound.push_back(expr.operands[n].name.text);
  for (const auto& arm : expr.patterns)
    for (const syntax::Name& pattern : arm) bound.push_back(pattern.text);
  for (const Expr& operand : expr.operands) find_new_names(operand, checker, bound, found);
}

Expr as_name(const syntax::Name& name) { return {Expr::Kind::Name, name.location, name}; }

/// Where the value is absent, the semiring's zero, for an element of this type.
const Term* or_semiring_zero(Environment& env, const Term* value, const Semiring* semiring, Scalar element) {
  if (!semiring || !value->is_valid()) return value;
  const Term* zero = expand(env, *semiring->zero, {}, value->location);
  if (zero->type == ValueType::Loose::Infinity && is_integer(element) && byte_size(element) < 4)
    return env.refuse(
        value->location,
        concat("the zero of '", semiring->name, "' is infinite, which ", spelling(element), " cannot hold"),
        "store to an integer of 32 bits or more");
  // A wide float must reach a narrow one in one rounding.
  Scalar common = is_float(element) && value->type == Scalar::F64 ? Scalar::F64 : computed(element);
  TermMaker make(env, value->location);
  return settle(env, make.coalesce(settle_to(env, value, common), settle_to(env, zero, common)));
}

void warn_of_misspelling(const Symbol& index, const ExpressionChecker& outer) {
  constexpr size_t shortest = 3; // shorter names are all close to each other
  std::string meant = index.name.size() < shortest ? "" : nearest(index.name, outer.names_in_scope());
  if (meant.empty()) return;
  outer.env.diagnostics
      .warning(index.location, concat("'", index.name, "' is a new index, so this assigns its whole dimension"))
      .fix(concat("write '", meant, "', or rename the index"));
}

} // namespace

bool StatementChecker::enter_semiring(const Stmt& stmt, ExpressionChecker& checker) {
  const auto& [name, location] = stmt.semiring;
  if (name.empty()) return true;
  const auto* entry = env.semirings.find(name);
  if (in_region) env.error(location, "'over' cannot be used in a target region");
  else if (!entry)
    env.error(location, concat("unknown semiring '", name, "'")).fix(suggest(name, env.semirings.names()));
  else checker.semiring = checker.over = entry->value;
  return checker.over != nullptr;
}

bool StatementChecker::size_definition(const Stmt& stmt, const Symbols& indices, const ExpressionChecker& checker,
                                       Symbol& tensor) {
  if (indices.size() > ir::max_rank) {
    env.error(stmt.name.location, concat("a tensor has at most ", ir::max_rank, " dimensions"));
    return false;
  }
  for (const Symbol* index : indices) {
    if (!checker.require_range(*index)) return false;
    if (!index->high) {
      tensor.sizes.push_back(size_of(*index));
      continue;
    }
    const Expr& high = stmt.subscripts[tensor.sizes.size()].operands[1];
    if (mentions(index->high, indices)) {
      env.error(high.location, "this bound is a dimension of the 'let', so it cannot depend on an index")
          .fix(concat("add 'where ", index->name, " < ", spell(high), "' to the value instead"));
      return false;
    }
    tensor.sizes.push_back(expressions().size(high));
  }
  tensor.format = ir::dense_format(static_cast<int>(indices.size()));
  return true;
}

void StatementChecker::check_let(const Stmt& stmt, Block& out) {
  Scope names{scope};
  ExpressionChecker checker = expressions();
  checker.scope = &names;
  bool valid = enter_semiring(stmt, checker);
  if (in_region && !stmt.subscripts.empty()) {
    env.error(stmt.name.location, "a 'let' in a target region is a scalar").fix("declare an array with 'var'");
    valid = false;
  }
  Symbols indices;
  for (size_t n = 0; valid && n < stmt.subscripts.size(); ++n)
    valid = indices.emplace_back(checker.bind(stmt.subscripts[n], names)) != nullptr;
  checker.left_indices = checker.indices.size();
  const Term* value = valid ? checker.check(*stmt.value) : env.invalid;
  if (indices.empty() && value->constant) {
    scope->names[stmt.name.text] = {.term = TermMaker(env, value->location).use_of(value)};
    return;
  }
  value = settle(env, value);
  if (indices.empty()) value = or_semiring_zero(env, value, checker.over, value->type.scalar);
  Symbol symbol{indices.empty() ? Role::Number : Role::Definition, stmt.name.text, stmt.name.location,
                value->type.scalar};
  symbol.on_device = value->on_device || !indices.empty();
  if (!value->is_valid() || !size_definition(stmt, indices, checker, symbol)) {
    scope->names[stmt.name.text] = {.term = env.invalid};
    return;
  }
  Symbol* declared = env.make(std::move(symbol));
  scope->names[stmt.name.text] = {declared};
  out.push_back({stmt.location, statements::Let{declared, indices, value}, effects_of_calls()});
}

void StatementChecker::check_var(const Stmt& stmt, Block& out) {
  ExpressionChecker checker = expressions();
  Symbol* variable = check_declaration(checker, stmt.name, *stmt.type, Role::Variable);
  const Term* initial = stmt.value && enter_semiring(stmt, checker) ? checker.check(*stmt.value) : nullptr;
  scope->names[stmt.name.text] = {variable, variable ? nullptr : env.invalid};
  if (!variable) return;
  if (in_region && !fits_in_region(*variable))
    env.error(stmt.name.location, concat("an array in a target region is dense, of constant size, and at most ",
                                         limits::array_bytes, " bytes"))
        .fix("declare it before the region");
  out.push_back({stmt.location, statements::Declare{variable}});
  if (!initial) return;
  if (variable->is_sparse()) {
    env.error(stmt.value->location, "a sparse 'var' starts empty and takes no initial value")
        .fix("assign it in a statement of its own");
    return;
  }
  Place everywhere{variable};
  for (size_t d = 0; d < variable->sizes.size(); ++d) {
    Symbol* index = env.make(Symbol{.role = Role::Index, .name = "i", .tensor = variable, .dimension = d});
    everywhere.indices.push_back(index);
    everywhere.subscripts.push_back(settle(env, TermMaker(env, stmt.location).variable(*index)));
  }
  store(everywhere, initial, checker, stmt.location, out);
}

const Symbol* StatementChecker::writable(const syntax::Name& name, const ExpressionChecker& checker) {
  const Symbol* symbol = checker.symbol(name);
  if (!symbol) return nullptr;
  if (!symbol->is_writable()) {
    env.error(name.location, concat("'", name.text, "' is read-only"))
        .fix(symbol->role == Role::Input ? concat("declare it 'inout ", name.text, "'") : "only a 'var' can change")
        .note(symbol->location, "it is declared here");
    return nullptr;
  }
  if (!in_region || !symbol->is_sparse()) return symbol;
  env.error(name.location, concat("'", name.text, "' is sparse, and a target region cannot write it"));
  return nullptr;
}

std::optional<StatementChecker::Place> StatementChecker::check_place(const Stmt& stmt, ExpressionChecker& checker,
                                                                     Scope& names) {
  Place place{writable(stmt.name, checker)};
  if (!place.destination || !checker.require_rank(*place.destination, stmt.subscripts.size(), stmt.name.location))
    return std::nullopt;
  const Expr* computed = nullptr; // the first subscript that makes this a scatter
  bool whole = true;
  for (const Expr& subscript : in_region ? std::span<const Expr>() : stmt.subscripts) {
    bool is_range = subscript.kind == Expr::Kind::Range;
    std::vector<const Expr*> binders;
    if (is_range) binders.push_back(&subscript);
    else find_new_names(subscript, expressions(), {}, binders);
    whole &= !is_range && !binders.empty();
    for (const Expr* binder : binders) {
      bool repeats = !is_range && names.names.contains(binder->name.text);
      if ((repeats || binder != &subscript) && !computed) computed = &subscript;
      if (!repeats && !place.indices.emplace_back(checker.bind(*binder, names))) return std::nullopt;
    }
  }
  checker.left_indices = checker.indices.size();
  place.scatters = computed != nullptr;
  const std::string& name = stmt.name.text;
  if (computed && stmt.mark.text != "+=") {
    env.error(computed->location, "a subscript on the left that repeats an index or computes with one needs '+='")
        .fix("write '+=', which adds the terms that collide");
    return std::nullopt;
  }
  if (computed && place.destination->is_sparse() && place.destination->role == Role::InOut) {
    env.error(computed->location, concat("'", name, "' keeps its pattern, so nothing can be scattered into it"))
        .fix("scatter into a result or a 'var'");
    return std::nullopt;
  }
  if (!computed && !whole && place.destination->is_sparse()) {
    env.error(stmt.name.location, concat("'", name, "' is sparse, so a part of it cannot be assigned"))
        .fix(concat("assign all of it: '(VALUE where CONDITION) ?? ", name, "[...]'"));
    return std::nullopt;
  }
  for (const Expr& subscript : stmt.subscripts) {
    bool binds = subscript.kind == Expr::Kind::Range && !in_region;
    size_t dimension = place.subscripts.size();
    place.subscripts.push_back(
        checker.subscript(*place.destination, dimension, binds ? as_name(subscript.name) : subscript));
  }
  if (!std::ranges::all_of(place.subscripts, &Term::is_valid)) return std::nullopt;
  return place;
}

void StatementChecker::store(const Place& place, const Term* value, const ExpressionChecker& checker,
                             ir::Location location, Block& out) {
  const Symbol& destination = *place.destination;
  if (!checker.require_no_padding(destination, location)) return;
  statements::Assign assign{&destination, place.indices, place.subscripts,
                            settle_stored(env, value, destination.scalar)};
  if (!assign.value->is_valid()) return;
  for (const Symbol* index : place.indices)
    if (!checker.require_range(*index)) return;
  if (place.scatters) {
    Scalar type = computed(destination.scalar);
    bool is_pattern = destination.scalar == Scalar::Pattern;
    const Semiring* semiring = is_pattern ? nullptr : checker.over;
    const Operation* add = find_operation(type == Scalar::Bool && !semiring ? "||" : "+", 2);
    assign.value = settle_to(env, assign.value, type);
    assign.scatter = settle_combiner(env, {.location = location, .operation = add, .semiring = semiring}, type);
  } else if (!destination.is_sparse()) {
    assign.value = or_semiring_zero(env, assign.value, checker.over, destination.scalar);
  }
  Effects effects = effects_of_calls();
  effects.assigns(&destination);
  out.push_back({location, std::move(assign), std::move(effects)});
}

void StatementChecker::check_assignment(const Stmt& stmt, Block& out) {
  Scope names{scope};
  ExpressionChecker checker = expressions();
  checker.scope = &names;
  if (!enter_semiring(stmt, checker)) return;
  std::optional<Place> place = check_place(stmt, checker, names);
  if (!place) return;
  for (Symbol* index : checker.indices) index->used = place->scatters || index->low;
  const Term* value = checker.check(*stmt.value);
  if (value->is_valid())
    for (const Symbol* index : place->indices)
      if (!index->used) warn_of_misspelling(*index, expressions());
  if (stmt.mark.text != "=" && !place->scatters) {
    const Term* old = checker.element(*place->destination, place->subscripts, stmt.name.location);
    value = TermMaker(env, stmt.value->location).combine(stmt.mark.text.substr(0, 1), old, value, checker.semiring);
  }
  store(*place, value, checker, stmt.location, out);
}

} // namespace sparsec::frontend
