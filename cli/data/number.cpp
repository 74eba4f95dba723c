// Loading, storing, parsing and printing single numbers.
#include "cli/data/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "ir/text.h"

namespace sparsec::data {
namespace {

using ir::Scalar;

static_assert(std::numeric_limits<long double>::digits >= 64, "a Number must hold every 64-bit integer");

/// A 16-bit float with so many bits of fraction.
template <int fraction_bits> struct Half {
  static constexpr int bias = (1 << (14 - fraction_bits)) - 1, one = 1 << fraction_bits;
  static constexpr int sign = 0x8000, infinity = sign - one;

  Half() = default;
  explicit Half(long double value) : bits(magnitude_bits(std::abs(value)) | (std::signbit(value) ? sign : 0)) {}

  explicit operator long double() const {
    int magnitude = bits & ~sign, exponent = std::max(magnitude >> fraction_bits, 1);
    float value = magnitude > infinity    ? NAN
                  : magnitude == infinity ? INFINITY
                                          : std::ldexp(static_cast<float>(magnitude - (exponent - 1) * one),
                                                       exponent - bias - fraction_bits);
    return bits & sign ? -value : value;
  }

  static int magnitude_bits(long double magnitude) {
    if (std::isnan(magnitude)) return infinity | one / 2;
    int exponent = std::max(std::ilogb(magnitude), 1 - bias);
    if (exponent > bias) return infinity;
    // Rounding up to the next power of two carries into the exponent.
    return (exponent + bias - 1) * one + static_cast<int>(std::rint(std::ldexp(magnitude, fraction_bits - exponent)));
  }

  uint16_t bits = 0;
};

/// Calls `use` with a value of the C++ type that stores the scalar, or each of its two parts.
template <class Use> auto with_storage(Scalar scalar, const Use& use) {
  switch (ir::real_part(scalar)) {
  case Scalar::I8: return use(int8_t{});
  case Scalar::I16: return use(int16_t{});
  case Scalar::I32: return use(int32_t{});
  case Scalar::I64: return use(int64_t{});
  case Scalar::U16: return use(uint16_t{});
  case Scalar::U32: return use(uint32_t{});
  case Scalar::U64: return use(uint64_t{});
  case Scalar::F16: return use(Half<10>{});
  case Scalar::BF16: return use(Half<7>{});
  case Scalar::F32: return use(float{});
  case Scalar::F64: return use(double{});
  default: return use(uint8_t{});
  }
}

template <class T> long double load_part(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<long double>(value);
}

template <class T> bool store_part(long double number, std::byte* to) {
  if constexpr (std::is_integral_v<T>)
    if (!(number >= std::numeric_limits<T>::min() && number <= std::numeric_limits<T>::max())) return false;
  auto value = static_cast<T>(number);
  std::memcpy(to, &value, sizeof value);
  auto stored = static_cast<long double>(value);
  return std::is_integral_v<T> ? stored == number : !std::isinf(stored) || std::isinf(number);
}

template <class T> std::optional<long double> parse_whole(std::string_view word) {
  T value{};
  auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return value;
}

template <class T> void append_shortest(std::string& text, T value) {
  char digits[64];
  text.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
}

void append_part(std::string& text, Scalar part, long double value) {
  if (std::isnan(value)) text += "nan";
  else if (part == Scalar::F64) append_shortest(text, static_cast<double>(value));
  else if (ir::is_float(part)) append_shortest(text, static_cast<float>(value));
  else if (ir::is_signed(part)) append_shortest(text, static_cast<int64_t>(value));
  else append_shortest(text, static_cast<uint64_t>(value));
}

} // namespace

bool Number::is_integer() const { return im == 0 && std::isfinite(re) && re == std::rint(re); }

Number load_number(Scalar scalar, const std::byte* from) {
  if (scalar == Scalar::Pattern) return {1};
  return with_storage(scalar, [&]<class T>(T) {
    return Number{load_part<T>(from), ir::is_complex(scalar) ? load_part<T>(from + sizeof(T)) : 0};
  });
}

bool store_number(Scalar scalar, Number number, std::byte* to) {
  if (scalar == Scalar::Pattern) return true;
  if (scalar == Scalar::Bool) number = {number.is_zero() ? 0.0L : 1.0L};
  return with_storage(scalar, [&]<class T>(T) {
    return store_part<T>(number.re, to) &&
           (ir::is_complex(scalar) ? store_part<T>(number.im, to + sizeof(T)) : number.im == 0);
  });
}

std::string misfit(Scalar scalar, Number number) {
  std::string text;
  if (number.is_integer() && std::abs(number.re) < 1e20L) append_shortest(text, number.re);
  else append_part(text, Scalar::F64, number.re);
  if (number.im != 0) {
    if (!(number.im < 0)) text += '+';
    append_part(text, Scalar::F64, number.im);
    text += 'i';
  }
  return concat(text, " does not fit in ", ir::spelling(scalar));
}

std::optional<long double> parse_real(std::string_view word, bool for_integer) {
  if (auto common = for_integer ? parse_whole<int64_t>(word) : parse_whole<double>(word)) return common;
  std::string plain(word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word);
  std::ranges::replace_if(plain, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  if (auto value = for_integer ? std::nullopt : parse_whole<double>(plain)) return value;
  return parse_whole<long double>(plain);
}

void append_number(std::string& text, Scalar scalar, const std::byte* from) {
  Number number = load_number(scalar, from);
  append_part(text, ir::real_part(scalar), number.re);
  if (!ir::is_complex(scalar)) return;
  text += ' ';
  append_part(text, ir::real_part(scalar), number.im);
}

} // namespace sparsec::data
