// How the back ends stop: a failure is thrown where it is found, and the public functions report it.
#pragma once
#include "ir/diagnostics.h"

namespace sparsec::backends {

struct Failure {
  ir::Location location;
  std::string message;
};

/// What `work` gives, or an empty result if it fails.
template <class Result, class Work> Result reporting_failure(ir::Diagnostics& diagnostics, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    diagnostics.error(failure.location, failure.message);
    return {};
  }
}

} // namespace sparsec::backends
