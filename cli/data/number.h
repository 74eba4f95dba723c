// Single numbers: between text, and the memory of each scalar type.
#pragma once
#include <cstddef>
#include <optional>
#include <string>

#include "ir/scalar.h"

namespace sparsec::data {

/// Holds any value of any scalar type exactly.
struct Number {
  long double re = 0, im = 0;

  bool is_zero() const { return re == 0 && im == 0; }
  bool is_integer() const;
};

/// A `pattern` reads as 1.
Number load_number(ir::Scalar scalar, const std::byte* from);
/// Floats round, and a `bool` is whether the number is not zero. False if the type cannot hold the number.
[[nodiscard]] bool store_number(ir::Scalar scalar, Number number, std::byte* to);
/// The message for when `store_number` fails.
std::string misfit(ir::Scalar scalar, Number number);

/// `3`, `+2.0`, `.5e-3`, `1.5D+1`, `inf`, `nan`. If it is meant for an integer, all 64 bits are kept.
std::optional<long double> parse_real(std::string_view word, bool for_integer);
/// Appends the shortest text that reads back as the same value; a complex value is two words.
void append_number(std::string& text, ir::Scalar scalar, const std::byte* from);

} // namespace sparsec::data
