// Arithmetic on constants, and the identities that the builder applies.
#include "ir/fold.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace sparsec::ir {
namespace {

using enum Opcode;
using Number = std::complex<double>;

/// Rounds to nearest even, for a float of `digits` significant bits whose normal numbers have these exponents.
double round_to(double x, int digits, int lowest, int highest) {
  if (x == 0 || !std::isfinite(x)) return x;
  const int unit = std::max(std::ilogb(x), lowest) - digits + 1;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(x, -unit)), unit);
  return std::abs(rounded) >= std::ldexp(2.0, highest) ? std::copysign(INFINITY, x) : rounded;
}

double rounded(Scalar scalar, double x) {
  if (std::isnan(x)) return std::numeric_limits<double>::quiet_NaN();
  if (scalar == Scalar::F16) return round_to(x, 11, -14, 15);
  if (scalar == Scalar::BF16) return round_to(x, 8, -126, 127);
  return scalar == Scalar::F32 ? round_to(x, 24, -126, 127) : x;
}

Constant whole(uint64_t value) { return {int64_t(value)}; }
Constant fraction(Number value) { return {0, value}; }

Constant converted(Scalar from, Scalar to, const Constant& value) {
  const bool from_integer = is_integer(from) || from == Scalar::Bool;
  if (to == Scalar::Bool) return whole(from_integer ? value.integer != 0 : value.number != 0.0);
  if (from_integer && is_integer(to)) return value;
  if (from_integer) {
    const long double exact = from == Scalar::U64 ? (long double)uint64_t(value.integer) : (long double)value.integer;
    return fraction(real_part(to) == Scalar::F32 ? double(float(exact)) : double(exact));
  }
  if (!is_integer(to)) return value;
  const double x = std::trunc(value.number.real());
  const int bits = byte_size(to) * 8 - is_signed(to);
  const uint64_t highest = ~uint64_t(0) >> (64 - bits);
  if (std::isnan(x) || (x <= 0 && is_unsigned(to))) return {};
  if (std::abs(x) >= std::ldexp(1.0, bits)) return whole(x > 0 ? highest : ~highest);
  return whole(x < 0 ? uint64_t(int64_t(x)) : uint64_t(x));
}

std::optional<Constant> on_integers(Opcode code, Scalar scalar, int64_t a, int64_t b) {
  const auto x = uint64_t(a), y = uint64_t(b);
  const bool has_sign = is_signed(scalar), less = has_sign ? a < b : x < y;
  const int bits = byte_size(scalar) * 8;
  const uint64_t own_bits = x & ~uint64_t(0) >> (64 - bits), shift = y & (bits - 1);
  switch (code) {
  case Add: return whole(x + y);
  case Sub: return whole(x - y);
  case Mul: return whole(x * y);
  case Div: return whole(b == 0 ? 0 : !has_sign ? x / y : b == -1 ? -x : uint64_t(a / b));
  case Rem: return whole(b == 0 ? 0 : !has_sign ? x % y : b == -1 ? 0 : uint64_t(a % b));
  case Neg: return whole(-x);
  case Abs: return whole(has_sign && a < 0 ? -x : x);
  case Min: return whole(less ? x : y);
  case Max: return whole(less ? y : x);
  case And: return whole(x & y);
  case Or: return whole(x | y);
  case Xor: return whole(x ^ y);
  case Not: return whole(scalar == Scalar::Bool ? x == 0 : ~x);
  case Shl: return whole(x << shift);
  case Shr: return whole(has_sign ? uint64_t(a >> shift) : x >> shift);
  case Popcount: return whole(std::popcount(own_bits));
  case Clz: return whole(bits - std::bit_width(own_bits));
  case Eq: return whole(x == y);
  case Ne: return whole(x != y);
  case Lt: return whole(less);
  case Le: return whole(less || x == y);
  default: return std::nullopt;
  }
}

/// What real and complex numbers have in common.
template <class T> std::optional<Constant> on_field(Opcode code, T a, T b) {
  switch (code) {
  case Add: return fraction(a + b);
  case Sub: return fraction(a - b);
  case Mul: return fraction(a * b);
  case Div: return fraction(a / b);
  case Neg: return fraction(-a);
  case Abs: return fraction(std::abs(a));
  case Eq: return whole(a == b);
  case Ne: return whole(a != b);
  case Re: return fraction(std::real(a));
  case Im: return fraction(std::imag(a));
  case Sqrt: return fraction(std::sqrt(a));
  case Exp: return fraction(std::exp(a));
  case Log: return fraction(std::log(a));
  case Sin: return fraction(std::sin(a));
  case Cos: return fraction(std::cos(a));
  case Tanh: return fraction(std::tanh(a));
  case Expm1:
  case Log1p: return a == 0.0 ? std::optional(fraction(a)) : std::nullopt;
  default: return std::nullopt;
  }
}

std::optional<Constant> on_reals(Opcode code, double a, double b) {
  switch (code) {
  case Rem: return fraction(std::fmod(a, b));
  case Min: return fraction(std::isnan(a) || a < b ? a : b);
  case Max: return fraction(std::isnan(a) || a > b ? a : b);
  case Lt: return whole(a < b);
  case Le: return whole(a <= b);
  case Complex: return fraction({a, b});
  case Expm1: return fraction(std::expm1(a));
  case Log1p: return fraction(std::log1p(a));
  case Rsqrt: return fraction(1 / std::sqrt(a));
  case Exp2: return fraction(std::exp2(a));
  case Log2: return fraction(std::log2(a));
  case Tan: return fraction(std::tan(a));
  case Erf: return fraction(std::erf(a));
  case Floor: return fraction(std::floor(a));
  case Ceil: return fraction(std::ceil(a));
  case Pow: return fraction(std::pow(a, b));
  case Atan2: return fraction(std::atan2(a, b));
  default: return on_field(code, a, b);
  }
}

std::optional<Constant> evaluate(Opcode code, const Vals& operands, const Type& result) {
  auto is_number = [](Val operand) { return operand.value->constant && operand.type().is_number(); };
  if (operands.empty() || !std::ranges::all_of(operands, is_number)) return std::nullopt;
  const Scalar scalar = operands[0].scalar();
  const Constant &a = *operands[0].value->constant, &b = *operands.back().value->constant;
  if (code == Convert) return converted(scalar, result.scalar, a);
  if (code == Extract) return a;
  if (is_float(scalar)) return on_reals(code, a.number.real(), b.number.real());
  if (is_complex(scalar)) return on_field(code, a.number, b.number);
  return on_integers(code, scalar, a.integer, b.integer);
}

Val operand_of(Val value, size_t n) { return value.builder->wrap(value.value->op->operands[n]); }
bool is_made_of(Val value, Opcode code, Val part) {
  return value.value->is(code) && std::ranges::count(value.value->op->operands, part.value) > 0;
}

/// `code` is and or or.
Val simplify_lattice(Opcode code, Val a, Val b) {
  Builder& builder = *a.builder;
  const Val none = builder.zero(a.type()), all = builder.integer(a.type(), -1);
  const Val neutral = code == And ? all : none, absorbing = code == And ? none : all;
  if (b.same(neutral) || a.same(b)) return a;
  if (b.same(absorbing) || is_made_of(a, Not, b) || is_made_of(b, Not, a)) return absorbing;
  const Opcode dual = code == And ? Or : And;
  if (is_made_of(a, code, b) || is_made_of(b, dual, a)) return a;
  if (is_made_of(b, code, a) || is_made_of(a, dual, b)) return b;
  return {};
}

Val simplify_select(Val condition, Val yes, Val no) {
  Builder& b = *condition.builder;
  if (condition.known()) return condition.is(1) ? yes : no;
  if (yes.same(no)) return yes;
  if (condition.value->is(Not)) return b.select(operand_of(condition, 0), no, yes);
  auto repeats = [&](Val arm) { return arm.value->is(Select) && operand_of(arm, 0).same(condition); };
  if (repeats(yes)) return b.select(condition, operand_of(yes, 1), no);
  if (repeats(no)) return b.select(condition, yes, operand_of(no, 2));
  if (const Op* reduce = yes.value->op; yes.value->is(Reduce) && condition.value == reduce->result(0))
    if (yes.value->index == 1 && no.same(identity_of(b, reduce->region(1)))) return yes;
  if (yes.type() != condition.type()) return {};
  if (no.is(0) || no.same(condition)) return condition & yes;
  if (yes.is(1) || yes.same(condition)) return condition | no;
  if (yes.is(0)) return (!condition) & no;
  if (no.is(1)) return (!condition) | yes;
  return {};
}

Val simplify_convert(Val value, Scalar to) {
  if (value.scalar() == to) return value;
  if (!value.value->is(Convert)) return {};
  const Val source = operand_of(value, 0);
  if (source.scalar() == Scalar::Bool) return source.to(to);
  const bool integers = is_integer(source.scalar()) && is_integer(value.scalar()) && is_integer(to);
  const bool keeps_low_bits = byte_size(to) <= std::min(byte_size(source.scalar()), byte_size(value.scalar()));
  if (integers && keeps_low_bits) return source.to(to);
  const bool widened =
      is_float(source.scalar()) && is_float(value.scalar()) && byte_size(value.scalar()) > byte_size(source.scalar());
  return widened && source.scalar() == to ? source : Val{};
}

Val simplify_extract(Val vector, int at, int lanes) {
  if (lanes == vector.type().lanes) return vector;
  if (!vector.value->is(Vector)) return {};
  if (vector.value->op->operands.size() == 1) return vector.builder->splat(operand_of(vector, 0), lanes);
  return lanes == 1 ? operand_of(vector, at) : Val{};
}

/// Identities that hold for integers and bools alone. A constant operand of a commutative op is the second.
Val simplify_exact(Opcode code, Val a, Val b, const Type& result) {
  Builder& builder = *a.builder;
  switch (code) {
  case Add:
    if (b.is(0)) return a;
    if (b.known() && a.value->is(Add) && operand_of(a, 1).known()) return operand_of(a, 0) + (operand_of(a, 1) + b);
    if (b.value->is(Sub) && operand_of(b, 1).same(a)) return operand_of(b, 0);
    return a.value->is(Sub) && operand_of(a, 1).same(b) ? operand_of(a, 0) : Val{};
  case Sub:
    if (a.same(b)) return builder.zero(result);
    if (is_made_of(a, Add, b)) return operand_of(a, operand_of(a, 0).same(b));
    return b.known() ? a + -b : Val{};
  case Mul: return b.is(0) ? b : b.is(1) ? a : Val{};
  case Div:
  case Shl:
  case Shr: return a.is(0) || b.is(code == Div) ? a : Val{};
  case Rem: return a.is(0) || b.is(1) ? builder.zero(result) : Val{};
  case Xor: return b.is(0) ? a : Val{};
  case And:
  case Or: return simplify_lattice(code, a, b);
  case Not: return a.value->is(Not) ? operand_of(a, 0) : Val{};
  case Max:
    if (a.value->is(Size) && b.is(0)) return a;
    [[fallthrough]];
  case Min: return a.same(b) ? a : Val{};
  case Eq:
  case Le: return a.same(b) ? builder.integer(result, 1) : Val{};
  case Ne:
    if (a.value->is(Convert) && b.is(0) && operand_of(a, 0).scalar() == Scalar::Bool) return operand_of(a, 0);
    [[fallthrough]];
  case Lt: return a.same(b) ? builder.zero(result) : Val{};
  default: return {};
  }
}

} // namespace

Constant normalized(Scalar scalar, Constant value) {
  if (scalar == Scalar::Bool) return whole(value.integer != 0);
  if (is_integer(scalar)) {
    const int spare = 64 - byte_size(scalar) * 8;
    const uint64_t top = uint64_t(value.integer) << spare;
    return whole(is_signed(scalar) ? uint64_t(int64_t(top) >> spare) : top >> spare);
  }
  const Scalar part = real_part(scalar);
  return fraction({rounded(part, value.number.real()), is_complex(scalar) ? rounded(part, value.number.imag()) : 0});
}

Val identity_of(Builder& b, const Region& combine) {
  const Op* op = combine.arguments.size() == 2 ? combine.yielded()[0]->op : nullptr;
  auto is_argument = [&](const Value* operand) { return operand->region == &combine; };
  if (!op || op->operands.size() != 2 || op->operands[0] == op->operands[1] ||
      !std::ranges::all_of(op->operands, is_argument))
    return {};
  const Type type = op->result()->type;
  switch (op->code) {
  case Add:
  case Or:
  case Xor: return b.zero(type);
  case Mul: return is_complex(type.scalar) ? Val{} : b.integer(type, 1); // 1 times an infinite complex number is NaN
  case And: return b.integer(type, -1);
  case Min: return b.real(type, INFINITY);
  case Max: return b.real(type, -INFINITY);
  default: return {};
  }
}

Val fold(Builder& b, Opcode code, const Vals& operands, const Type& result, const Attributes& attributes) {
  if (operands.empty()) return {};
  if (const auto constant = evaluate(code, operands, result)) return b.wrap(b.module.constant(result, *constant));
  const Val first = operands[0], last = operands.back();
  switch (code) {
  case Select: return simplify_select(first, operands[1], last);
  case Convert: return simplify_convert(first, result.scalar);
  case Bitcast: return first.type() == result ? first : Val{};
  case Offset: return last.is(0) ? first : Val{};
  case Extract: return simplify_extract(first, int(attributes.integer("at")), result.lanes);
  case Vector:
    if (!first.value->constant || !std::ranges::all_of(operands, [&](Val lane) { return lane.same(first); })) return {};
    return b.wrap(b.module.constant(result, *first.value->constant));
  case Re:
  case Im: return first.value->is(Complex) ? operand_of(first, code == Im) : Val{};
  default: break;
  }
  if (!first.type().is_number()) return {};
  if (is_integer(first.scalar()) || first.scalar() == Scalar::Bool) return simplify_exact(code, first, last, result);
  const bool by_one = (code == Mul || code == Div) && last.value->constant && last.value->constant->number == 1.0;
  return by_one ? first : Val{};
}

} // namespace sparsec::ir
