// The scalar types of the language and of the IR.
#pragma once
#include <cstdint>
#include <optional>
#include <string_view>

namespace sparsec::ir {

/// `Pattern` is only ever the element of a sparse tensor that stores no values.
enum class Scalar : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128, Pattern };

constexpr bool is_signed(Scalar s) { return s >= Scalar::I8 && s <= Scalar::I64; }
constexpr bool is_unsigned(Scalar s) { return s >= Scalar::U8 && s <= Scalar::U64; }
constexpr bool is_integer(Scalar s) { return is_signed(s) || is_unsigned(s); }
constexpr bool is_float(Scalar s) { return s >= Scalar::F16 && s <= Scalar::F64; }
constexpr bool is_complex(Scalar s) { return s == Scalar::C64 || s == Scalar::C128; }

/// The type of the real and imaginary parts; any other type is its own.
constexpr Scalar real_part(Scalar s) { return s == Scalar::C64 ? Scalar::F32 : s == Scalar::C128 ? Scalar::F64 : s; }

/// Bytes in memory: 1 for `bool`, 0 for `pattern`.
int byte_size(Scalar scalar);
std::string_view spelling(Scalar scalar);
std::optional<Scalar> find_scalar(std::string_view spelling);

} // namespace sparsec::ir
