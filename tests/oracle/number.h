// The oracle's scalars. Like the rest of the oracle, they follow the language's manual and use none of the compiler.
#pragma once
#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace sparsec::oracle {

/// In the order of the C API's `sparsec_scalar`.
enum class Type { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128, Pattern };

constexpr bool is_integer(Type type) { return type <= Type::U64; }
constexpr bool is_complex(Type type) { return type == Type::C64 || type == Type::C128; }
constexpr bool is_unsigned(Type type) { return type >= Type::U8 && type <= Type::U64; }

const char* name_of(Type type);
int bytes_of(Type type);
/// The type that arithmetic on this one is done in.
Type computed_as(Type type);

/// A small integer is valid in every type, so converting one changes nothing.
struct Number {
  int64_t integer = 0;
  std::complex<double> value;
  /// At least the size of the value and of any partial result. Rounding errors are judged against it.
  double bound = 0;

  Number() = default;
  Number(int64_t n) : integer(n), value(double(n)), bound(std::abs(double(n))) {}
  Number(std::complex<double> value, double bound) : value(value), bound(bound) {}

  bool is_zero() const { return value == 0.0; }
};

/// `bits` as an integer type holds them.
Number wrapped(uint64_t bits, Type type);
/// `inf` or `-inf`, which in an integer type are its extremes.
Number infinity(Type type, bool negative);

using Bytes = std::vector<unsigned char>;

void append(Bytes& bytes, Number number, Type type);
Number load(const Bytes& bytes, size_t position, Type type);
/// Whether `actual` is what storing `expected` could give, with sums in any order.
bool agrees(Number actual, Number expected, Type type);
std::string spell(Number number, Type type);

} // namespace sparsec::oracle
