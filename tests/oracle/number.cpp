// Scalars in memory, and how near two must be.
#include "tests/oracle/number.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <sstream>

namespace sparsec::oracle {
namespace {

struct Traits {
  const char* name;
  int bytes;
  Type computed;
  int fraction_bits = 0; // of a 16-bit float
};

const Traits& traits(Type type) {
  using enum Type;
  static constexpr Traits table[] = {
      {"bool", 1, Bool}, {"i8", 1, I32},      {"i16", 2, I32},     {"i32", 4, I32},
      {"i64", 8, I64},   {"u8", 1, I32},      {"u16", 2, I32},     {"u32", 4, U32},
      {"u64", 8, U64},   {"f16", 2, F32, 10}, {"bf16", 2, F32, 7}, {"f32", 4, F32},
      {"f64", 8, F64},   {"c64", 8, C64},     {"c128", 16, C128},  {"pattern", 0, Pattern}};
  return table[int(type)];
}

int exponent_bias(int fraction_bits) { return (1 << (14 - fraction_bits)) - 1; }

double from_half(uint16_t bits, int fraction_bits) {
  const int bias = exponent_bias(fraction_bits), exponent = (bits & 0x7fff) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1), leading = exponent ? 1 << fraction_bits : 0;
  const double size = exponent > 2 * bias
                          ? (fraction ? NAN : INFINITY)
                          : std::ldexp(leading + fraction, std::max(exponent, 1) - bias - fraction_bits);
  return bits >> 15 ? -size : size;
}

uint16_t to_half(double value, int fraction_bits) {
  const int bias = exponent_bias(fraction_bits), infinite = (2 * bias + 1) << fraction_bits;
  int bits = infinite;
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), 1 - bias);
    const int significand = int(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
    bits = std::min(((exponent + bias - 1) << fraction_bits) + significand, infinite);
  }
  return uint16_t(bits | (std::signbit(value) ? 0x8000 : 0));
}

uint64_t float_bits(double value, int bytes, int fraction_bits) {
  if (bytes == 2) return to_half(value, fraction_bits);
  return bytes == 4 ? std::bit_cast<uint32_t>(float(value)) : std::bit_cast<uint64_t>(value);
}

double float_value(uint64_t bits, int bytes, int fraction_bits) {
  if (bytes == 2) return from_half(uint16_t(bits), fraction_bits);
  return bytes == 4 ? std::bit_cast<float>(uint32_t(bits)) : std::bit_cast<double>(bits);
}

int part_bytes(Type type) { return bytes_of(type) / (is_complex(type) ? 2 : 1); }

} // namespace

const char* name_of(Type type) { return traits(type).name; }

int bytes_of(Type type) { return traits(type).bytes; }

Type computed_as(Type type) { return traits(type).computed; }

Number wrapped(uint64_t bits, Type type) {
  if (type == Type::Bool) return bits != 0;
  const int unused = 64 - 8 * bytes_of(type);
  return is_unsigned(type) ? int64_t(bits << unused >> unused) : int64_t(bits << unused) >> unused;
}

Number infinity(Type type, bool negative) {
  if (!is_integer(type)) return {negative ? -HUGE_VAL : HUGE_VAL, 0};
  const uint64_t least = is_unsigned(type) ? 0 : uint64_t(1) << (8 * bytes_of(type) - 1);
  return wrapped(negative ? least : least - 1, type);
}

void append(Bytes& bytes, Number number, Type type) {
  const int size = part_bytes(type), fraction_bits = traits(type).fraction_bits;
  const auto put = [&](uint64_t bits) {
    for (int byte = 0; byte < size; ++byte) bytes.push_back(uint8_t(bits >> 8 * byte));
  };
  if (type == Type::Pattern) return;
  if (is_integer(type)) return put(wrapped(number.integer, type).integer);
  put(float_bits(number.value.real(), size, fraction_bits));
  if (is_complex(type)) put(float_bits(number.value.imag(), size, fraction_bits));
}

Number load(const Bytes& bytes, size_t position, Type type) {
  if (type == Type::Pattern) return 1;
  const int size = part_bytes(type), fraction_bits = traits(type).fraction_bits;
  const auto part = [&](int which) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes.at(position * bytes_of(type) + which * size), size);
    return bits;
  };
  if (type == Type::Bool) return int64_t(part(0)); // so that a byte other than 0 or 1 shows
  if (is_integer(type)) return wrapped(part(0), type);
  const std::complex value(float_value(part(0), size, fraction_bits),
                           is_complex(type) ? float_value(part(1), size, fraction_bits) : 0);
  return {value, std::abs(value)};
}

bool agrees(Number actual, Number expected, Type type) {
  if (type == Type::Pattern) return true;
  if (is_integer(type)) return actual.integer == wrapped(expected.integer, type).integer;
  if (actual.value == expected.value) return true;
  const double slack = expected.bound * (part_bytes(type) == 8 ? 1e-13 : 1e-5);
  if (const int fraction_bits = traits(type).fraction_bits) {
    const auto stored = [&](double value) { return from_half(to_half(value, fraction_bits), fraction_bits); };
    return stored(expected.value.real() - slack) <= actual.value.real() &&
           actual.value.real() <= stored(expected.value.real() + slack);
  }
  return std::abs(actual.value - expected.value) <= slack;
}

std::string spell(Number number, Type type) {
  std::ostringstream text;
  text.precision(10);
  if (is_integer(type)) text << number.integer;
  else if (is_complex(type)) text << number.value;
  else text << number.value.real();
  return text.str();
}

} // namespace sparsec::oracle
