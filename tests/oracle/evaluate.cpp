// The meaning of a program: the table of presence in the language's manual, applied at every point.
#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>

#include "tests/oracle/program.h"

namespace sparsec::oracle {
namespace {

using Value = std::optional<Number>; // nothing where absent

bool less(Number a, Number b, Type type) {
  if (!is_integer(type)) return a.value.real() < b.value.real();
  return is_unsigned(type) ? uint64_t(a.integer) < uint64_t(b.integer) : a.integer < b.integer;
}

bool equal(Number a, Number b, Type type) { return is_integer(type) ? a.integer == b.integer : a.value == b.value; }

uint64_t quotient(int64_t a, int64_t b, Type type) {
  if (b == 0) return 0;
  if (is_unsigned(type)) return uint64_t(a) / uint64_t(b);
  return b == -1 ? -uint64_t(a) : a / b;
}

uint64_t integer_arithmetic(Op op, int64_t a, int64_t b, Type type) {
  const uint64_t x = a, y = b;
  switch (op) {
  case Op::Add: return x + y;
  case Op::Subtract: return x - y;
  case Op::Multiply: return x * y;
  case Op::Divide: return quotient(a, b, type);
  case Op::Remainder: return b == 0 ? 0 : x - quotient(a, b, type) * y;
  case Op::Xor: return x ^ y;
  case Op::Negate: return -x;
  case Op::Abs: return a < 0 && !is_unsigned(type) ? -x : x;
  case Op::Cast: return x;
  default: throw std::logic_error("not an operation on integers");
  }
}

Number float_arithmetic(Op op, Number a, Number b) {
  const double x = a.value.real();
  switch (op) {
  case Op::Add: return {a.value + b.value, a.bound + b.bound};
  case Op::Subtract: return {a.value - b.value, a.bound + b.bound};
  case Op::Multiply: return {a.value * b.value, a.bound * b.bound};
  case Op::Divide: return {a.value / b.value, a.bound / std::abs(b.value)};
  case Op::Negate: return {-a.value, a.bound};
  case Op::Abs: return {std::abs(x), a.bound};
  case Op::Sqrt: return {std::sqrt(x), std::sqrt(x)};
  case Op::Exp: return {std::exp(x), std::exp(x)};
  case Op::Sin: return {std::sin(x), a.bound};
  case Op::Tanh: return {std::tanh(x), a.bound};
  case Op::Conj: return {std::conj(a.value), a.bound};
  case Op::Cast: return a;
  default: throw std::logic_error("not an operation on floats");
  }
}

/// `type` is the operands' for a comparison, and otherwise the result's.
Number apply(Op op, Type type, Number a, Number b = 0) {
  switch (op) {
  case Op::Less: return less(a, b, type);
  case Op::AtLeast: return !less(a, b, type);
  case Op::Equal: return equal(a, b, type);
  case Op::Unequal: return !equal(a, b, type);
  case Op::And: return !a.is_zero() && !b.is_zero();
  case Op::Or: return !a.is_zero() || !b.is_zero();
  case Op::Not: return a.is_zero();
  case Op::Min:
  case Op::Max: {
    Number chosen = less(a, b, type) == (op == Op::Min) ? a : b;
    chosen.bound = std::max(a.bound, b.bound);
    return chosen;
  }
  default:
    return is_integer(type) ? wrapped(integer_arithmetic(op, a.integer, b.integer, type), type)
                            : float_arithmetic(op, a, b);
  }
}

Number add(Semiring semiring, Type type, Number a, Number b) {
  switch (semiring) {
  case Semiring::None:
  case Semiring::PlusPair: return apply(Op::Add, type, a, b);
  case Semiring::MinPlus: return apply(Op::Min, type, a, b);
  case Semiring::Own: return apply(Op::Add, type, apply(Op::Add, type, a, b), 1);
  default: return apply(Op::Max, type, a, b);
  }
}

Number multiply(Semiring semiring, Type type, Number a, Number b) {
  switch (semiring) {
  case Semiring::None:
  case Semiring::MaxTimes: return apply(Op::Multiply, type, a, b);
  case Semiring::MaxMin: return apply(Op::Min, type, a, b);
  case Semiring::PlusPair: return 1;
  case Semiring::Own: return apply(Op::Add, type, apply(Op::Multiply, type, a, b), apply(Op::Add, type, a, b));
  default: return apply(Op::Add, type, a, b);
  }
}

Number zero(Semiring semiring, Type type) {
  switch (semiring) {
  case Semiring::MinPlus: return infinity(type, false);
  case Semiring::MaxPlus:
  case Semiring::MaxMin: return infinity(type, true);
  case Semiring::Own: return -1;
  default: return 0;
  }
}

class Evaluator {
public:
  Evaluator(const Program& program, const Data& data)
      : program(program), data(data), indices(program.index_dimensions.size()), names(program.bound_names) {
    for (const Tensor& tensor : data.tensors) {
      std::vector<Value>& points = tensors.emplace_back(volume(tensor.sizes));
      for (const Entry& entry : tensor.entries) points[entry.point] = entry.value;
    }
  }

  Tensor execute(const Statement& statement) {
    semiring = statement.semiring;
    const Tensor& before = data.tensors[statement.target.id];
    const Declaration::Role role = program.tensors[statement.target.id].role;
    std::vector<Value>& points = tensors[statement.target.id];
    std::vector<Value> next = statement.accumulates ? points : std::vector<Value>(points.size());
    for_each_point(statement.indices, [&] {
      Value v = value(statement.value);
      if (before.type == Type::Pattern && !holds(statement.value)) v.reset();
      if (!v) return;
      Value& slot = next[point_of(statement.target).value()];
      slot = slot ? add(semiring, statement.value.type, *slot, *v) : *v;
    });
    if (role == Declaration::Inout && !before.format.is_dense())
      for (const Entry& entry : before.entries) next[entry.point] = next[entry.point].value_or(0);
    points = std::move(next);

    std::vector<Entry> entries;
    for (size_t point = 0; point < points.size(); ++point)
      if (points[point]) entries.push_back({int64_t(point), *points[point]});
    return pack(before.type, before.format, before.sizes, entries,
                before.format.is_dense() ? zero(semiring, before.type) : 0);
  }

private:
  template <class Visit> void for_each_point(std::span<const int> over, const Visit& visit) {
    if (over.empty()) return visit();
    for (int64_t& i = indices[over[0]] = 0; i < data.sizes[program.index_dimensions[over[0]]]; ++i)
      for_each_point(over.subspan(1), visit);
  }

  std::optional<int64_t> point_of(const Expr& read) {
    const Sizes& sizes = data.tensors[read.id].sizes;
    int64_t point = 0;
    for (size_t d = 0; d < sizes.size(); ++d) {
      const Value subscript = value(read.operands[d]);
      if (!subscript || subscript->integer < 0 || subscript->integer >= sizes[d]) return std::nullopt;
      point = point * sizes[d] + subscript->integer;
    }
    return point;
  }

  static bool is_true(const Value& v) { return v && !v->is_zero(); }

  bool holds(const Expr& mask) { return mask.type == Type::Bool ? is_true(value(mask)) : value(mask).has_value(); }

  Value match(const Expr& e) {
    const size_t count = e.arms[0].size();
    std::vector<Value> subjects;
    for (size_t s = 0; s < count; ++s) subjects.push_back(value(e.operands[s]));
    const auto fits = [&](int pattern, const Value& subject) {
      if (pattern >= 0 && subject) names[pattern] = *subject;
      return pattern == Expr::either || (pattern >= 0) == subject.has_value();
    };
    for (size_t arm = 0; arm < e.arms.size(); ++arm)
      if (std::ranges::equal(e.arms[arm], subjects, fits)) return value(e.operands[count + arm]);
    return std::nullopt;
  }

  Number fold(const Expr& e, Number a, Number b) const {
    switch (e.op) {
    case Op::Sum: return add(e.over ? semiring : Semiring::None, e.type, a, b);
    case Op::Count: return a.integer + b.integer;
    case Op::Product: return apply(Op::Multiply, e.type, a, b);
    case Op::Least: return apply(Op::Min, e.type, a, b);
    case Op::Any: return apply(Op::Or, e.type, a, b);
    case Op::All: return apply(Op::And, e.type, a, b);
    default: return apply(Op::Max, e.type, a, b);
    }
  }

  Value reduce(const Expr& e) {
    const Expr& body = e.operands[0];
    Value total, extreme;
    for_each_point({&e.id, 1}, [&] {
      const Value term = e.op != Op::Count ? value(body) : holds(body) ? Value(1) : std::nullopt;
      if (!term) return;
      if (e.op != Op::Argmin && e.op != Op::Argmax) {
        total = total ? fold(e, *total, *term) : *term;
      } else if (!extreme ||
                 (e.op == Op::Argmin ? less(*term, *extreme, body.type) : less(*extreme, *term, body.type))) {
        extreme = term;
        total = indices[e.id];
      }
    });
    return !total && (e.op == Op::Product || e.op == Op::All) ? Value(1) : total;
  }

  Value operate(const Expr& e) {
    const Value a = value(e.operands[0]), b = e.operands.size() > 1 ? value(e.operands[1]) : std::nullopt;
    const Semiring meaning = e.over ? semiring : Semiring::None;
    const auto on_zeros = [&] {
      return apply(e.op, e.type == Type::Bool ? e.operands[0].type : e.type, a.value_or(0), b.value_or(0));
    };
    switch (e.op) {
    case Op::Multiply: return a && b ? Value(multiply(meaning, e.type, *a, *b)) : std::nullopt;
    case Op::And: return a && b ? Value(on_zeros()) : std::nullopt;
    case Op::Add: return a && b ? add(meaning, e.type, *a, *b) : a ? a : b;
    case Op::Subtract: return a || b ? Value(on_zeros()) : std::nullopt;
    case Op::Divide:
    case Op::Remainder: return a ? Value(on_zeros()) : std::nullopt;
    case Op::Otherwise: return a ? a : b;
    case Op::Nonzero: return is_true(a) ? a : std::nullopt;
    default: break;
    }
    const Number result = on_zeros();
    const bool some_present = (a && e.operands[0].op != Op::Literal) || (b && e.operands[1].op != Op::Literal);
    return some_present || !result.is_zero() ? Value(result) : std::nullopt;
  }

  Value value(const Expr& e) {
    switch (e.op) {
    case Op::Literal: return e.id;
    case Op::None: return std::nullopt;
    case Op::Index: return indices[e.id];
    case Op::Bound: return names[e.id];
    case Op::Read: {
      const std::optional<int64_t> point = point_of(e);
      return point ? tensors[e.id][*point] : std::nullopt;
    }
    case Op::Where:
    case Op::Unless: return holds(e.operands[1]) == (e.op == Op::Where) ? value(e.operands[0]) : std::nullopt;
    case Op::If: return value(e.operands[is_true(value(e.operands[0])) ? 1 : 2]);
    case Op::Match: return match(e);
    default: return is_reduction(e.op) ? reduce(e) : operate(e);
    }
  }

  const Program& program;
  const Data& data;
  std::vector<std::vector<Value>> tensors;
  std::vector<int64_t> indices;
  std::vector<Number> names;
  Semiring semiring = Semiring::None;
};

} // namespace

std::vector<Tensor> evaluate(const Program& program, const Data& data) {
  Evaluator evaluator(program, data);
  std::vector<Tensor> tensors = data.tensors;
  for (const Statement& statement : program.statements) tensors[statement.target.id] = evaluator.execute(statement);
  return tensors;
}

} // namespace sparsec::oracle
