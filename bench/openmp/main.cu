// Times the target regions of kernels.sk in each mode beside the same loops in CUDA, and checks that they agree.
// Usage: bench_openmp PROMOTED.so UNPROMOTED.so
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "sparsec.h"

namespace {

constexpr int64_t length = 1 << 26, rows = 1 << 16, row_length = 512;
constexpr int threads = 256, row_threads = 128, warp = 32;

__device__ int64_t thread_number() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }

/// In the first thread.
__device__ float block_sum(float value) {
  __shared__ float partials[warp];
  for (int distance = warp / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  if (threadIdx.x % warp == 0) partials[threadIdx.x / warp] = value;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int n = 1; n < blockDim.x / warp; ++n) value += partials[n];
  return value;
}

__global__ void saxpy(float a, const float* __restrict__ x, float* y, int64_t count) {
  if (int64_t i = thread_number(); i < count) y[i] += a * x[i];
}

__global__ void sum(const float* __restrict__ x, float* totals, int64_t count) {
  float own = 0;
  for (int64_t i = thread_number(); i < count; i += int64_t(gridDim.x) * blockDim.x) own += x[i];
  own = block_sum(own);
  if (threadIdx.x == 0) totals[blockIdx.x] = own;
}

__global__ void stencil(const float* __restrict__ x, float* y, int64_t count) {
  if (int64_t i = thread_number() + 1; i < count - 1) y[i] = x[i - 1] + x[i + 1] - 2 * x[i];
}

__global__ void spmv(const int* __restrict__ positions, const int* __restrict__ columns,
                     const float* __restrict__ values, const float* __restrict__ x, float* y) {
  float own = 0;
  for (int p = positions[blockIdx.x] + threadIdx.x; p < positions[blockIdx.x + 1]; p += blockDim.x)
    own += values[p] * x[columns[p]];
  own = block_sum(own);
  if (threadIdx.x == 0) y[blockIdx.x] = own;
}

void require(bool holds, const char* problem) {
  if (holds) return;
  std::fprintf(stderr, "error: %s\n", problem);
  std::exit(1);
}

void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

template <class T, class Element> T* on_device(int64_t count, Element element) {
  std::vector<T> host(count);
  for (int64_t n = 0; n < count; ++n) host[n] = T(element(n));
  T* array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  check(cudaMemcpy(array, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  return array;
}

struct Measurement {
  double microseconds;
  std::vector<float> result; // of the first call
};

Measurement measure(cudaStream_t stream, float* y, const std::function<void()>& call) {
  constexpr int rounds = 9, calls = 20;
  Measurement measured{0, std::vector<float>(length)};
  check(cudaMemsetAsync(y, 0, length * sizeof(float), stream));
  call();
  check(cudaStreamSynchronize(stream));
  check(cudaMemcpy(measured.result.data(), y, length * sizeof(float), cudaMemcpyDeviceToHost));
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> times(rounds);
  for (float& milliseconds : times) {
    check(cudaEventRecord(start, stream));
    for (int n = 0; n < calls; ++n) call();
    check(cudaEventRecord(stop, stream));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&milliseconds, start, stop));
  }
  std::sort(times.begin(), times.end());
  measured.microseconds = 1e3 * times[rounds / 2] / calls;
  return measured;
}

template <class... Arguments> sparsec_status call(void* function, Arguments... arguments) {
  return reinterpret_cast<sparsec_status (*)(Arguments...)>(function)(arguments...);
}

struct Case {
  std::string name;
  std::function<void()> cuda;
  std::function<sparsec_status(void*)> generated;
};

} // namespace

int main(int count, char** arguments) {
  require(count == 3, "usage: bench_openmp PROMOTED.so UNPROMOTED.so");
  void *promoted = dlopen(arguments[1], RTLD_NOW), *unpromoted = dlopen(arguments[2], RTLD_NOW);
  require(promoted && unpromoted, "cannot load the libraries");
  sparsec_context* context = nullptr;
  auto succeed = [&](sparsec_status status) { require(status == SPARSEC_OK, sparsec_error(context)); };
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  succeed(sparsec_context_create(SPARSEC_DEVICE_CUDA, 0, &context));
  succeed(sparsec_set_stream(context, stream));

  // Small integers, so that every order of summation gives the same bits.
  const int teams = 8 * sparsec_processors(context);
  float* x = on_device<float>(length, [](int64_t n) { return n % 7 - 3; });
  float *y = on_device<float>(length, [](int64_t) { return 0; }),
        *totals = on_device<float>(teams, [](int64_t) { return 0; });
  int* positions = on_device<int>(rows + 1, [](int64_t row) { return row * row_length; });
  int* columns = on_device<int>(rows * row_length, [](int64_t p) { return p / row_length + 3 * (p % row_length); });
  sparsec_tensor *x_all, *y_all, *y_rows, *y_first, *matrix;
  succeed(sparsec_dense(context, SPARSEC_F32, 1, &length, x, &x_all));
  succeed(sparsec_dense(context, SPARSEC_F32, 1, &length, y, &y_all));
  succeed(sparsec_dense(context, SPARSEC_F32, 1, &rows, y, &y_rows));
  succeed(sparsec_dense(context, SPARSEC_F32, 0, nullptr, y, &y_first));
  succeed(
      sparsec_csr(context, SPARSEC_F32, SPARSEC_I32, rows, length, rows * row_length, positions, columns, x, &matrix));

  const Case cases[] = {
      {"saxpy", [&] { saxpy<<<length / threads, threads, 0, stream>>>(2, x, y, length); },
       [&](void* kernel) { return call(kernel, context, 2.0F, x_all, y_all); }},
      {"sum",
       [&] {
         sum<<<teams, threads, 0, stream>>>(x, totals, length);
         sum<<<1, threads, 0, stream>>>(totals, y, teams);
       },
       [&](void* kernel) { return call(kernel, context, x_all, y_first); }},
      {"stencil", [&] { stencil<<<length / threads, threads, 0, stream>>>(x, y, length); },
       [&](void* kernel) { return call(kernel, context, x_all, y_all); }},
      {"spmv", [&] { spmv<<<rows, row_threads, 0, stream>>>(positions, columns, x, x, y); },
       [&](void* kernel) { return call(kernel, context, matrix, x_all, y_rows); }},
  };
  std::printf("%s: microseconds, and the ratio to CUDA's\n%-8s %9s %17s %17s %17s\n", sparsec_device_name(context), "",
              "CUDA", "spmd", "generic-spmd", "generic");
  for (const Case& each : cases) {
    const Measurement cuda = measure(stream, y, each.cuda);
    std::printf("%-8s %9.1f", each.name.c_str(), cuda.microseconds);
    for (void* kernel : {dlsym(promoted, (each.name + "_spmd").c_str()), dlsym(promoted, each.name.c_str()),
                         dlsym(unpromoted, each.name.c_str())}) {
      if (!kernel) {
        std::printf(" %17s", "-");
        continue;
      }
      const Measurement ours = measure(stream, y, [&] { succeed(each.generated(kernel)); });
      succeed(sparsec_synchronize(context));
      require(ours.result == cuda.result, "the results differ");
      std::printf(" %10.1f (%4.2f)", ours.microseconds, ours.microseconds / cuda.microseconds);
    }
    std::printf("\n");
  }
  sparsec_context_destroy(context);
}
