// Runs passes over a module. Only the runner verifies, times and prints, so that a pass does none of these.
#pragma once
#include <functional>

#include "passes/pass.h"

namespace sparsec::passes {

struct RunOptions {
  bool verify_each = false; // the input is always verified
  std::string print_after;  // the name of a pass, or "all"
  /// Takes the text of the module, which opens with a comment that names the pass.
  std::function<void(const std::string&)> print;
};

struct PassTime {
  std::string_view name; // of a pass, or "verify" for all verification together
  double seconds = 0;
};

struct RunResult {
  bool ok = false;
  std::vector<PassTime> times;
};

/// The passes of these names, in this order. An unknown name is an error that lists the available ones.
std::optional<std::vector<Pass>> select_passes(std::span<const Pass> available, std::span<const std::string> names,
                                               ir::Diagnostics& diagnostics);

/// Runs the passes in order, and stops at the first that reports an error. A module that was lowered for another
/// target is refused.
RunResult run_passes(std::span<const Pass> passes, ir::Module& module, Context& context,
                     const RunOptions& options = {});

} // namespace sparsec::passes
