// A block's shared arrays, and the history of accesses that shows races and reads of nothing.
#include "runtime/sim/shared_memory.h"

#include <algorithm>

namespace sparsec::sim {
namespace {

/// On both sides of an array, so that a stray access does not land in a neighbour.
constexpr int64_t gap_bytes = 16 << 10;

} // namespace

void* SharedMemory::array(const char* site, int64_t bytes) {
  for (const Array& array : arrays_)
    if (array.site == site) return array.data;
  auto storage = std::make_unique_for_overwrite<char[]>(bytes + 2 * gap_bytes);
  char* data = storage.get() + gap_bytes;
  arrays_.push_back({site, bytes, std::move(storage), data, 2, std::vector<Cell>((bytes + 3) / 4)});
  total_bytes_ += bytes;
  return data;
}

void SharedMemory::start_block() {
  block_start_ = ++clock_;
  for (int warp = 0; warp < warps_; ++warp) std::fill_n(known_[warp].begin(), warps_, clock_);
}

void SharedMemory::synchronize(uint32_t warps) {
  std::array<uint64_t, max_warps> joined{};
  ++clock_;
  for (uint32_t rest = warps; rest; rest &= rest - 1) {
    int warp = __builtin_ctz(rest);
    known_[warp][warp] = clock_;
    for (int other = 0; other < warps_; ++other) joined[other] = std::max(joined[other], known_[warp][other]);
  }
  for (uint32_t rest = warps; rest; rest &= rest - 1) known_[__builtin_ctz(rest)] = joined;
}

SharedMemory::Array* SharedMemory::locate(const void* address, int bytes) {
  for (Array& array : arrays_) {
    auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(array.data));
    if (offset < -gap_bytes || offset >= array.bytes + gap_bytes) continue;
    if (offset >= 0 && offset + bytes <= array.bytes) return &array;
    problem_ = "is outside the shared array of " + std::string(array.site) + ": offset " + std::to_string(offset) +
               " of " + std::to_string(array.bytes) + " bytes";
    return nullptr;
  }
  problem_ = "is outside every shared array";
  return nullptr;
}

bool SharedMemory::access(int thread, const void* address, int bytes, sparsec_sim_access kind, const char* site) {
  Array* array = locate(address, bytes);
  if (!array) return false;
  int64_t offset = static_cast<const char*>(address) - array->data;
  if (array->cell_shift && (offset | bytes) % 4) {
    std::vector<Cell> finer(array->bytes);
    for (int64_t byte = 0; byte < array->bytes; ++byte) finer[byte] = array->cells[byte / 4];
    array->cells = std::move(finer);
    array->cell_shift = 0;
  }
  Stamp now{site, known_[warp_of(thread)][warp_of(thread)], static_cast<uint64_t>(thread)};
  for (int64_t cell = offset >> array->cell_shift; cell < (offset + bytes) >> array->cell_shift; ++cell)
    if (!touch(array->cells[cell], now, kind)) return false;
  return true;
}

bool SharedMemory::check_order(const Stamp& earlier, const Stamp& now, const char* what) {
  if (is_ordered(earlier, now)) return true;
  problem_ = "races with the " + std::string(what) + " of shared memory by thread " + std::to_string(earlier.thread) +
             " at " + earlier.site + ": no barrier is between them";
  return false;
}

void SharedMemory::witness(Witnesses& witnesses, const Stamp& now) const {
  auto& [latest, other] = witnesses;
  if (!is_ordered(latest, now) && (is_ordered(other, now) || warp_of(latest.thread) != warp_of(now.thread)))
    other = latest;
  latest = now;
}

bool SharedMemory::touch(Cell& cell, const Stamp& now, sparsec_sim_access kind) {
  if (kind != SPARSEC_SIM_WRITE && cell.write.time < block_start_) {
    problem_ = "finds shared memory that nothing has written";
    return false;
  }
  if (!check_order(cell.write, now, "write")) return false;
  for (size_t i = 0; i < 2; ++i) {
    if (kind != SPARSEC_SIM_READ && !check_order(cell.reads[i], now, "read")) return false;
    if (kind != SPARSEC_SIM_ATOMIC && !check_order(cell.atomics[i], now, "atomic update")) return false;
  }
  if (kind == SPARSEC_SIM_WRITE) cell.write = now;
  else witness(kind == SPARSEC_SIM_READ ? cell.reads : cell.atomics, now);
  return true;
}

} // namespace sparsec::sim
