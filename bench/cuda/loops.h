// Loops over independent items, on the GPU.
#pragma once
#include <algorithm>

#include "bench/cuda/device.h"

#define BENCH_ITEM __host__ __device__

namespace sparsec::bench {

constexpr int items_a_row = 32;

BENCH_ITEM inline void atomic_add([[maybe_unused]] double* to, [[maybe_unused]] double term) {
#ifdef __CUDA_ARCH__
  atomicAdd(to, term);
#endif
}

constexpr unsigned block_threads = 256;

inline unsigned blocks_for(size_t count) { return unsigned(std::min<size_t>(count / block_threads + 1, 16384)); }

template <class Body> __global__ void for_each_kernel(size_t count, Body body) {
  for (size_t item = blockIdx.x * block_threads + threadIdx.x; item < count; item += gridDim.x * block_threads)
    body(item);
}

template <class T, class Term> __global__ void sum_kernel(size_t count, Term term, T* total) {
  T sum = 0;
  for (size_t item = blockIdx.x * block_threads + threadIdx.x; item < count; item += gridDim.x * block_threads)
    sum += term(item);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0 && sum != 0) atomicAdd(total, sum);
}

template <class Body> void for_each(size_t count, Body body) {
  for_each_kernel<<<blocks_for(count), block_threads, 0, device().stream>>>(count, body);
  check(cudaGetLastError());
}

template <class T, class Term> T sum_over(size_t count, Term term) {
  T* total = static_cast<T*>(device().word);
  machine::fill(total, 0, sizeof(T));
  sum_kernel<<<blocks_for(count), block_threads, 0, device().stream>>>(count, term, total);
  check(cudaGetLastError());
  T sum;
  machine::copy(&sum, total, sizeof(T));
  return sum;
}

} // namespace sparsec::bench
