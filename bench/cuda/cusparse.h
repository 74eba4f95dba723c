// cuSPARSE's descriptors as owning values, and its two groups of routines.
#pragma once
#include "bench/cuda/device.h"
#include "bench/problem.h"

namespace sparsec::bench {

using SparseDescriptor = std::shared_ptr<cusparseSpMatDescr>;

constexpr cusparseOperation_t as_stored = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr cusparseIndexType_t index32 = CUSPARSE_INDEX_32I;
constexpr cusparseIndexBase_t from_zero = CUSPARSE_INDEX_BASE_ZERO;

inline SparseDescriptor describe_csr(const CsrView& m, cudaDataType type = CUDA_R_32F) {
  cusparseSpMatDescr_t handle = nullptr;
  check(cusparseCreateCsr(&handle, m.rows, m.columns, m.entries, m.positions, m.coordinates, m.values, index32, index32,
                          from_zero, type));
  return {handle, cusparseDestroySpMat};
}

std::vector<Peer> spmv_peers(const Problem& problem);
std::vector<Peer> spmm_peers(const Problem& problem);
std::vector<Peer> sddmm_peers(const Problem& problem);

std::vector<Peer> sum_peers(const Problem& problem);
std::vector<Peer> square_peers(const Problem& problem);
std::vector<Peer> transposition_peers(const Problem& problem);

} // namespace sparsec::bench
