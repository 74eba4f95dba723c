// Gives literals their types, from the outside in.
#include "frontend/settle.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "frontend/terms.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Scalar;
using Kind = Term::Kind;

/// The smallest magnitude that rounds to infinity.
double overflow_threshold(Scalar type) {
  switch (real_part(type)) {
  case Scalar::F16: return 65520;
  case Scalar::BF16: return 0x1.ffp127;
  case Scalar::F32: return 0x1.ffffffp127;
  default: return std::numeric_limits<double>::infinity();
  }
}

bool fits(const syntax::Literal& value, Scalar type) {
  if (!is_integer(type)) return !std::isfinite(value.real) || std::abs(value.real) < overflow_threshold(type);
  __int128 count = __int128{1} << 8 * byte_size(type), lowest = is_signed(type) ? -count / 2 : 0;
  return value.integer >= lowest && value.integer < lowest + count;
}

std::string quotient_fix(const syntax::Expr& quotient, Scalar type) {
  const syntax::Expr& dividend = quotient.operands[0];
  syntax::Expr real = quotient;
  bool is_decimal = dividend.kind == syntax::Expr::Kind::Literal &&
                    dividend.name.text.find_first_not_of("0123456789") == std::string::npos;
  if (is_decimal) real.operands[0].name.text += ".0";
  else real.operands[0] = {syntax::Expr::Kind::Call, {}, {std::string(spelling(type))}, {dividend}};
  return concat("write '", spell(real), "', or '", spelling(type), "(", spell(quotient), ")' to truncate");
}

class Settler {
public:
  explicit Settler(Environment& env) : env(env) {}

  const Term* in(const Term* term, std::optional<Scalar> context = {}) {
    if (!term->is_valid() || term->settled) return term;
    if (term->quotient && context && kind_of(*context) > NumberKind::Integer)
      return env.refuse(place(*term), "a quotient of integers becomes a float only by a cast",
                        quotient_fix(*term->quotient, *context));
    Scalar type = settled_type(term->type, context);
    if (auto found = done.find({term, type}); found != done.end()) return found->second;
    bool enters_constant = term->named && !use;
    if (enters_constant) use = term;
    const Term* result = settle_as(*term, type);
    if (enters_constant) use = nullptr;
    return done[{term, type}] = result;
  }

  const Term* to(const Term* term, Scalar type) { return convert(in(term, type), computed(type)); }

private:
  ir::Location place(const Term& term) const { return (use ? *use : term).location; }

  const Term* convert(const Term* value, Scalar type) {
    if (!value->is_valid() || value->type == type) return value;
    if (is_complex(value->type.scalar) && !is_complex(type) && type != Scalar::Bool)
      return env.refuse(value->location, concat(spelling(value->type), " cannot become ", spelling(type)),
                        "take 'abs', 're' or 'im' first");
    return env.make(Term{.kind = Kind::Convert,
                         .type = type,
                         .location = value->location,
                         .operands = {value},
                         .target = type,
                         .constant = value->constant,
                         .always_present = value->always_present,
                         .settled = true});
  }

  const Term* rebuild(const Term& term, Scalar type, Terms operands, Combiner combiner = {}) {
    Term result = term;
    result.type = type;
    result.location = place(term);
    result.operands = std::move(operands);
    result.combiner = combiner;
    result.settled = true;
    return env.make(std::move(result));
  }

  Terms all_to(const Terms& terms, Scalar type) {
    Terms result;
    for (const Term* term : terms) result.push_back(to(term, type));
    return result;
  }

  /// `stored` may be narrower than what the term computes in. That matters only to a literal that is stored as it is.
  const Term* settle_as(const Term& term, Scalar stored) {
    Scalar type = computed(stored);
    const Terms& x = term.operands;
    switch (term.kind) {
    case Kind::Literal: return settle_literal(term, stored);
    case Kind::Read: return settle_read(term, type);
    case Kind::Apply: return settle_apply(term, type);
    case Kind::Convert: return settle_cast(term);
    case Kind::Choice: return rebuild(term, type, {in(x[0]), to(x[1], stored), to(x[2], stored)});
    case Kind::Coalesce: return rebuild(term, type, all_to(x, stored));
    case Kind::Present: return rebuild(term, type, {in(x[0])});
    case Kind::Truth: return rebuild(term, type, all_to(x, Scalar::Bool));
    case Kind::Given: return rebuild(term, type, all_to(x, stored));
    case Kind::Semiring: return settle_semiring(term, type);
    case Kind::Reduce: return rebuild(term, type, all_to(x, type), settle_combiner(env, term, type));
    case Kind::Argument: return rebuild(term, type, {x[0]->type == Scalar::Bool ? to(x[0], Scalar::I32) : in(x[0])});
    default: return rebuild(term, type, x);
    }
  }

  const Term* settle_literal(const Term& term, Scalar stored) {
    if (stored != Scalar::Bool && !fits(term.literal, stored))
      return env.refuse(place(term), concat(term.name, " does not fit ", spelling(stored)),
                        is_integer(stored) && byte_size(stored) < 8 ? "use a wider type" : "");
    return convert(rebuild(term, is_integer(stored) ? stored : computed(stored), {}), computed(stored));
  }

  const Term* settle_read(const Term& term, Scalar type) {
    return rebuild(term, type, all_to(term.operands, Scalar::I64));
  }

  const Term* settle_apply(const Term& term, Scalar type) {
    const Operation& operation = *term.operation;
    Scalar operands = operand_type(operation, term.operands).scalar, result = type;
    if (term.type.is_loose()) {
      bool stays_real = !accepts(operation, NumberKind::Complex) || operation.gives == Operation::Gives::RealPart;
      Scalar wanted = stays_real ? real_part(type) : type;
      if (operation.takes == Operation::Takes::Integers) operands = is_integer(wanted) ? wanted : Scalar::I64;
      else operands = wanted;
      result = operands;
    }
    return convert(rebuild(term, result, all_to(term.operands, operands)), type);
  }

  const Term* settle_cast(const Term& term) {
    const Term* value = term.operands[0];
    std::optional<Scalar> context = value->type == ValueType::Loose::Infinity ? term.target : computed(term.target);
    bool wraps = value->kind == Kind::Literal && is_integer(term.target) && !fits(value->literal, *context);
    if (wraps) context = value->literal.integer < 0 ? Scalar::I64 : Scalar::U64;
    if (value->quotient) context.reset();
    return convert(convert(in(value, context), term.target), term.type.scalar);
  }

  const Term* settle_semiring(const Term& term, Scalar type) {
    const Terms& x = term.operands;
    bool passes_through = term.operation->presence == Operation::Presence::Either;
    Terms operands = {in(x[0], type), in(x[1], type), to(x[2], type), in(x[3], type), in(x[4], type)};
    if (passes_through)
      for (size_t side : {0, 1}) operands[side] = convert(operands[side], type);
    // A loose operand may be used in several types.
    for (const Term* argument : {x[3], x[4]})
      for (auto uses = done.lower_bound({argument, {}}); uses != done.end() && uses->first.first == argument; ++uses)
        if (!std::ranges::count(operands, uses->second)) operands.push_back(uses->second);
    return rebuild(term, type, std::move(operands));
  }

  Environment& env;
  std::map<std::pair<const Term*, Scalar>, const Term*> done;
  const Term* use = nullptr; // of the constant that is being settled
};

} // namespace

const Term* settle(Environment& env, const Term* term, std::optional<Scalar> context) {
  return Settler(env).in(term, context);
}

const Term* settle_to(Environment& env, const Term* term, Scalar to) { return Settler(env).to(term, to); }

const Term* settle_stored(Environment& env, const Term* value, Scalar element) {
  if (!value->is_valid()) return value;
  if (element == Scalar::Pattern) return settle(env, TermMaker(env, value->location).mask(value));
  if (element != Scalar::Bool && kind_of(value->type) > kind_of(element))
    return env.refuse(value->location,
                      concat("storing ", spelling(value->type), " to ", spelling(element), " needs a cast"),
                      kind_of(value->type) == NumberKind::Complex ? "take 'abs', 're' or 'im' first"
                                                                  : concat("write '", spelling(element), "(...)'"));
  return settle(env, value, element);
}

Combiner settle_combiner(Environment& env, const Term& fold, Scalar type) {
  Combiner combiner = TermMaker(env, fold.location).combiner(fold, type);
  combiner.value = settle_to(env, combiner.value, type);
  return combiner;
}

} // namespace sparsec::frontend
