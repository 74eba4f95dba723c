// What is asked of every contender: an operation and its operands, in the machine's memory.
#pragma once
#include <stdexcept>
#include <vector>

#include "bench/families.h"
#include "bench/machine.h"

namespace sparsec::bench {

/// `x` and `y` are dense and row-major, with `width` columns.
enum class Operation {
  Product,           // out = A x
  MinPlusProduct,    // the same over min_plus
  TransposedProduct, // out = A' x
  SampledProduct,    // out = the entries of y x' at A's positions
  Sum,               // A + B
  Square,            // A A
  MaskedSquareSum,   // out = the sum of the entries of A A at A's positions
  Transposition,     // A'
};

/// Whether the result is a new sparse matrix, and not `out`.
constexpr bool assembles(Operation operation) {
  return operation == Operation::Sum || operation == Operation::Square || operation == Operation::Transposition;
}

struct CsrView {
  int rows = 0, columns = 0, entries = 0;
  int *positions = nullptr, *coordinates = nullptr;
  void* values = nullptr;
};

struct Matrix {
  Csr host;
  Buffer positions, coordinates, values;
  Buffer entry_rows; // the row of each entry

  explicit Matrix(Csr csr);
  CsrView view() const;
};

/// The operation is not defined on this matrix.
struct Inapplicable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Problem {
  Operation operation;
  bool f64; // of the values; sparse results are always f32
  int width;
  const Matrix& matrix;
  CsrView a, b;
  Buffer f64_values, x, y, out;

  /// `second` is B, which only `Sum` has.
  Problem(Operation operation, bool f64, int width, const Matrix& matrix, const Matrix* second);
  size_t value_bytes() const { return f64 ? sizeof(double) : sizeof(float); }
  size_t matrix_bytes(const CsrView& m) const;
  /// What moving each operand and the result once comes to.
  size_t least_bytes(const CsrView& result) const;
};

/// One way to solve a problem, with everything that can be done ahead of time done.
struct Contender {
  Call run;
  /// Waits for the last run, and returns its sparse result or sees that its other result is in `out`.
  std::function<CsrView()> result = [] { return CsrView{}; };
};

struct Peer {
  std::string name;
  /// Throws if the library does not take this problem. So may the first run.
  std::function<Contender()> prepare;
};

/// Every way that the other libraries have to solve the problem, the likeliest to win first.
std::vector<Peer> peers(const Problem& problem);

} // namespace sparsec::bench
