// What a product of sparse matrices does at its limits, which take options or one device to reach.
#include "ir/text.h"
#include "tests/cli/invoke.h"

using namespace sparsec;
using namespace sparsec::test;

namespace {

constexpr const char* product = R"(
kernel product(A: i32[M, K] csr, B: i32[K, N] csr) -> (C: i32[M, N] csr) { C[i, j] = sum[k](A[i, k] * B[k, j]); }
)";

std::string full_matrix(int rows, int columns, int value) {
  std::string text =
      concat("%%MatrixMarket matrix coordinate integer general\n", rows, " ", columns, " ", rows * columns, "\n");
  for (int row = 1; row <= rows; ++row)
    for (int column = 1; column <= columns; ++column) text += concat(row, " ", column, " ", value, "\n");
  return text;
}

} // namespace

TEST_CASE("a product that outgrows its index type says what to change") {
  const Scratch files;
  const int side = 46341; // the least whose square passes 2^31
  const std::string message = refusal(cli::BadInput, {"run", files.write("product.sk", product), "--device", "cpu",
                                                      "-i", "A=" + files.write("a.mtx", full_matrix(side, 1, 1)), "-i",
                                                      "B=" + files.write("b.mtx", full_matrix(1, side, 1))});
  CHECK_CONTAINS(message, "'C' has too many entries for 32-bit positions; add 'index i64' to its format");
}

TEST_CASE("a GPU folds the products of very long rows across batches") {
  const Scratch files;
  const int length = 8200;
  succeed({"run", files.write("product.sk", product), "--device", "sim", "--tune", "product-batch=12000", "-i",
           "A=" + files.write("a.mtx", full_matrix(2, length, 3)), "-i",
           "B=" + files.write("b.mtx", full_matrix(length, 2, 5)), "-o", "C=" + files.path("c.mtx")});
  CHECK(files.read("c.mtx") == full_matrix(2, 2, 15 * length));
}
