// The types of IR values.
#pragma once
#include <memory>
#include <string>

#include "ir/format.h"

namespace sparsec::ir {

/// `Global` is the device's memory (the host's, on a CPU); `Shared` a block's; `Private` a thread's.
enum class Space : uint8_t { Global, Shared, Private };

/// `f32`, the vector `f32x4`, `ptr<f32>`, `ptr<f32, shared>` or `tensor<f32, 2, csr>`.
struct Type {
  enum class Kind : uint8_t { Number, Pointer, Tensor };

  Kind kind = Kind::Number;
  Scalar scalar = Scalar::Bool; // the element of a vector, pointer or tensor
  Space space = Space::Global;
  uint16_t lanes = 1;
  std::shared_ptr<const Format> format;

  Type() = default;
  Type(Scalar scalar) : scalar(scalar) {}
  static Type vector(Scalar element, int lanes);
  static Type pointer(Scalar element, Space space = Space::Global);
  static Type tensor(Scalar element, Format format);

  bool is_number() const { return kind == Kind::Number; }
  bool is_vector() const { return lanes > 1; }
  bool is_pointer() const { return kind == Kind::Pointer; }
  bool is_tensor() const { return kind == Kind::Tensor; }
  /// A number of the same shape with another element.
  Type with(Scalar element) const { return vector(element, lanes); }
  bool operator==(const Type& other) const;
};

std::string spelling(const Type& type);

} // namespace sparsec::ir
