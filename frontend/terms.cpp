// The language's typing rules.
#include "frontend/terms.h"

#include <algorithm>
#include <cmath>

#include "frontend/check_expression.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Scalar;
using Kind = Term::Kind;
using Loose = ValueType::Loose;
using Takes = Operation::Takes;

bool all_valid(const Terms& terms) { return std::ranges::all_of(terms, &Term::is_valid); }

ValueType literal_type(const syntax::Literal& value) {
  switch (value.kind) {
  case syntax::Literal::Kind::None: return Loose::None;
  case syntax::Literal::Kind::Bool: return Scalar::Bool;
  case syntax::Literal::Kind::Integer: return Loose::Integer;
  default: return std::isinf(value.real) ? Loose::Infinity : Loose::Real;
  }
}

ValueType result_type(const Operation& operation, ValueType operands) {
  switch (operation.gives) {
  case Operation::Gives::Bool: return Scalar::Bool;
  case Operation::Gives::Complex: return operands == Scalar::F32 ? Scalar::C64 : Scalar::C128;
  case Operation::Gives::RealPart: return operands.is_loose() ? operands : real_part(operands.scalar);
  default: return operands;
  }
}

bool is_always_present(const Operation& operation, const Terms& operands) {
  if (std::ranges::all_of(operands, &Term::always_present)) return true;
  switch (operation.presence) {
  case Operation::Presence::Both: return false;
  case Operation::Presence::First: return operands[0]->always_present;
  case Operation::Presence::Either: return std::ranges::any_of(operands, &Term::always_present);
  default: return std::ranges::any_of(operands, [](const Term* x) { return x->always_present && !x->constant; });
  }
}

} // namespace

bool accepts(const Operation& operation, NumberKind kind) {
  if (operation.takes == Takes::Integers) return kind <= NumberKind::Integer;
  return kind != NumberKind::Complex || (operation.takes != Takes::Ordered && operation.takes != Takes::Floating);
}

ValueType operand_type(const Operation& operation, const Terms& operands) {
  if (operation.takes == Takes::Truths) return Scalar::Bool;
  ValueType type = Loose::Integer;
  for (const Term* operand : operands) type = *common_type(type, operand->type);
  bool makes_float = operation.takes == Takes::Analytic || operation.takes == Takes::Floating;
  return makes_float ? *common_type(type, Loose::Real) : type;
}

std::optional<ValueType> TermMaker::common(const Terms& terms, ValueType start) const {
  if (!all_valid(terms)) return std::nullopt;
  for (const Term* term : terms) {
    std::optional<ValueType> both = common_type(start, term->type);
    if (!both) {
      env.error(at, concat(spelling(start), " with ", spelling(term->type), " needs a cast"))
          .fix(concat("write '", spelling(start), "(...)' or '", spelling(term->type), "(...)' around the other"));
      return std::nullopt;
    }
    start = *both;
  }
  return start;
}

const Term* TermMaker::literal(syntax::Literal value, std::string text) const {
  bool exists = value.kind != syntax::Literal::Kind::None;
  return env.make(Term{.kind = Kind::Literal,
                       .type = literal_type(value),
                       .location = at,
                       .name = std::move(text),
                       .literal = value,
                       .constant = exists,
                       .always_present = exists});
}

const Term* TermMaker::integer(int64_t value) const {
  return literal({syntax::Literal::Kind::Integer, value, static_cast<double>(value)}, concat(value));
}

const Term* TermMaker::boolean(bool value) const {
  return literal({syntax::Literal::Kind::Bool, value, static_cast<double>(value)}, value ? "true" : "false");
}

const Term* TermMaker::variable(const Symbol& symbol) const {
  return env.make(Term{.kind = Kind::Variable,
                       .type = read_type(symbol.scalar),
                       .location = at,
                       .symbol = &symbol,
                       .always_present = true,
                       .on_device = symbol.on_device});
}

const Term* TermMaker::use_of(const Term* constant) const {
  if (!constant->is_valid()) return constant;
  Term use = *constant;
  use.location = at;
  use.named = true;
  return env.make(std::move(use));
}

const Term* TermMaker::apply(const Operation& operation, Terms operands, const syntax::Expr* source) const {
  if (!all_valid(operands) || (operation.takes != Takes::Truths && !common(operands, Loose::Integer)))
    return env.invalid;
  ValueType type = operand_type(operation, operands);
  if (!accepts(operation, kind_of(type)))
    return env.refuse(at, concat("'", operation.spelling, "' does not apply to ", spelling(type)),
                      kind_of(type) == NumberKind::Complex ? "take 'abs', 're' or 'im' first" : "");
  bool is_quotient = operation.spelling == "/" && kind_of(type) == NumberKind::Integer && type != Loose::Infinity;
  return env.make(Term{.kind = Kind::Apply,
                       .type = result_type(operation, type),
                       .location = at,
                       .operands = operands,
                       .operation = &operation,
                       .constant = std::ranges::all_of(operands, &Term::constant),
                       .always_present = is_always_present(operation, operands),
                       .quotient = is_quotient ? source : nullptr});
}

const Term* TermMaker::combine(std::string_view spelling, const Term* a, const Term* b,
                               const Semiring* semiring) const {
  const Operation& operation = *find_operation(spelling, 2);
  if (!semiring || (spelling != "+" && spelling != "*")) return apply(operation, {a, b});
  const Formula& formula = spelling == "+" ? *semiring->add : *semiring->mul;
  Terms arguments = {given(a), given(b)};
  const Term* body = expand(env, formula, arguments, at);
  return env.make(Term{.kind = Kind::Semiring,
                       .type = body->type,
                       .location = at,
                       .operands = {a, b, body, arguments[0], arguments[1]},
                       .name = concat(semiring->name, ".", formula.source->name.text),
                       .operation = &operation,
                       .always_present = body->always_present && is_always_present(operation, {a, b}),
                       .on_device = true});
}

const Term* TermMaker::cast(const Term* value, Scalar to) const {
  if (to == Scalar::Pattern) return env.refuse(at, "nothing can be cast to 'pattern'");
  return env.make(Term{.kind = Kind::Convert,
                       .type = computed(to),
                       .location = at,
                       .operands = {value},
                       .target = to,
                       .constant = value->constant,
                       .always_present = value->always_present});
}

const Term* TermMaker::predicate(Kind kind, const Term* value) const {
  return env.make(Term{.kind = kind,
                       .type = Scalar::Bool,
                       .location = at,
                       .operands = {value},
                       .constant = value->constant,
                       .always_present = true});
}

const Term* TermMaker::truth(const Term* value) const { return predicate(Kind::Truth, value); }
const Term* TermMaker::presence(const Term* value) const { return predicate(Kind::Present, value); }
const Term* TermMaker::mask(const Term* value) const {
  return value->type == Scalar::Bool ? truth(value) : presence(value);
}

const Term* TermMaker::given(const Term* value) const {
  return env.make(Term{.kind = Kind::Given,
                       .type = value->type,
                       .location = value->location,
                       .operands = {value},
                       .constant = value->constant,
                       .always_present = true,
                       .quotient = value->quotient});
}

const Term* TermMaker::choice(const Term* condition, const Term* yes, const Term* no) const {
  std::optional<ValueType> type = common({yes, no}, Loose::None);
  if (!type) return env.invalid;
  return env.make(Term{.kind = Kind::Choice,
                       .type = *type,
                       .location = at,
                       .operands = {condition, yes, no},
                       .constant = condition->constant && yes->constant && no->constant,
                       .always_present = yes->always_present && no->always_present});
}

const Term* TermMaker::first_of(const Terms& conditions, const Terms& values) const {
  std::optional<ValueType> type = common(values, Loose::None);
  if (!type) return env.invalid;
  const Term* rest = none();
  for (size_t n = values.size(); n-- > 0;)
    rest = env.make(Term{Kind::Choice, *type, at, {conditions[n], values[n], rest}});
  return rest;
}

const Term* TermMaker::coalesce(const Term* a, const Term* b) const {
  std::optional<ValueType> type = common({a, b}, Loose::None);
  if (!type) return env.invalid;
  return env.make(Term{.kind = Kind::Coalesce,
                       .type = *type,
                       .location = at,
                       .operands = {a, b},
                       .always_present = a->always_present || b->always_present});
}

Combiner TermMaker::combiner(const Term& fold, ValueType type) const {
  Symbols sides;
  Terms values;
  for (const char* name : {"a", "b"}) {
    sides.push_back(env.make(Symbol{.name = name, .scalar = type.scalar}));
    values.push_back(env.make(
        Term{.kind = Kind::Variable, .type = type, .location = at, .symbol = sides.back(), .always_present = true}));
  }
  const Term* value = fold.formula ? expand(env, *fold.formula, values, at)
                                   : combine(fold.operation->spelling, values[0], values[1], fold.semiring);
  return {sides[0], sides[1], value};
}

const Term* TermMaker::reduce(Term fold) const {
  if (!fold.operands[0]->is_valid()) return env.invalid;
  const Term* step = combiner(fold, fold.operands[0]->type).value;
  if (!step->is_valid()) return env.invalid;
  fold.type = fold.kind == Kind::Argument ? Scalar::I64 : step->type;
  fold.location = at;
  fold.on_device = true;
  return env.make(std::move(fold));
}

} // namespace sparsec::frontend
