// Putting entries into a storage format.
#pragma once
#include "cli/data/number.h"
#include "cli/data/tensor.h"

namespace sparsec::data {

/// Entries in any order, perhaps repeated, whose coordinates count from 0 and are within `sizes`.
struct Entries {
  ir::Scalar scalar;
  std::vector<int64_t> sizes;
  std::vector<Array<int64_t>> coordinates; // one array for each dimension
  Bytes values;
  int64_t count = 0;

  Entries(ir::Scalar scalar, std::vector<int64_t> sizes);
  void reserve(int64_t entries);
  /// False if the scalar type cannot hold the value.
  [[nodiscard]] bool add(std::span<const int64_t> point, Number value);
  void append(const Entries& more);

private:
  int value_bytes;
};

/// Sorts the entries, sums those at one point, and pads as the format says.
Tensor pack(Entries entries, const ir::Format& format);
/// The same tensor with another type and format. From dense to sparse, zeros are left out.
Tensor convert(Tensor tensor, ir::Scalar scalar, const ir::Format& format);

} // namespace sparsec::data
