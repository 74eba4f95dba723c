// The matrices that speed is measured on.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sparsec::bench {

struct Csr {
  int rows = 0, columns = 0;
  std::vector<int> positions, coordinates; // coordinates ascend within a row
  std::vector<float> values;
};

struct Family {
  std::string_view name, summary;
  /// `size` scales the row count; at 1 a matrix is several times an H100's L2 cache.
  Csr (*make)(double size, uint64_t seed);
  /// The size that keeps the matrix's square under 10^9 products.
  double squared_size;
  /// Whether it is one of the nine that the schedules were first fitted to.
  bool fitted = true;
};

std::span<const Family> families();

/// Any matrix file that `sparsec run` reads.
Csr read_matrix(const std::string& path);

} // namespace sparsec::bench
