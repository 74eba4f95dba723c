// Generated code under test, called through the public C API.
#pragma once
#include "bench/cases.h"

namespace sparsec::bench {

/// Shared libraries that `sparsec` made with one set of options, and a context for them.
class Build {
public:
  /// `paths` are separated by commas.
  explicit Build(const std::string& paths);

  bool has(const Case& test) const { return find(test.kernel) != nullptr; }
  /// With new handles, so that its first run checks the operands and finds nothing remembered.
  Contender contender(const Case& test, const Problem& problem);
  /// The most scratch memory since the last contender was made, and what is kept with its patterns.
  size_t working_bytes() const;
  void release_cached_memory();

private:
  void* find(const char* kernel) const;

  std::vector<void*> libraries; // stay loaded, since the context refers to their code
  sparsec_context* context;
};

} // namespace sparsec::bench
