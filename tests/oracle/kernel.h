// Compiles source text in this process, and runs it on the CPU and on simulated GPUs through the C API.
#pragma once
#include <memory>
#include <optional>

#include "tests/oracle/storage.h"

namespace sparsec::oracle {

struct Argument {
  std::optional<Tensor> given, expected; // an input has the first, a result the second, and an `inout` both
};

struct Placement {
  bool unaligned = false;   // every array starts one element into its allocation
  bool own_results = false; // dense results go to the caller's arrays, full of rubbish, and not to empty handles
};

/// The kernel `test` of a source file. Throws the compiler's messages if it is refused.
class Kernel {
public:
  explicit Kernel(const std::string& source);
  ~Kernel();

  /// What goes wrong first; empty if every device gives the expected structure and values, and the same bits both on
  /// a second call and with the simulator's order reversed.
  std::string problem(const std::vector<Argument>& arguments, Placement placement = {}) const;
  /// Each device's message for a call that should fail; empty where it does not.
  std::vector<std::string> refusals(const std::vector<Argument>& arguments) const;

private:
  struct Code;
  std::vector<Code> targets;
};

} // namespace sparsec::oracle
