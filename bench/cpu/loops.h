// Loops over independent items, on the host's threads.
#pragma once
#include <atomic>
#include <cstddef>

#define BENCH_ITEM

namespace sparsec::bench {

constexpr int items_a_row = 1;

inline void atomic_add(double* to, double term) { std::atomic_ref(*to).fetch_add(term, std::memory_order_relaxed); }

template <class Body> void for_each(size_t count, Body body) {
#pragma omp parallel for schedule(static, 4096)
  for (size_t item = 0; item < count; ++item) body(item);
}

template <class T, class Term> T sum_over(size_t count, Term term) {
  T sum = 0;
#pragma omp parallel for schedule(static, 4096) reduction(+ : sum)
  for (size_t item = 0; item < count; ++item) sum += term(item);
  return sum;
}

} // namespace sparsec::bench
