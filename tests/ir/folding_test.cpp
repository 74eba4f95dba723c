// The builder folds constants and identities without changing a result. Random expressions are computed twice in plain
// C++: as they were asked for, and as the builder left them.
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "ir/builder.h"
#include "ir/printer.h"

using namespace sparsec::ir;
using enum Opcode;

namespace {

/// Holds every integer, f32 and f64 exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

template <class Visit> Number with_type(Scalar scalar, const Visit& visit) {
  switch (scalar) {
  case Scalar::Bool: return visit(bool{});
  case Scalar::I8: return visit(int8_t{});
  case Scalar::I16: return visit(int16_t{});
  case Scalar::I32: return visit(int32_t{});
  case Scalar::I64: return visit(int64_t{});
  case Scalar::U8: return visit(uint8_t{});
  case Scalar::U16: return visit(uint16_t{});
  case Scalar::U32: return visit(uint32_t{});
  case Scalar::U64: return visit(uint64_t{});
  case Scalar::F32: return visit(float{});
  default: return visit(double{});
  }
}

template <class T> T on_integers(Opcode code, T a, T b) {
  constexpr int width = 8 * sizeof(T);
  auto x = static_cast<__int128>(Number(a)), y = static_cast<__int128>(Number(b)); // the cast back wraps
  auto bits = static_cast<std::make_unsigned_t<T>>(a);
  switch (code) {
  case Add: return T(x + y);
  case Sub: return T(x - y);
  case Mul: return T(uint64_t(a) * uint64_t(b));
  case Div: return b == 0 ? 0 : T(x / y);
  case Rem: return b == 0 ? 0 : T(x % y);
  case Neg: return T(-x);
  case Abs: return T(x < 0 ? -x : x);
  case Min: return std::min(a, b);
  case Max: return std::max(a, b);
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  case Not: return T(~a);
  case Shl: return T(uint64_t(a) << (b & (width - 1)));
  case Shr: return T(x >> (b & (width - 1)));
  case Popcount: return T(std::popcount(bits));
  default: return T(std::countl_zero(bits));
  }
}

template <class T> T on_floats(Opcode code, T a, T b) {
  switch (code) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case Div: return a / b;
  case Rem: return std::fmod(a, b);
  case Neg: return -a;
  case Abs: return std::abs(a);
  case Min: return std::isnan(a) || a < b ? a : b;
  default: return std::isnan(a) || a > b ? a : b;
  }
}

Number converted(Number value, Scalar from, Scalar to) {
  return with_type(to, [&]<class T>(T) -> Number {
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, bool>) return static_cast<T>(value);
    else if (!is_float(from)) return static_cast<T>(static_cast<__int128>(value));
    else if (value != value) return 0;
    else return static_cast<T>(std::clamp<Number>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  });
}

Number compute(Opcode code, Scalar from, Scalar to, const std::vector<Number>& operands) {
  Number a = operands.front(), b = operands.back();
  switch (code) {
  case Convert: return converted(a, from, to);
  case Select: return a != 0 ? operands[1] : b;
  case Eq: return a == b;
  case Ne: return a != b;
  case Lt: return a < b;
  case Le: return a <= b;
  default:
    return with_type(to, [&]<class T>(T) -> Number {
      if constexpr (std::is_same_v<T, bool>) return code == Not ? a == 0 : on_integers(code, uint8_t(a), uint8_t(b));
      else if constexpr (std::is_integral_v<T>) return on_integers(code, T(a), T(b));
      else return on_floats(code, T(a), T(b));
    });
  }
}

/// Expressions over constants and variables, in a func of their own.
class Expressions {
public:
  struct Term {
    Val built;
    Number expected;
  };

  Expressions(unsigned seed, bool has_variables) : random(seed), has_variables(has_variables) {}

  Scalar any_type() {
    using enum Scalar;
    return pick({Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64});
  }

  Term term(Scalar type, int depth) {
    if (depth == 0 || random() % 5 == 0) return leaf(type);
    Opcode code = any_op(type);
    bool compares = code == Eq || code == Ne || code == Lt || code == Le;
    Scalar from = code == Convert || compares ? any_type() : type;
    if (compares && from == Scalar::Bool) code = pick({Eq, Ne});

    std::vector<Term> operands;
    if (code == Select) operands.push_back(term(Scalar::Bool, depth - 1));
    operands.push_back(term(from, depth - 1));
    bool is_unary = code == Convert || code == Neg || code == Abs || code == Not || code == Popcount || code == Clz;
    if (!is_unary) operands.push_back(random() % 6 == 0 ? operands.back() : term(from, depth - 1));

    Vals built;
    std::vector<Number> expected;
    for (const Term& operand : operands) {
      built.push_back(operand.built);
      expected.push_back(operand.expected);
    }
    if ((code == Min || code == Max) && expected[0] == expected[1] && is_float(type)) code = Add; // either zero will do
    return {b.create_one(code, built, type), compute(code, from, type, expected)};
  }

  Number evaluate(const Value& value) const {
    if (value.region) return variables[value.index];
    if (value.constant && is_float(value.type.scalar)) return value.constant->number.real();
    if (value.constant && is_signed(value.type.scalar)) return value.constant->integer;
    if (value.constant) return static_cast<uint64_t>(value.constant->integer);
    std::vector<Number> operands;
    for (const Value* operand : value.op->operands) operands.push_back(evaluate(*operand));
    return compute(value.op->code, value.op->operands[0]->type.scalar, value.type.scalar, operands);
  }

  Module module;

private:
  template <class T> T pick(std::initializer_list<T> choices) { return choices.begin()[random() % choices.size()]; }

  Opcode any_op(Scalar type) {
    if (type == Scalar::Bool) return pick({And, Or, Xor, Not, Eq, Ne, Lt, Le, Select, Convert});
    if (is_float(type) || random() % 2) return pick({Add, Sub, Mul, Div, Rem, Neg, Abs, Min, Max, Select, Convert});
    return pick({Add, Sub, Mul, And, Or, Xor, Not, Shl, Shr, Popcount, Clz, Convert});
  }

  /// Mostly the numbers at which identities hold or arithmetic wraps.
  Term leaf(Scalar type) {
    auto bits = static_cast<int64_t>(random());
    auto power = static_cast<int64_t>(uint64_t{1} << random() % 64);
    auto sign = static_cast<int64_t>(uint64_t{1} << (8 * byte_size(type) - 1));
    int64_t integer = pick<int64_t>({0, 0, 1, 1, -1, 2, power, sign, ~sign, bits % 100, bits});
    double real = pick<double>({0.0, -0.0, 1, -1, 0.5, 0.1, INFINITY, -INFINITY, NAN, double(power), double(bits) / 7});
    Number value = is_float(type) ? converted(real, Scalar::F64, type) : converted(integer, Scalar::I64, type);
    if (has_variables && random() % 2) {
      variables.push_back(value);
      return {b.wrap(body.add_argument(type)), value};
    }
    return {is_float(type) ? b.real(type, real) : b.integer(type, type == Scalar::Bool ? value != 0 : integer), value};
  }

  std::mt19937_64 random;
  bool has_variables;
  std::vector<Number> variables;
  Region& body = module.body->append(std::make_unique<Op>(Op{Func})).add_region();
  Builder b{module, body};
};

void check_expressions(bool has_variables, int depth) {
  for (unsigned seed = 0; seed < 20000; ++seed) {
    Expressions expressions(seed, has_variables);
    auto [built, expected] = expressions.term(expressions.any_type(), depth);
    Number actual = expressions.evaluate(*built.value);
    bool same = actual == expected ? std::signbit(double(actual)) == std::signbit(double(expected))
                                   : actual != actual && expected != expected;
    REQUIRE_MESSAGE(same, "seed ", seed, ": ", double(actual), " for ", double(expected), print(expressions.module));
    if (!has_variables) REQUIRE_MESSAGE(built.value->constant.has_value(), print(expressions.module));
  }
}

} // namespace

TEST_CASE("an op on constants folds to what C++ computes") { check_expressions(false, 1); }

TEST_CASE("identities keep the value of an expression") { check_expressions(true, 3); }
