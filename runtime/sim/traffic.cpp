// Counts the 32-byte sectors that each global memory instruction touches.
#include "runtime/sim/traffic.h"

#include <algorithm>

namespace sparsec::sim {

constexpr uintptr_t sector_bytes = 32;

size_t Traffic::total_of(const char* kernel, const char* site) {
  auto [entry, is_new] = sites_.try_emplace({site, kernel, site}, totals_.size());
  if (is_new) totals_.push_back({std::get<1>(entry->first).c_str(), std::get<2>(entry->first).c_str()});
  return entry->second;
}

void Traffic::record(const char* kernel, const char* site, int lane, const void* address, int bytes) {
  auto [entry, is_new] = pending_.try_emplace(site);
  Pending& pending = entry->second;
  if (is_new) pending.total = total_of(kernel, site);
  totals_[pending.total].bytes += bytes;
  int64_t request = pending.executions[lane]++;
  auto first = reinterpret_cast<uintptr_t>(address);
  for (uintptr_t sector = first / sector_bytes; sector <= (first + bytes - 1) / sector_bytes; ++sector)
    pending.sectors.emplace_back(request, sector);
}

void Traffic::flush() {
  for (auto& [site, pending] : pending_) {
    auto& sectors = pending.sectors;
    if (sectors.empty()) continue;
    std::sort(sectors.begin(), sectors.end());
    totals_[pending.total].requests += sectors.back().first + 1;
    totals_[pending.total].sectors += std::unique(sectors.begin(), sectors.end()) - sectors.begin();
    sectors.clear();
    pending.executions.fill(0);
  }
}

void Traffic::end_launch() {
  flush();
  pending_.clear();
}

} // namespace sparsec::sim
