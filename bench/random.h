// Seeded random numbers that are the same on every machine, on the host and on a GPU.
#pragma once
#include <cstdint>

#ifdef __CUDACC__
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

namespace sparsec::bench {

BENCH_ANYWHERE inline uint64_t mix(uint64_t z) {
  z += 0x9e3779b97f4a7c15ull;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
  return z ^ (z >> 31);
}

struct Random {
  uint64_t state;

  BENCH_ANYWHERE uint64_t next() { return mix(state += 0x632be59bd9b4e019ull); }
  /// In [0, 1).
  BENCH_ANYWHERE double unit() { return double(next() >> 11) * 0x1p-53; }
  BENCH_ANYWHERE int below(int n) { return int(next() % uint64_t(n)); }
};

} // namespace sparsec::bench
