// The arithmetic of levels, and the walk over a tensor's stored entries.
#include "cli/data/tensor.h"

#include <unistd.h>

#include "ir/text.h"

namespace sparsec::data {
namespace {

class EntryWalk {
public:
  EntryWalk(const Tensor& tensor, const EntryVisitor& visit, int64_t limit)
      : tensor(tensor), visit(visit), remaining(limit), point(tensor.sizes.size()) {}

  void descend(size_t depth, int64_t parent) {
    if (depth == tensor.levels.size()) {
      visit(point, parent);
      --remaining;
      return;
    }
    const ir::Level& level = tensor.format.levels[depth];
    auto [begin, end] = children(depth, parent);
    for (int64_t position = begin; position < end && remaining > 0; ++position) {
      int64_t stored = level.kind == ir::LevelKind::Dense ? position - begin : coordinate(depth, position);
      int64_t part = level.split == ir::Split::Quotient ? stored * level.block : stored;
      point[level.dimension] += part;
      descend(depth + 1, position);
      point[level.dimension] -= part;
    }
  }

private:
  int64_t index(const Bytes& array, int64_t at) const {
    return tensor.format.index == ir::Scalar::I32 ? view<int32_t>(array)[at] : view<int64_t>(array)[at];
  }

  std::pair<int64_t, int64_t> children(size_t depth, int64_t parent) const {
    const ir::Level& level = tensor.format.levels[depth];
    const Bytes& positions = tensor.levels[depth].positions;
    if (level.has_positions()) return {index(positions, parent), index(positions, parent + 1)};
    int64_t each = level.kind == ir::LevelKind::Dense       ? extent(level, tensor.sizes)
                   : level.kind == ir::LevelKind::TwoOfFour ? 2
                                                            : 1;
    return {parent * each, (parent + 1) * each};
  }

  int64_t coordinate(size_t depth, int64_t position) const {
    const Bytes& coordinates = tensor.levels[depth].coordinates;
    if (tensor.format.levels[depth].kind != ir::LevelKind::TwoOfFour) return index(coordinates, position);
    return view<uint8_t>(coordinates)[position / 4] >> (position % 4 * 2) & 3;
  }

  const Tensor& tensor;
  const EntryVisitor& visit;
  int64_t remaining;
  std::vector<int64_t> point;
};

} // namespace

int64_t extent(const ir::Level& level, std::span<const int64_t> sizes) {
  if (level.split == ir::Split::Remainder) return level.block;
  return level_coordinate(level, sizes[level.dimension]);
}

int64_t level_coordinate(const ir::Level& level, int64_t coordinate) {
  if (level.split == ir::Split::Whole) return coordinate;
  return level.split == ir::Split::Quotient ? coordinate / level.block : coordinate % level.block;
}

std::string spell_sizes(std::span<const int64_t> sizes) { return sizes.empty() ? "scalar" : join(sizes, " x "); }

int64_t checked_product(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw Error(concat(a, " x ", b, " elements are more than memory holds"));
  return product;
}

Bytes zeros(int64_t count, int element_bytes) {
  int64_t bytes = checked_product(count, element_bytes);
  if (bytes / sysconf(_SC_PAGESIZE) > sysconf(_SC_PHYS_PAGES))
    throw Error(concat("an array of ", count, " elements (", bytes >> 30,
                       " GiB) is more than memory holds; a format with no dense level, such as coo, needs none"));
  return Bytes(bytes, std::byte{0});
}

Tensor dense_tensor(ir::Scalar scalar, const ir::Format& format, std::vector<int64_t> sizes, Bytes values) {
  Tensor tensor{scalar, format, std::move(sizes), {}, std::move(values)};
  for (const ir::Level& level : format.levels)
    tensor.levels.push_back({.count = checked_product(tensor.count(), extent(level, tensor.sizes))});
  return tensor;
}

void for_each_entry(const Tensor& tensor, const EntryVisitor& visit, int64_t limit) {
  if (tensor.count() > 0) EntryWalk(tensor, visit, limit).descend(0, 0);
}

} // namespace sparsec::data
