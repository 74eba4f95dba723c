// Makes the operands of a problem.
#include "bench/problem.h"

#include "bench/arrays.h"

namespace sparsec::bench {

Matrix::Matrix(Csr csr)
    : host(std::move(csr)), positions(Buffer::of<int>(host.positions)), coordinates(Buffer::of<int>(host.coordinates)),
      values(Buffer::of<float>(host.values)), entry_rows(rows_of_entries(view())) {}

CsrView Matrix::view() const {
  return {host.rows,    host.columns, int(host.values.size()), positions.data<int>(), coordinates.data<int>(),
          values.data()};
}

Problem::Problem(Operation operation, bool f64, int width, const Matrix& matrix, const Matrix* second)
    : operation(operation), f64(f64), width(width), matrix(matrix), a(matrix.view()),
      b(second ? second->view() : CsrView{}) {
  if (f64) {
    f64_values = widened(matrix.values);
    a.values = f64_values.data();
  }
  const auto operand = [&](size_t rows, uint64_t seed) { return random_values(rows * width, f64, seed); };
  const auto result = [&](size_t count) { return Buffer(count * value_bytes()); };
  switch (operation) {
  case Operation::Product:
  case Operation::MinPlusProduct:
    x = operand(a.columns, 1);
    out = result(size_t(a.rows) * width);
    break;
  case Operation::TransposedProduct:
    x = operand(a.rows, 1);
    out = result(size_t(a.columns) * width);
    break;
  case Operation::SampledProduct:
    x = operand(a.columns, 1);
    y = operand(a.rows, 2);
    out = result(a.entries);
    break;
  case Operation::MaskedSquareSum: out = result(1); [[fallthrough]];
  case Operation::Square:
    if (a.rows != a.columns) throw Inapplicable("the matrix is not square");
    break;
  case Operation::Sum:
  case Operation::Transposition: break;
  }
}

size_t Problem::matrix_bytes(const CsrView& m) const {
  return m.rows * sizeof(int) + m.entries * (sizeof(int) + value_bytes());
}

size_t Problem::least_bytes(const CsrView& result) const {
  const size_t unread = operation == Operation::SampledProduct ? a.entries * value_bytes() : 0;
  return matrix_bytes(a) - unread + matrix_bytes(b) + matrix_bytes(result) + x.bytes() + y.bytes() + out.bytes();
}

} // namespace sparsec::bench
