// cuSPARSE's routines with sparse results. A run is the whole sequence of calls, with memory from a pool.
#include "bench/arrays.h"
#include "bench/cuda/cusparse.h"

namespace sparsec::bench {
namespace {

constexpr float one = 1, zero = 0;

/// Every run asks for the same sizes in the same order, so only the first allocates.
class Pool {
public:
  void rewind() { next = 0; }

  template <class T = char> T* take(size_t count) {
    if (next == buffers.size()) buffers.emplace_back(count * sizeof(T));
    if (buffers[next].bytes() < count * sizeof(T)) buffers[next] = Buffer(count * sizeof(T));
    return buffers[next++].data<T>();
  }

  CsrView take_rows(int rows, int columns) { return {rows, columns, 0, take<int>(rows + 1)}; }

  void take_entries(CsrView& m, int64_t entries) {
    m.entries = int(entries);
    m.coordinates = take<int>(entries);
    m.values = take<float>(entries);
  }

private:
  std::vector<Buffer> buffers;
  size_t next = 0;
};

Peer pooled(const char* name, const std::function<CsrView(Pool&)>& routine) {
  return {name, [=] {
            const auto pool = std::make_shared<Pool>();
            const auto result = std::make_shared<CsrView>();
            const auto run = [=] {
              pool->rewind();
              *result = routine(*pool);
            };
            return Contender{run, [=] { return *result; }};
          }};
}

float* values_of(const CsrView& m) { return static_cast<float*>(m.values); }

CsrView add(const CsrView& a, const CsrView& b, cusparseMatDescr_t general, Pool& pool) {
  CsrView c = pool.take_rows(a.rows, a.columns);
  const auto call = [&](auto entry, auto last) {
    check(entry(device().cusparse, a.rows, a.columns, &one, general, a.entries, values_of(a), a.positions,
                a.coordinates, &one, general, b.entries, values_of(b), b.positions, b.coordinates, general,
                values_of(c), c.positions, c.coordinates, last));
  };
  size_t bytes = 0;
  call(cusparseScsrgeam2_bufferSizeExt, &bytes);
  void* buffer = pool.take(bytes);
  int entries = 0;
  check(cusparseXcsrgeam2Nnz(device().cusparse, a.rows, a.columns, general, a.entries, a.positions, a.coordinates,
                             general, b.entries, b.positions, b.coordinates, general, c.positions, &entries, buffer));
  pool.take_entries(c, entries);
  call(cusparseScsrgeam2, buffer);
  return c;
}

CsrView transpose(const CsrView& a, Pool& pool) {
  CsrView t = pool.take_rows(a.columns, a.rows);
  pool.take_entries(t, a.entries);
  const auto call = [&](auto entry, auto last) {
    check(entry(device().cusparse, a.rows, a.columns, a.entries, a.values, a.positions, a.coordinates, t.values,
                t.positions, t.coordinates, CUDA_R_32F, CUSPARSE_ACTION_NUMERIC, from_zero, CUSPARSE_CSR2CSC_ALG1,
                last));
  };
  size_t bytes = 0;
  call(cusparseCsr2cscEx2_bufferSize, &bytes);
  call(cusparseCsr2cscEx2, pool.take(bytes));
  return t;
}

struct Algorithm {
  const char* name;
  cusparseSpGEMMAlg_t id;
  bool reuse; // the cusparseSpGEMMreuse entry points, run from start to finish
};

constexpr Algorithm algorithms[] = {{"alg1", CUSPARSE_SPGEMM_ALG1, false},
                                    {"alg2", CUSPARSE_SPGEMM_ALG2, false},
                                    {"alg3", CUSPARSE_SPGEMM_ALG3, false},
                                    {"reuse", CUSPARSE_SPGEMM_DEFAULT, true}};

/// An entry point that needs a buffer is called twice: without it, to learn its size, and then with it.
CsrView square(const CsrView& a, Algorithm algorithm, Pool& pool) {
  CsrView c = pool.take_rows(a.rows, a.columns);
  const SparseDescriptor left = describe_csr(a), right = describe_csr(a), product = describe_csr(c);
  cusparseSpGEMMDescr_t state = nullptr;
  check(cusparseSpGEMM_createDescr(&state));
  const std::shared_ptr<cusparseSpGEMMDescr> owner(state, cusparseSpGEMM_destroyDescr);
  const auto numeric = [&](auto entry, auto... rest) {
    check(entry(device().cusparse, as_stored, as_stored, &one, left.get(), right.get(), &zero, product.get(),
                CUDA_R_32F, algorithm.id, state, rest...));
  };
  const auto symbolic = [&](auto entry, auto... rest) {
    check(entry(device().cusparse, as_stored, as_stored, left.get(), right.get(), product.get(), algorithm.id, state,
                rest...));
  };
  const auto allocate_result = [&] {
    int64_t rows = 0, columns = 0, entries = 0;
    check(cusparseSpMatGetSize(product.get(), &rows, &columns, &entries));
    pool.take_entries(c, entries);
    check(cusparseCsrSetPointers(product.get(), c.positions, c.coordinates, c.values));
  };
  size_t bytes[5] = {};
  const auto buffer = [&](int i) { return pool.take(bytes[i]); };
  if (algorithm.reuse) {
    symbolic(cusparseSpGEMMreuse_workEstimation, bytes, nullptr);
    symbolic(cusparseSpGEMMreuse_workEstimation, bytes, buffer(0));
    symbolic(cusparseSpGEMMreuse_nnz, bytes + 1, nullptr, bytes + 2, nullptr, bytes + 3, nullptr);
    symbolic(cusparseSpGEMMreuse_nnz, bytes + 1, buffer(1), bytes + 2, buffer(2), bytes + 3, buffer(3));
    allocate_result();
    symbolic(cusparseSpGEMMreuse_copy, bytes + 4, nullptr);
    symbolic(cusparseSpGEMMreuse_copy, bytes + 4, buffer(4));
    numeric(cusparseSpGEMMreuse_compute);
    return c;
  }
  numeric(cusparseSpGEMM_workEstimation, bytes, nullptr);
  numeric(cusparseSpGEMM_workEstimation, bytes, buffer(0));
  if (algorithm.id == CUSPARSE_SPGEMM_ALG1) {
    numeric(cusparseSpGEMM_compute, bytes + 1, nullptr);
  } else {
    constexpr float chunk_fraction = 0.5f;
    numeric(cusparseSpGEMM_estimateMemory, chunk_fraction, bytes + 2, nullptr, nullptr);
    numeric(cusparseSpGEMM_estimateMemory, chunk_fraction, bytes + 2, buffer(2), bytes + 1);
  }
  numeric(cusparseSpGEMM_compute, bytes + 1, buffer(1));
  allocate_result();
  numeric(cusparseSpGEMM_copy);
  return c;
}

} // namespace

std::vector<Peer> sum_peers(const Problem& problem) {
  cusparseMatDescr_t handle = nullptr;
  check(cusparseCreateMatDescr(&handle));
  const std::shared_ptr<cusparseMatDescr> general(handle, cusparseDestroyMatDescr);
  return {pooled("geam2", [general, &problem](Pool& pool) { return add(problem.a, problem.b, general.get(), pool); })};
}

/// cuSPARSE has no masked product, so that one forms the square and then looks up the mask's entries.
std::vector<Peer> square_peers(const Problem& problem) {
  std::vector<Peer> peers;
  for (const Algorithm algorithm : algorithms)
    peers.push_back(pooled(algorithm.name, [algorithm, &problem](Pool& pool) {
      const CsrView product = square(problem.a, algorithm, pool);
      if (problem.operation == Operation::Square) return product;
      const float sum = float(masked_sum(problem, product));
      machine::copy(problem.out.data(), &sum, sizeof sum);
      return CsrView{};
    }));
  return peers;
}

std::vector<Peer> transposition_peers(const Problem& problem) {
  return {pooled("csr2csc", [&problem](Pool& pool) { return transpose(problem.a, pool); })};
}

} // namespace sparsec::bench
