// The types of expressions, and how they combine.
#include "frontend/value_type.h"

#include <algorithm>

namespace sparsec::frontend {

using ir::Scalar;
using Loose = ValueType::Loose;

NumberKind kind_of(ValueType type) {
  if (type.loose == Loose::None) return NumberKind::None;
  if (type.loose == Loose::Infinity) return NumberKind::Integer;
  if (is_complex(type.scalar)) return NumberKind::Complex;
  return is_float(type.scalar) ? NumberKind::Real : NumberKind::Integer;
}

Scalar computed(Scalar stored) {
  if (stored == Scalar::Pattern) return Scalar::Bool;
  if (stored == Scalar::Bool || byte_size(stored) >= 4) return stored;
  return is_float(stored) ? Scalar::F32 : Scalar::I32;
}

ValueType read_type(Scalar stored) {
  return stored == Scalar::Pattern ? ValueType(Loose::Integer) : ValueType(computed(stored));
}

std::optional<ValueType> common_type(ValueType a, ValueType b) {
  if (a == b || b == Loose::None) return a;
  if (a == Loose::None) return b;
  if (a == Scalar::Bool) a = Loose::Integer;
  if (b == Scalar::Bool) b = Loose::Integer;
  if (a.is_loose() && b.is_loose()) return std::max(a.loose, b.loose);
  if (b.is_loose()) std::swap(a, b);
  if (a.is_loose()) return kind_of(a) > kind_of(b) ? ValueType(Scalar::F64) : b;
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (kind_of(a) != kind_of(b)) return a == Scalar::F64 ? ValueType(Scalar::C128) : b;
  if (byte_size(a.scalar) > byte_size(b.scalar)) std::swap(a, b);
  bool holds_both = is_signed(b.scalar) && byte_size(b.scalar) > byte_size(a.scalar);
  if (is_signed(a.scalar) != is_signed(b.scalar) && !holds_both) return std::nullopt;
  return b;
}

Scalar settled_type(ValueType type, std::optional<Scalar> context) {
  bool is_number = context && *context != Scalar::Bool && *context != Scalar::Pattern;
  return type.is_loose() && is_number && kind_of(*context) >= kind_of(type) ? *context : type.scalar;
}

std::string spelling(ValueType type) {
  switch (type.loose) {
  case Loose::No: return std::string(ir::spelling(type.scalar));
  case Loose::None: return "'none'";
  case Loose::Integer: return "an integer";
  case Loose::Infinity: return "'inf'";
  default: return "a fraction";
  }
}

} // namespace sparsec::frontend
