// The device layer on one CUDA stream, which cuSPARSE and generated code share.
#include <algorithm>
#include <array>

#include "bench/cuda/cusparse.h"
#include "ir/text.h"
#include "sparsec.h"

namespace sparsec::bench {
namespace {

Device open_device() {
  Device opened;
  check(cudaStreamCreate(&opened.stream));
  check(cusparseCreate(&opened.cusparse));
  check(cusparseSetStream(opened.cusparse, opened.stream));
  check(cudaMalloc(&opened.word, sizeof(double)));
  return opened;
}

/// Null if the call does more than queue work.
std::shared_ptr<CUgraph_st> capture(const Call& call, int times) {
  check(cudaStreamBeginCapture(device().stream, cudaStreamCaptureModeRelaxed));
  bool refused = false;
  try {
    for (int i = 0; i < times; ++i) call();
  } catch (const std::exception&) {
    refused = true;
  }
  cudaGraph_t graph = nullptr;
  if (cudaStreamEndCapture(device().stream, &graph) != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
  return refused ? nullptr : owner;
}

} // namespace

const Device& device() {
  static const Device opened = open_device();
  return opened;
}

machine::Traits machine::traits() {
  return {.size = 1,
          .cases = "spmv,spmv-f64,spmv-t,spmv-minplus,spmm-8,spmm-32,spmm-128,spmm-128-minplus,sddmm-32,sddmm-128,"
                   "add,spgemm,masked,transpose",
          .queues = true};
}

std::string machine::open(int) {
  cudaDeviceProp card;
  int version = 0;
  check(cudaGetDeviceProperties(&card, 0));
  check(cusparseGetVersion(device().cusparse, &version));
  return concat(+card.name, ", CUDA ", CUDART_VERSION / 1000, ".", CUDART_VERSION % 1000 / 10, ", cuSPARSE ", version);
}

sparsec_context* machine::create_context() {
  sparsec_context* context = nullptr;
  if (sparsec_context_create(SPARSEC_DEVICE_CUDA, 0, &context) || sparsec_set_stream(context, device().stream))
    throw std::runtime_error(sparsec_error(context));
  return context;
}

void* machine::allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, std::max<size_t>(bytes, 1)));
  return memory;
}

void machine::release(void* memory) { cudaFree(memory); }

void machine::copy(void* to, const void* from, size_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device().stream));
  wait();
}

void machine::fill(void* to, int byte, size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(to, byte, bytes, device().stream));
}

void machine::wait() { check(cudaStreamSynchronize(device().stream)); }

bool machine::recover() {
  cudaGetLastError();
  return cudaDeviceSynchronize() == cudaSuccess;
}

/// The median of five replays of a graph of about 2 ms of calls, after one that warms it.
std::optional<double> machine::replayed_seconds(const Call& call, double estimate) {
  const int calls = std::clamp(int(2e-3 / estimate), 2, 50);
  const auto graph = capture(call, calls);
  if (!graph) return std::nullopt;
  cudaGraphExec_t replay = nullptr;
  check(cudaGraphInstantiate(&replay, graph.get()));
  const std::shared_ptr<CUgraphExec_st> owner(replay, cudaGraphExecDestroy);
  std::array<std::shared_ptr<CUevent_st>, 6> marks;
  for (auto& mark : marks) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event));
    mark.reset(event, cudaEventDestroy);
  }
  for (const auto& mark : marks) {
    check(cudaGraphLaunch(replay, device().stream));
    check(cudaEventRecord(mark.get(), device().stream));
  }
  wait();
  std::array<float, 5> milliseconds;
  for (size_t i = 0; i < milliseconds.size(); ++i)
    check(cudaEventElapsedTime(&milliseconds[i], marks[i].get(), marks[i + 1].get()));
  std::ranges::sort(milliseconds);
  return milliseconds[2] / 1e3 / calls;
}

std::vector<Peer> peers(const Problem& problem) {
  switch (problem.operation) {
  case Operation::Product: return problem.width == 1 ? spmv_peers(problem) : spmm_peers(problem);
  case Operation::MinPlusProduct: break;
  case Operation::TransposedProduct: return spmv_peers(problem);
  case Operation::SampledProduct: return sddmm_peers(problem);
  case Operation::Sum: return sum_peers(problem);
  case Operation::Square:
  case Operation::MaskedSquareSum: return square_peers(problem);
  case Operation::Transposition: return transposition_peers(problem);
  }
  return {};
}

} // namespace sparsec::bench
