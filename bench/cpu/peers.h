// The CPU's libraries.
#pragma once
#include "bench/problem.h"

namespace sparsec::bench {

/// Both return the library's name and version.
std::string open_eigen(int threads);
std::string open_graphblas(int threads);

std::vector<Peer> eigen_peers(const Problem& problem);
std::vector<Peer> graphblas_peers(const Problem& problem);

} // namespace sparsec::bench
