// cuSPARSE's SpMV, SpMM and SDDMM in every algorithm, with buffers and preprocessing ahead of the timing.
#include <algorithm>
#include <limits>

#include "bench/arrays.h"
#include "bench/cuda/cusparse.h"

namespace sparsec::bench {
namespace {

constexpr cusparseOperation_t transposed = CUSPARSE_OPERATION_TRANSPOSE;

struct Scalars {
  cudaDataType type;
  const void *one, *zero;
};

Scalars scalars_of(const Problem& problem) {
  static constexpr float floats[] = {1, 0};
  static constexpr double doubles[] = {1, 0};
  return problem.f64 ? Scalars{CUDA_R_64F, doubles, doubles + 1} : Scalars{CUDA_R_32F, floats, floats + 1};
}

/// Each algorithm gets a descriptor of its own, since preprocessing binds a buffer to it.
struct Sparse {
  SparseDescriptor descriptor;
  std::vector<Buffer> arrays;
};

Sparse as_csr(const Problem& problem) { return {describe_csr(problem.a, scalars_of(problem).type)}; }

Sparse as_coo(const Problem& problem) {
  const CsrView a = problem.a;
  cusparseSpMatDescr_t handle = nullptr;
  check(cusparseCreateCoo(&handle, a.rows, a.columns, a.entries, problem.matrix.entry_rows.data(), a.coordinates,
                          a.values, index32, from_zero, scalars_of(problem).type));
  return {{handle, cusparseDestroySpMat}};
}

Sparse as_sliced_ell(const Problem& problem) {
  constexpr int height = 32;
  const Csr& a = problem.matrix.host;
  const int64_t most = std::min<int64_t>(2 * int64_t(problem.a.entries), std::numeric_limits<int>::max());
  std::vector<int> offsets{0};
  for (int first = 0; first < a.rows; first += height) {
    int64_t longest = 0;
    for (int row = first; row < std::min(a.rows, first + height); ++row)
      longest = std::max<int64_t>(longest, a.positions[row + 1] - a.positions[row]);
    if (offsets.back() + longest * height > most) throw std::runtime_error("padding would double the matrix");
    offsets.push_back(int(offsets.back() + longest * height));
  }
  const Buffer slices = Buffer::of<int>(offsets);
  const auto [columns, values] = in_slices(problem, slices.data<int>(), height, offsets.back());
  cusparseSpMatDescr_t handle = nullptr;
  check(cusparseCreateSlicedEll(&handle, a.rows, a.columns, problem.a.entries, offsets.back(), height, slices.data(),
                                columns.data(), values.data(), index32, index32, from_zero, scalars_of(problem).type));
  return {{handle, cusparseDestroySpMat}, {slices, columns, values}};
}

std::shared_ptr<cusparseDnVecDescr> describe_vector(const Problem& problem, const Buffer& data) {
  cusparseDnVecDescr_t handle = nullptr;
  check(cusparseCreateDnVec(&handle, int64_t(data.bytes() / problem.value_bytes()), data.data(),
                            scalars_of(problem).type));
  return {handle, cusparseDestroyDnVec};
}

/// With `flipped`, the same memory as its transpose in column-major order.
std::shared_ptr<cusparseDnMatDescr> describe_dense(const Problem& problem, const Buffer& data, bool flipped = false) {
  const int64_t width = problem.width, rows = int64_t(data.bytes() / problem.value_bytes()) / width;
  cusparseDnMatDescr_t handle = nullptr;
  check(cusparseCreateDnMat(&handle, flipped ? width : rows, flipped ? rows : width, width, data.data(),
                            scalars_of(problem).type, flipped ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
  return {handle, cusparseDestroyDnMat};
}

/// A routine's three entry points differ only in their last argument; `call(entry point, last)` supplies the others.
template <class Invoke, class Size, class Preprocess, class Compute>
Contender preprocessed(const Invoke& call, Size size, Preprocess preprocess, Compute compute) {
  size_t bytes = 0;
  check(call(size, &bytes));
  const Buffer buffer(bytes);
  call(preprocess, buffer.data()); // an algorithm with nothing to preprocess refuses
  return {[=] { check(call(compute, buffer.data())); }};
}

template <class Id> struct Algorithm {
  const char* name;
  Id id;
  Sparse (*operand)(const Problem&);
};

} // namespace

std::vector<Peer> spmv_peers(const Problem& problem) {
  const cusparseOperation_t operation = problem.operation == Operation::TransposedProduct ? transposed : as_stored;
  std::vector<Algorithm<cusparseSpMVAlg_t>> algorithms = {{"csr1", CUSPARSE_SPMV_CSR_ALG1, as_csr},
                                                          {"csr2", CUSPARSE_SPMV_CSR_ALG2, as_csr},
                                                          {"coo1", CUSPARSE_SPMV_COO_ALG1, as_coo},
                                                          {"coo2", CUSPARSE_SPMV_COO_ALG2, as_coo}};
  if (operation == as_stored) algorithms.push_back({"sell", CUSPARSE_SPMV_SELL_ALG1, as_sliced_ell});
  std::vector<Peer> peers;
  for (const auto algorithm : algorithms) {
    const auto prepare = [=, &problem] {
      const auto call = [=, s = scalars_of(problem), a = algorithm.operand(problem),
                         x = describe_vector(problem, problem.x),
                         y = describe_vector(problem, problem.out)](auto entry, auto last) {
        return entry(device().cusparse, operation, s.one, a.descriptor.get(), x.get(), s.zero, y.get(), s.type,
                     algorithm.id, last);
      };
      return preprocessed(call, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV);
    };
    peers.push_back({algorithm.name, prepare});
  }
  return peers;
}

std::vector<Peer> spmm_peers(const Problem& problem) {
  constexpr Algorithm<cusparseSpMMAlg_t> algorithms[] = {{"csr2", CUSPARSE_SPMM_CSR_ALG2, as_csr},
                                                         {"csr3", CUSPARSE_SPMM_CSR_ALG3, as_csr},
                                                         {"coo4", CUSPARSE_SPMM_COO_ALG4, as_coo},
                                                         {"csr1", CUSPARSE_SPMM_CSR_ALG1, as_csr}};
  std::vector<Peer> peers;
  for (const auto algorithm : algorithms) {
    const auto prepare = [=, &problem] {
      const auto call = [=, s = scalars_of(problem), a = algorithm.operand(problem),
                         b = describe_dense(problem, problem.x),
                         c = describe_dense(problem, problem.out)](auto entry, auto last) {
        return entry(device().cusparse, as_stored, as_stored, s.one, a.descriptor.get(), b.get(), s.zero, c.get(),
                     s.type, algorithm.id, last);
      };
      return preprocessed(call, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM);
    };
    peers.push_back({algorithm.name, prepare});
  }
  return peers;
}

/// There is one algorithm, and two ways to describe the right operand.
std::vector<Peer> sddmm_peers(const Problem& problem) {
  std::vector<Peer> peers;
  for (const bool flipped : {true, false}) {
    const auto prepare = [=, &problem] {
      const Scalars s = scalars_of(problem);
      CsrView result = problem.a;
      result.values = problem.out.data();
      const auto call = [=, c = describe_csr(result, s.type), q = describe_dense(problem, problem.y),
                         k = describe_dense(problem, problem.x, flipped)](auto entry, auto last) {
        return entry(device().cusparse, as_stored, flipped ? as_stored : transposed, s.one, q.get(), k.get(), s.zero,
                     c.get(), s.type, CUSPARSE_SDDMM_ALG_DEFAULT, last);
      };
      return preprocessed(call, cusparseSDDMM_bufferSize, cusparseSDDMM_preprocess, cusparseSDDMM);
    };
    peers.push_back({flipped ? "col" : "row", prepare});
  }
  return peers;
}

} // namespace sparsec::bench
