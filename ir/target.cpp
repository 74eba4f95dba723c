// The table of targets.
#include "ir/target.h"

namespace sparsec::ir {
namespace {

constexpr Target cpu(std::string_view name, int vector_bytes) { return {name, Family::Cpu, 1, vector_bytes, 0}; }
constexpr Target nvidia(std::string_view name, int threads = 2048) {
  return {name, Family::Nvidia, 32, 16, 48 << 10, threads};
}
constexpr Target amd(std::string_view name, int warp_size) {
  return {name, Family::Amd, warp_size, 16, 64 << 10, 2048};
}

constexpr Target targets[] = {
#ifdef __x86_64__
    cpu("cpu", 32),         cpu("x86-64", 16),      cpu("x86-64-v3", 32),  cpu("x86-64-v4", 64),
#else
    cpu("cpu", 16),
#endif
    nvidia("sm_75", 1024),  nvidia("sm_80"),        nvidia("sm_86", 1536), nvidia("sm_87", 1536), nvidia("sm_89", 1536),
    nvidia("sm_90"),        nvidia("sm_90a"),       nvidia("sm_100"),      nvidia("sm_100a"),     nvidia("sm_103"),
    nvidia("sm_110", 1536), nvidia("sm_120", 1536), amd("gfx90a", 64),     amd("gfx942", 64),     amd("gfx1100", 32),
};

} // namespace

std::span<const Target> all_targets() { return targets; }

const Target* find_target(std::string_view name) {
  for (const Target& target : targets)
    if (target.name == name) return &target;
  return nullptr;
}

} // namespace sparsec::ir
