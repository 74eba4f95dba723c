// A target as LLVM knows it, with the instructions that the emitter may count on.
#pragma once
#include <string>

#include "ir/target.h"

namespace sparsec::backends {

struct Machine {
  ir::Family family = ir::Family::Cpu;
  std::string triple, processor, features;

  // Without these the emitter uses plain arithmetic, where LLVM would call libm or compiler-rt.
  bool fuses_and_rounds = true; // fused multiply-add, floor and its like
  bool converts_f16 = true;
  bool converts_bf16 = false;
  bool has_nan_minimum = false; // an f32 min and max that pass NaN on

  bool is_gpu() const { return family != ir::Family::Cpu; }
};

Machine machine_for(const ir::Target& target);
/// Runs on every processor of the host's architecture. Host code is compiled for it.
Machine baseline_machine();

} // namespace sparsec::backends
