// Counts the 32-byte sectors that each global memory instruction touches, which shows lost coalescing.
//
// Lanes run one at a time, so a warp's request is put together afterwards: it is each lane's n-th execution of the
// instruction since the warp last met.
#pragma once
#include <array>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "sparsec_sim.h"

namespace sparsec::sim {

class Traffic {
public:
  void record(const char* kernel, const char* site, int lane, const void* address, int bytes);
  /// Ends the requests of the warp that has been running.
  void flush();
  /// Forgets the addresses of sites, since their code may be unloaded.
  void end_launch();
  const std::vector<sparsec_sim_site_traffic>& totals() const { return totals_; }

private:
  struct Pending {
    size_t total = 0;
    std::array<int64_t, 64> executions{};
    std::vector<std::pair<int64_t, uintptr_t>> sectors; // with their request
  };

  size_t total_of(const char* kernel, const char* site);

  std::map<const char*, Pending> pending_;
  std::map<std::tuple<const void*, std::string, std::string>, size_t> sites_; // owns the names in `totals_`
  std::vector<sparsec_sim_site_traffic> totals_;
};

} // namespace sparsec::sim
