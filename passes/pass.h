// What a pass is, and what it is given besides the module.
#pragma once
#include <map>
#include <string>

#include "ir/diagnostics.h"
#include "ir/ir.h"
#include "ir/target.h"

namespace sparsec::passes {

struct Options {
  bool unordered = false; // float atomics are allowed
  bool spmdize = true;
  std::map<std::string, int64_t, std::less<>> tuning; // from --tune NAME=VALUE
};

struct Context {
  const ir::Target& target;
  const Options& options;
  ir::Diagnostics& diagnostics;
};

/// A pass leaves alone the IR that it has already lowered, and fails by reporting an error.
struct Pass {
  std::string_view name, summary;
  void (*run)(ir::Module&, Context&);
};

} // namespace sparsec::passes
