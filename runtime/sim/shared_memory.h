// A block's shared arrays, and the history of accesses that shows races and reads of nothing.
//
// Barriers advance one clock. Each warp knows, for every warp, the time before which that warp's accesses are ordered
// ahead of its own. Two accesses by different threads race if neither is ordered ahead, unless both read or both are
// atomic.
#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sparsec_sim.h"

namespace sparsec::sim {

constexpr int max_warps = 32;

class SharedMemory {
public:
  SharedMemory(int warp_size, int warps) : warp_shift_(__builtin_ctz(warp_size)), warps_(warps) {}

  /// The array that the site declares, which keeps its address for the whole launch.
  void* array(const char* site, int64_t bytes);
  int64_t total_bytes() const { return total_bytes_; }

  /// Forgets what the arrays hold.
  void start_block();
  /// Orders all earlier accesses of the warps in this bit set ahead of their later ones.
  void synchronize(uint32_t warps);

  /// Records an access. If it is a fault, returns false, and `problem` says why.
  bool access(int thread, const void* address, int bytes, sparsec_sim_access kind, const char* site);
  const std::string& problem() const { return problem_; }

private:
  struct Stamp {
    const char* site = nullptr;
    uint64_t time : 48 = 0;
    uint64_t thread : 16 = 0;
  };

  /// Accesses that do not race with each other: the latest, and one that is the least likely to be ordered.
  using Witnesses = std::array<Stamp, 2>;

  struct Cell {
    Stamp write;
    Witnesses reads, atomics;
  };

  struct Array {
    const char* site;
    int64_t bytes;
    std::unique_ptr<char[]> storage;
    char* data;
    int cell_shift; // a cell stands for four bytes until some access is finer
    std::vector<Cell> cells;
  };

  int warp_of(uint64_t thread) const { return static_cast<int>(thread >> warp_shift_); }
  bool is_ordered(const Stamp& earlier, const Stamp& now) const {
    return earlier.thread == now.thread || earlier.time < known_[warp_of(now.thread)][warp_of(earlier.thread)];
  }

  Array* locate(const void* address, int bytes);
  bool touch(Cell& cell, const Stamp& now, sparsec_sim_access kind);
  bool check_order(const Stamp& earlier, const Stamp& now, const char* what);
  void witness(Witnesses& witnesses, const Stamp& now) const;

  int warp_shift_, warps_;
  std::vector<Array> arrays_;
  int64_t total_bytes_ = 0;
  uint64_t clock_ = 0, block_start_ = 0;
  std::array<std::array<uint64_t, max_warps>, max_warps> known_{};
  std::string problem_;
};

} // namespace sparsec::sim
