// The device layer on the host's own memory and threads.
#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "bench/cpu/peers.h"
#include "ir/text.h"
#include "sparsec.h"

namespace sparsec::bench {
namespace {

constexpr std::align_val_t cache_line{64};

template <class Work> void in_pieces(size_t bytes, Work work) {
  constexpr size_t piece = size_t(1) << 20;
#pragma omp parallel for if (bytes > piece)
  for (size_t at = 0; at < bytes; at += piece) work(at, std::min(piece, bytes - at));
}

} // namespace

machine::Traits machine::traits() {
  return {.size = 0.125, .cases = "spmv,spmv-f64,spmm-64,add,spgemm", .queues = false};
}

std::string machine::open(int threads) {
  if (double load = 0; getloadavg(&load, 1) == 1 && load > omp_get_num_procs() - threads + 1)
    std::fprintf(stderr, "warning: the load average is %.1f; busy cores slow the peers most, and inflate the ratios\n",
                 load);
  omp_set_num_threads(threads);
  return concat("CPU, ", threads, " threads, ", open_eigen(threads), ", ", open_graphblas(threads));
}

sparsec_context* machine::create_context() {
  sparsec_context* context = nullptr;
  if (sparsec_context_create(SPARSEC_DEVICE_CPU, 0, &context) || sparsec_set_threads(context, omp_get_max_threads()))
    throw std::runtime_error(sparsec_error(context));
  return context;
}

void* machine::allocate(size_t bytes) { return ::operator new(bytes, cache_line); }

void machine::release(void* memory) { ::operator delete(memory, cache_line); }

void machine::copy(void* to, const void* from, size_t bytes) {
  in_pieces(bytes, [=](size_t at, size_t count) {
    std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, count);
  });
}

void machine::fill(void* to, int byte, size_t bytes) {
  in_pieces(bytes, [=](size_t at, size_t count) { std::memset(static_cast<char*>(to) + at, byte, count); });
}

void machine::wait() {}

bool machine::recover() { return true; }

std::optional<double> machine::replayed_seconds(const Call&, double) { return std::nullopt; }

std::vector<Peer> peers(const Problem& problem) {
  std::vector<Peer> all = graphblas_peers(problem);
  for (Peer& peer : eigen_peers(problem)) all.push_back(std::move(peer));
  return all;
}

} // namespace sparsec::bench
