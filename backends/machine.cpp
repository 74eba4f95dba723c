// The LLVM description of each target.
#include "backends/machine.h"

#include <llvm/TargetParser/Host.h>

#include "backends/backends.h"
#include "ir/text.h"

namespace sparsec::backends {
namespace {

/// The lowest PTX version that has the matrix and copy instructions of sm_80 to sm_100, and that knows this GPU.
int ptx_version(int capability) {
  switch (capability) {
  case 120: return 87;
  case 103:
  case 121: return 88;
  case 88:
  case 110: return 90;
  default: return 86;
  }
}

Machine nvidia_machine(const std::string& name) {
  const int capability = std::stoi(name.substr(name.find('_') + 1));
  return {.family = ir::Family::Nvidia,
          .triple = "nvptx64-nvidia-cuda",
          .processor = name,
          .features = concat("+ptx", ptx_version(capability)),
          .converts_bf16 = capability >= 80,
          .has_nan_minimum = capability >= 80};
}

#ifdef __x86_64__
Machine host_machine(const std::string& name) {
  const bool extended = name != "x86-64";
  return {.triple = llvm::sys::getProcessTriple(),
          .processor = name == "cpu" ? "x86-64-v3" : name,
          .fuses_and_rounds = extended,
          .converts_f16 = extended};
}

constexpr std::string_view baseline_name = "x86-64";

std::string_view native_name() {
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return "x86-64-v4";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) return "cpu";
  return baseline_name;
}
#else
Machine host_machine(const std::string&) { return {.triple = llvm::sys::getProcessTriple(), .processor = "generic"}; }

constexpr std::string_view baseline_name = "cpu";

std::string_view native_name() { return baseline_name; }
#endif

} // namespace

Machine machine_for(const ir::Target& target) {
  const std::string name(target.name);
  switch (target.family) {
  case ir::Family::Nvidia: return nvidia_machine(name);
  case ir::Family::Amd: return {.family = ir::Family::Amd, .triple = "amdgcn-amd-amdhsa", .processor = name};
  case ir::Family::Cpu: break;
  }
  return host_machine(name);
}

Machine baseline_machine() { return machine_for(*ir::find_target(baseline_name)); }

const ir::Target& native_cpu_target() { return *ir::find_target(native_name()); }

} // namespace sparsec::backends
