// SuiteSparse:GraphBLAS on copies of the operands in its own layout, made ahead of the timing.
extern "C" {
#include <GraphBLAS.h>
}

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "bench/cpu/peers.h"
#include "ir/text.h"

namespace sparsec::bench {
namespace {

using Object = std::shared_ptr<GB_Matrix_opaque>;

void check(GrB_Info status) {
  if (status != GrB_SUCCESS) throw std::runtime_error(concat("GraphBLAS error ", int(status)));
}

/// A vector is a matrix of one column, which GraphBLAS treats alike.
Object empty(const Problem& problem, GrB_Index rows, GrB_Index columns) {
  GrB_Matrix handle = nullptr;
  check(GrB_Matrix_new(&handle, problem.f64 ? GrB_FP64 : GrB_FP32, rows, columns));
  return {handle, [](GrB_Matrix owned) { GrB_Matrix_free(&owned); }};
}

/// GraphBLAS takes over the arrays that it is given, and frees them with `free`.
void* given_copy(const void* data, size_t bytes) {
  void* copy = std::malloc(bytes + 1);
  machine::copy(copy, data, bytes);
  return copy;
}

GrB_Index* given_indices(const int* indices, size_t count) {
  auto* copy = static_cast<GrB_Index*>(std::malloc((count + 1) * sizeof(GrB_Index)));
  std::copy_n(indices, count, copy);
  return copy;
}

Object sparse(const Problem& problem, const CsrView& m) {
  const size_t value_bytes = m.entries * problem.value_bytes();
  GrB_Index *positions = given_indices(m.positions, m.rows + 1), *coordinates = given_indices(m.coordinates, m.entries);
  void* values = given_copy(m.values, value_bytes);
  Object object = empty(problem, m.rows, m.columns);
  check(GxB_Matrix_pack_CSR(object.get(), &positions, &coordinates, &values, (m.rows + 1) * sizeof(GrB_Index),
                            m.entries * sizeof(GrB_Index), value_bytes, false, false, nullptr));
  return object;
}

void pack_full(const Problem& problem, const Object& object, void* values, size_t bytes) {
  check((problem.width == 1 ? GxB_Matrix_pack_FullC : GxB_Matrix_pack_FullR)(object.get(), &values, bytes, false,
                                                                             nullptr));
}

void* unpack_full(const Problem& problem, const Object& object) {
  void* values = nullptr;
  GrB_Index bytes = 0;
  check((problem.width == 1 ? GxB_Matrix_unpack_FullC : GxB_Matrix_unpack_FullR)(object.get(), &values, &bytes, nullptr,
                                                                                 nullptr));
  return values;
}

Object dense(const Problem& problem, const Buffer& data) {
  Object object = empty(problem, data.bytes() / problem.value_bytes() / problem.width, problem.width);
  pack_full(problem, object, given_copy(data.data(), data.bytes()), data.bytes());
  return object;
}

struct Entries {
  std::vector<GrB_Index> rows, columns;
  std::vector<double> values;
};

/// In storage order.
Entries entries_of(const Object& object) {
  GrB_Index count = 0;
  check(GrB_Matrix_nvals(&count, object.get()));
  Entries e{std::vector<GrB_Index>(count + 1), std::vector<GrB_Index>(count + 1), std::vector<double>(count + 1)};
  check(GrB_Matrix_extractTuples_FP64(e.rows.data(), e.columns.data(), e.values.data(), &count, object.get()));
  e.values.resize(count);
  return e;
}

void store_in_out(const Problem& problem, const Object& object) {
  const Entries e = entries_of(object);
  machine::fill(problem.out.data(), 0, problem.out.bytes());
  for (size_t p = 0; p < e.values.size(); ++p) {
    const size_t at = problem.operation == Operation::SampledProduct ? p : e.rows[p] * problem.width + e.columns[p];
    if (problem.f64) problem.out.data<double>()[at] = e.values[p];
    else problem.out.data<float>()[at] = float(e.values[p]);
  }
}

GrB_Semiring plus_times(const Problem& problem) {
  return problem.f64 ? GrB_PLUS_TIMES_SEMIRING_FP64 : GrB_PLUS_TIMES_SEMIRING_FP32;
}

/// With `in_place`, the product is added to a full result, cleared first; GraphBLAS then allocates nothing for it.
Contender dense_product(const Problem& problem, bool in_place) {
  const Object a = sparse(problem, problem.a), x = dense(problem, problem.x), out = dense(problem, problem.out);
  const auto run = [=, &problem] {
    if (in_place) {
      void* values = unpack_full(problem, out);
      machine::fill(values, 0, problem.out.bytes());
      pack_full(problem, out, values, problem.out.bytes());
    }
    GrB_BinaryOp plus = problem.f64 ? GrB_PLUS_FP64 : GrB_PLUS_FP32;
    check(GrB_mxm(out.get(), nullptr, in_place ? plus : nullptr, plus_times(problem), a.get(), x.get(),
                  problem.operation == Operation::TransposedProduct ? GrB_DESC_T0 : nullptr));
  };
  return {run, [=, &problem] {
            store_in_out(problem, out);
            return CsrView{};
          }};
}

Contender sampled_product(const Problem& problem) {
  const Object mask = sparse(problem, problem.a), x = dense(problem, problem.x), y = dense(problem, problem.y);
  const Object c = empty(problem, problem.a.rows, problem.a.columns);
  const auto run = [=, &problem] {
    check(GrB_mxm(c.get(), mask.get(), nullptr, plus_times(problem), y.get(), x.get(), GrB_DESC_RST1));
    check(GrB_Matrix_wait(c.get(), GrB_MATERIALIZE));
  };
  return {run, [=, &problem] {
            store_in_out(problem, c);
            return CsrView{};
          }};
}

Contender masked_square_sum(const Problem& problem) {
  const Object a = sparse(problem, problem.a), c = empty(problem, problem.a.rows, problem.a.columns);
  return {[=, &problem] {
    double sum = 0;
    check(GrB_mxm(c.get(), a.get(), nullptr, plus_times(problem), a.get(), a.get(), GrB_DESC_RS));
    check(GrB_Matrix_reduce_FP64(&sum, nullptr, GrB_PLUS_MONOID_FP64, c.get(), nullptr));
    *problem.out.data<float>() = float(sum);
  }};
}

Contender assembling(const Problem& problem) {
  const Operation operation = problem.operation;
  const auto result = std::make_shared<Csr>(Csr{problem.a.rows, problem.a.columns});
  if (operation == Operation::Transposition) std::swap(result->rows, result->columns);
  const Object a = sparse(problem, problem.a), b = operation == Operation::Sum ? sparse(problem, problem.b) : a;
  const Object c = empty(problem, result->rows, result->columns);
  const auto run = [=, &problem] {
    if (operation == Operation::Sum)
      check(GrB_Matrix_eWiseAdd_BinaryOp(c.get(), nullptr, nullptr, GrB_PLUS_FP32, a.get(), b.get(), nullptr));
    else if (operation == Operation::Square)
      check(GrB_mxm(c.get(), nullptr, nullptr, plus_times(problem), a.get(), b.get(), nullptr));
    else check(GrB_transpose(c.get(), nullptr, nullptr, a.get(), nullptr));
    check(GrB_Matrix_wait(c.get(), GrB_MATERIALIZE)); // sorts the rows
  };
  return {run, [=] {
            const Entries e = entries_of(c);
            const int count = int(e.values.size());
            Csr& m = *result;
            m.positions.clear();
            for (int row = 0; row <= m.rows; ++row)
              m.positions.push_back(
                  int(std::lower_bound(e.rows.begin(), e.rows.begin() + count, row) - e.rows.begin()));
            m.coordinates.assign(e.columns.begin(), e.columns.begin() + count);
            m.values.assign(e.values.begin(), e.values.end());
            return CsrView{m.rows, m.columns, count, m.positions.data(), m.coordinates.data(), m.values.data()};
          }};
}

} // namespace

std::string open_graphblas(int threads) {
  check(GrB_init(GrB_NONBLOCKING));
  check(GxB_Global_Option_set(GxB_GLOBAL_NTHREADS, threads));
  return concat("GraphBLAS ", GxB_IMPLEMENTATION_MAJOR, ".", GxB_IMPLEMENTATION_MINOR, ".", GxB_IMPLEMENTATION_SUB);
}

std::vector<Peer> graphblas_peers(const Problem& problem) {
  switch (problem.operation) {
  case Operation::Product:
  case Operation::TransposedProduct:
    return {{"grb+=", [&] { return dense_product(problem, true); }},
            {"grb", [&] { return dense_product(problem, false); }}};
  case Operation::MinPlusProduct: return {};
  case Operation::SampledProduct: return {{"grb", [&] { return sampled_product(problem); }}};
  case Operation::MaskedSquareSum: return {{"grb", [&] { return masked_square_sum(problem); }}};
  default: return {{"grb", [&] { return assembling(problem); }}};
  }
}

} // namespace sparsec::bench
