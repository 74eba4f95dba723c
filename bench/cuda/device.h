// The GPU's stream and library handle, and failures as exceptions.
#pragma once
#include <cuda_runtime.h>
#include <cusparse.h>

#include <stdexcept>

#include "bench/machine.h"

namespace sparsec::bench {

struct Device {
  cudaStream_t stream = nullptr;
  cusparseHandle_t cusparse = nullptr;
  void* word = nullptr; // eight bytes for a sum
};

const Device& device();

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

} // namespace sparsec::bench
