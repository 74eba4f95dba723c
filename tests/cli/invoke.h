// Runs the program in process.
#pragma once
#include "cli/driver.h"
#include "tests/cli/scratch.h"

namespace sparsec::test {

struct Outcome {
  int status;
  std::string out, err;
};

inline Outcome invoke(const std::vector<std::string>& arguments) {
  std::ostringstream out, err;
  int status = cli::run_command_line(arguments, out, err);
  return {status, out.str(), err.str()};
}

/// What the program prints on standard output.
inline std::string succeed(const std::vector<std::string>& arguments) {
  Outcome outcome = invoke(arguments);
  REQUIRE_MESSAGE(outcome.status == cli::Done, outcome.err);
  return outcome.out;
}

/// The one line with which the program fails.
inline std::string refusal(int status, const std::vector<std::string>& arguments) {
  Outcome outcome = invoke(arguments);
  CHECK_MESSAGE(outcome.status == status, outcome.err);
  CHECK_MESSAGE(outcome.err.find('\n') + 1 == outcome.err.size(), outcome.err);
  CHECK(outcome.out.empty());
  return outcome.err;
}

inline std::string example(const std::string& name) { return SPARSEC_SOURCE_DIR "/examples/" + name; }

} // namespace sparsec::test
