// The types of expressions, and how they combine.
#pragma once
#include <optional>
#include <string>

#include "ir/scalar.h"

namespace sparsec::frontend {

/// A scalar type, or the loose type of a literal, which takes a scalar type from where it stands.
struct ValueType {
  /// Two loose types combine to the later one.
  enum class Loose : uint8_t { No, None, Integer, Infinity, Real };

  Loose loose = Loose::No;
  ir::Scalar scalar = ir::Scalar::I64; // of a loose type, what it is with no context

  ValueType(ir::Scalar scalar) : scalar(scalar) {}
  ValueType(Loose loose) : loose(loose), scalar(loose >= Loose::Infinity ? ir::Scalar::F64 : ir::Scalar::I64) {}

  bool is_loose() const { return loose != Loose::No; }
  bool operator==(const ValueType&) const = default;
};

/// `bool` and `inf` count as integers.
enum class NumberKind { None, Integer, Real, Complex };

NumberKind kind_of(ValueType type);
/// The type that a stored element computes in.
ir::Scalar computed(ir::Scalar stored);
/// The type of an element when it is read.
ValueType read_type(ir::Scalar stored);
/// The type that two operands meet in; nothing if they need a cast.
std::optional<ValueType> common_type(ValueType a, ValueType b);
/// The type of an expression that is stored to, or stands beside, the type `context`.
ir::Scalar settled_type(ValueType type, std::optional<ir::Scalar> context);
std::string spelling(ValueType type);

} // namespace sparsec::frontend
