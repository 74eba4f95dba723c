// Timing and checking the contenders for one problem.
#pragma once
#include "bench/arrays.h"
#include "bench/build.h"
#include "bench/results.h"

namespace sparsec::bench {

double now();
/// Bytes read and written in a second, by the fastest of several large copies.
double copy_bandwidth();

struct Trial {
  const Options& options;
  const Problem& problem;
  const Reference& reference;
  double bytes_a_second;
};

/// The fastest peer whose result is right. Skipped if none takes the problem.
Measurement measure_peers(const Trial& trial);
/// Throws if the call fails or its result is wrong.
Measurement measure_build(const Trial& trial, Build& build, const Case& test);

} // namespace sparsec::bench
