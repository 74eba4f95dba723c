// Scalars and types: their sizes and spellings.
#include "ir/type.h"

#include "ir/text.h"

namespace sparsec::ir {
namespace {

constexpr struct {
  std::string_view spelling;
  int bytes;
} scalars[] = {{"bool", 1}, {"i8", 1},  {"i16", 2},  {"i32", 4}, {"i64", 8}, {"u8", 1},  {"u16", 2},   {"u32", 4},
               {"u64", 8},  {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8}, {"c64", 8}, {"c128", 16}, {"pattern", 0}};

} // namespace

int byte_size(Scalar scalar) { return scalars[size_t(scalar)].bytes; }
std::string_view spelling(Scalar scalar) { return scalars[size_t(scalar)].spelling; }

std::optional<Scalar> find_scalar(std::string_view spelling) {
  for (size_t n = 0; n < std::size(scalars); ++n)
    if (scalars[n].spelling == spelling) return Scalar(n);
  return std::nullopt;
}

Type Type::vector(Scalar element, int lanes) {
  Type type(element);
  type.lanes = uint16_t(lanes);
  return type;
}

Type Type::pointer(Scalar element, Space space) {
  Type type(element);
  type.kind = Kind::Pointer;
  type.space = space;
  return type;
}

Type Type::tensor(Scalar element, Format format) {
  Type type(element);
  type.kind = Kind::Tensor;
  type.format = std::make_shared<const Format>(std::move(format));
  return type;
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && scalar == other.scalar && space == other.space && lanes == other.lanes &&
         (format == other.format || *format == *other.format);
}

std::string spelling(const Type& type) {
  const std::string_view element = spelling(type.scalar);
  if (type.is_tensor()) return concat("tensor<", element, ", ", type.format->rank, ", ", spelling(*type.format), ">");
  if (type.is_pointer())
    return concat("ptr<", element, type.space == Space::Shared ? ", shared" : "",
                  type.space == Space::Private ? ", private" : "", ">");
  return type.is_vector() ? concat(element, "x", type.lanes) : concat(element);
}

} // namespace sparsec::ir
