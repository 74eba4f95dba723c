// The presence rules, as formulas. They are kept tight, since passes read the support of a statement from them.
#include "frontend/emit_expression.h"

#include <algorithm>
#include <utility>

#include "frontend/limits.h"
#include "ir/text.h"

namespace sparsec::frontend {

using ir::Opcode;
using ir::Scalar;
using ir::Val;
using ir::Vals;
using Kind = Term::Kind;

namespace {

bool is_at_most(Val a, Val b) { return a.same(b) || (a.known() && b.known() && a.known() <= b.known()); }

} // namespace

Step::Step(Bindings& bindings, ir::Location location, int depth) : bindings(bindings), depth(depth) {
  if (++bindings.emitted > limits::operations)
    throw TooLarge{location, concat("the program expands to more than ", limits::operations, " operations")};
  bindings.depth += depth;
  if (bindings.depth > limits::inlined_depth)
    throw TooLarge{location, "with its 'fn's written in place, the program is nested too deeply"};
}

Val emit_literal(ir::Builder& builder, const Term& literal) {
  Scalar type = literal.type.scalar;
  if (kind_of(type) > NumberKind::Integer || literal.literal.kind == syntax::Literal::Kind::Real)
    return builder.real(type, literal.literal.real);
  return builder.integer(type, static_cast<int64_t>(literal.literal.integer));
}

std::optional<int64_t> evaluate(const Term& constant) {
  ir::Module scratch;
  ir::Builder builder(scratch, *scratch.body);
  Bindings none;
  return ExpressionEmitter(builder, none).number(constant).known();
}

Val ExpressionEmitter::or_zero(Maybe x) {
  if (x.value.scalar() == Scalar::Bool) return x.present & x.value;
  return x.value.builder->select(x.present, x.value, x.value.builder->zero(x.value.type()));
}

Maybe ExpressionEmitter::emit(const Term& term) {
  for (const ExpressionEmitter* emitter = this; emitter; emitter = emitter->outer)
    if (auto found = emitter->done.find(&term); found != emitter->done.end()) return found->second;
  Step step(bindings, term.location);
  ir::Location around = std::exchange(b.location, term.location);
  Maybe result = compute(term);
  b.location = around;
  return done[&term] = result;
}

Maybe ExpressionEmitter::compute(const Term& term) {
  const Terms& x = term.operands;
  Val always = b.boolean(true);
  switch (term.kind) {
  case Kind::Literal: return {b.boolean(term.constant), emit_literal(b, term)};
  case Kind::Variable:
  case Kind::Read: return read(term);
  case Kind::Apply: return apply(term);
  case Kind::Convert: {
    Maybe operand = emit(*x[0]);
    return {operand.present, operand.value.to(term.target)};
  }
  case Kind::Choice: {
    Val condition = emit(*x[0]).value;
    Maybe yes = emit(*x[1]);
    return choose(condition, yes, emit(*x[2]));
  }
  case Kind::Coalesce: {
    Maybe first = emit(*x[0]), second = emit(*x[1]);
    return {first.present | second.present, b.select(first.present, first.value, second.value)};
  }
  case Kind::Present: return {always, emit(*x[0]).present};
  case Kind::Truth: return {always, number(*x[0])};
  case Kind::Given: return {always, emit(*x[0]).value};
  case Kind::Semiring: return apply_semiring(term);
  case Kind::Argument: return find_best(term);
  default: return reduce(term, term.indices); // calls and queries are only in target regions
  }
}

Maybe ExpressionEmitter::choose(Val condition, Maybe yes, Maybe no) {
  if (no.present.is(0)) return {condition & yes.present, yes.value};
  if (yes.present.is(0)) return {(!condition) & no.present, no.value};
  return {b.select(condition, yes.present, no.present), b.select(condition, yes.value, no.value)};
}

Maybe ExpressionEmitter::read(const Term& term) {
  const Symbol& symbol = *term.symbol;
  Scalar type = term.type.scalar;
  Val source = bindings.values.at(&symbol), valid = b.boolean(true);
  if (!source.type().is_tensor()) return {valid, source.to(type)};
  Vals operands = {source, valid};
  for (size_t d = 0; d < term.operands.size(); ++d) {
    auto [present, at] = emit(*term.operands[d]);
    Val size = bindings.sizes.at(&symbol)[d];
    auto range = bindings.ranges.find(term.operands[d]->symbol);
    bool is_index = range != bindings.ranges.end();
    valid = valid & present;
    if (!is_index || range->second.first.known().value_or(-1) < 0) valid = valid & (at >= 0);
    if (!is_index || !is_at_most(range->second.second, size)) valid = valid & (at < size);
    operands.push_back(at);
  }
  operands[1] = valid;
  bool is_pattern = symbol.scalar == Scalar::Pattern,
       is_full = !symbol.is_sparse() && symbol.role != Symbol::Role::Definition;
  Vals found = b.create(Opcode::Read, operands, {Scalar::Bool, is_pattern ? Scalar::Bool : symbol.scalar});
  return {is_full ? valid : found[0], is_pattern ? b.boolean(true).to(type) : found[1].to(type)};
}

Maybe ExpressionEmitter::apply(const Term& term) {
  const Operation& operation = *term.operation;
  std::vector<Maybe> x;
  for (const Term* operand : term.operands) x.push_back(emit(*operand));
  switch (operation.presence) {
  case Operation::Presence::Both: return {x[0].present & x[1].present, operation.emit({x[0].value, x[1].value})};
  case Operation::Presence::First: return {x[0].present, operation.emit({x[0].value, or_zero(x[1])})};
  case Operation::Presence::Either: {
    Val both = x[0].present & x[1].present, combined = operation.emit({x[0].value, x[1].value});
    Val second = operation.spelling == "-" ? -x[1].value : x[1].value;
    Val lone = b.select(x[0].present, x[0].value, second);
    return {x[0].present | x[1].present, b.select(both, combined, lone)};
  }
  default: return apply_on_zeros(term, x);
  }
}

Maybe ExpressionEmitter::apply_on_zeros(const Term& term, const std::vector<Maybe>& operands) {
  Val present = b.boolean(term.constant);
  Vals zeros, values;
  for (size_t n = 0; n < operands.size(); ++n) {
    bool constant = term.operands[n]->constant;
    if (!constant) present = present | operands[n].present;
    zeros.push_back(constant ? operands[n].value : b.zero(operands[n].value.type()));
  }
  if (!present.is(1)) present = present | term.operation->emit(zeros).to(Scalar::Bool);
  // An operand that is present wherever the result is needs no zero.
  for (Maybe operand : operands) values.push_back(operand.present.same(present) ? operand.value : or_zero(operand));
  return {present, term.operation->emit(values)};
}

Maybe ExpressionEmitter::apply_semiring(const Term& term) {
  Maybe first = emit(*term.operands[0]), second = emit(*term.operands[1]);
  auto arguments = std::span(term.operands).subspan(3);
  Vals operands;
  for (const Term* argument : arguments) operands.push_back(emit(*argument).value);
  auto body = [&](const Vals& values) -> Vals {
    ExpressionEmitter inner(b, bindings);
    for (size_t n = 0; n < values.size(); ++n) inner.done[arguments[n]] = {b.boolean(true), values[n]};
    auto [present, value] = inner.emit(*term.operands[2]);
    return present.is(1) ? Vals{value} : Vals{value, present};
  };
  Vals results = b.create(Opcode::Operator, operands, {{"name", term.name}}, {{types_of(operands), body}},
                          [](const ir::Op& op) { return yielded_types(op); });
  Val both = first.present & second.present, defined = results.size() > 1 ? results[1] : b.boolean(true);
  if (term.operation->presence == Operation::Presence::Both) return {both & defined, results[0]};
  Val either = first.present | second.present, stands = (!both) | defined;
  Val lone = b.select(first.present, first.value, second.value);
  return {either & stands, b.select(both, results[0], lone)};
}

Vals ExpressionEmitter::bounds_of(std::span<const Symbol* const> indices) {
  Vals bounds;
  for (const Symbol* index : indices) {
    bounds.push_back(index->low ? number(*index->low) : b.i64(0));
    bounds.push_back(index->low ? number(*index->high) : bindings.sizes.at(index->tensor)[index->dimension]);
  }
  return bounds;
}

void ExpressionEmitter::bind_indices(std::span<const Symbol* const> indices, const Vals& bounds,
                                     const Vals& arguments) {
  for (size_t n = 0; n < indices.size(); ++n) {
    bindings.values[indices[n]] = arguments[n].named(indices[n]->name);
    bindings.ranges[indices[n]] = {bounds[2 * n], bounds[2 * n + 1]};
  }
}

ir::RegionSpec ExpressionEmitter::combine_region(const Combiner& combiner) {
  Scalar type = combiner.left->scalar;
  return {{type, type}, [this, &combiner](const Vals& sides) -> Vals {
            bindings.values[combiner.left] = sides[0].named("a");
            bindings.values[combiner.right] = sides[1].named("b");
            return {ExpressionEmitter(b, bindings).number(*combiner.value)};
          }};
}

/// Whether a fold has a term. If every term is present, the bounds tell.
Val ExpressionEmitter::any_present(const Vals& bounds, Val term_present, Val found) {
  if (!term_present.is(1)) return found;
  Val nonempty = b.boolean(true);
  for (size_t n = 0; n < bounds.size(); n += 2) nonempty = nonempty & (bounds[n] < bounds[n + 1]);
  return nonempty;
}

Maybe ExpressionEmitter::reduce(const Term& term, std::span<const Symbol* const> indices) {
  auto depends = [&](const Symbol* index) { return mentions(index->low, indices) || mentions(index->high, indices); };
  auto together = indices.first(std::find_if(indices.begin() + 1, indices.end(), depends) - indices.begin());
  Vals bounds = bounds_of(together);
  Maybe each;
  auto body = [&](const Vals& arguments) -> Vals {
    ExpressionEmitter inner(b, bindings, this);
    bind_indices(together, bounds, arguments);
    each = together.size() == indices.size() ? inner.emit(*term.operands[0])
                                             : inner.reduce(term, indices.subspan(together.size()));
    return {each.present, each.value};
  };
  Vals results = b.create(Opcode::Reduce, bounds, {},
                          {{ir::Types(together.size(), Scalar::I64), body}, combine_region(term.combiner)},
                          [](const ir::Op& op) { return yielded_types(op); });
  return {any_present(bounds, each.present, results[0]), results[1]};
}

/// Folds (value, index) pairs: NaN wins, then the best value, then the lowest index.
Maybe ExpressionEmitter::find_best(const Term& term) {
  Vals bounds = bounds_of(term.indices);
  Scalar type = term.operands[0]->type.scalar;
  Maybe each;
  auto body = [&](const Vals& index) -> Vals {
    bind_indices(term.indices, bounds, index);
    each = ExpressionEmitter(b, bindings, this).emit(*term.operands[0]);
    return {each.present, each.value, index[0]};
  };
  auto combine = [&](const Vals& x) {
    auto beats = [&](Val one, Val other) {
      Val better = term.operation->emit({one, other});
      if (!is_float(type)) return better;
      const Operation& is_nan = *find_builtin("isnan");
      Val one_is_nan = is_nan.emit({one});
      return better | (one_is_nan & !is_nan.emit({other}));
    };
    Val first_wins = beats(x[0], x[2]), second_wins = beats(x[2], x[0]), first_is_lower = x[1] < x[3];
    return b.select(first_wins | (first_is_lower & !second_wins), Vals{x[0], x[1]}, Vals{x[2], x[3]});
  };
  Vals results =
      b.create(Opcode::Reduce, bounds, {}, {{{Scalar::I64}, body}, {{type, Scalar::I64, type, Scalar::I64}, combine}},
               [](const ir::Op& op) { return yielded_types(op); });
  return {any_present(bounds, each.present, results[0]), results[2]};
}

} // namespace sparsec::frontend
