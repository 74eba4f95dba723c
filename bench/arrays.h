// Work on whole arrays, done where they are: making inputs, and checking results.
#pragma once
#include "bench/problem.h"

namespace sparsec::bench {

/// Uniform in [-1, 1).
Buffer random_values(size_t count, bool f64, uint64_t seed);
Buffer widened(const Buffer& floats);
Buffer rows_of_entries(CsrView matrix);
/// A's columns and values in sliced ELL: slices of `height` rows, each column by column, padded with column -1.
std::pair<Buffer, Buffer> in_slices(const Problem& problem, const int* slice_offsets, int height,
                                    size_t padded_entries);
/// The sum of the entries of `matrix` at the positions of the problem's A.
double masked_sum(const Problem& problem, CsrView matrix);

/// The answer to a problem, worked out naively in double precision.
class Reference {
public:
  explicit Reference(const Problem& problem);
  /// Throws, saying what differs, unless the problem's `out` or the sparse `result` is right in every element.
  void check(CsrView result) const;

private:
  const Problem& problem;
  Buffer expected;
};

/// A hash of every bit of the problem's `out` and the sparse `result`.
uint64_t fingerprint(const Problem& problem, CsrView result);

} // namespace sparsec::bench
