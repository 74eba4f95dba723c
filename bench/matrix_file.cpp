// Matrices from files, through the readers of `sparsec run`.
#include "bench/families.h"
#include "cli/data/io.h"

namespace sparsec::bench {

Csr read_matrix(const std::string& path) {
  const data::Tensor tensor = data::load(path, ir::Scalar::F32, *ir::named_format("csr", 2));
  const auto positions = data::view<int>(tensor.levels[1].positions);
  const auto coordinates = data::view<int>(tensor.levels[1].coordinates);
  const auto values = data::view<float>(tensor.values);
  return {int(tensor.sizes[0]),
          int(tensor.sizes[1]),
          {positions.begin(), positions.end()},
          {coordinates.begin(), coordinates.end()},
          {values.begin(), values.end()}};
}

} // namespace sparsec::bench
