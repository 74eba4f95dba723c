// What the passes and the back ends know about a machine.
#pragma once
#include <span>
#include <string_view>

namespace sparsec::ir {

/// Back ends choose their hooks by family. Passes ask for a property instead.
enum class Family { Cpu, Nvidia, Amd };

struct Target {
  std::string_view name;
  Family family;
  int warp_size;            // threads that shuffle together; 1 on a CPU, where a block is one thread
  int vector_bytes;         // the widest load of one thread
  int shared_bytes;         // static shared memory that a block may have
  int resident_threads = 0; // on one multiprocessor, at most

  bool is_gpu() const { return family != Family::Cpu; }
};

std::span<const Target> all_targets();
const Target* find_target(std::string_view name);

} // namespace sparsec::ir
