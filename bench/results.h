// What a run is asked to do, and what it finds.
#pragma once
#include <cstdio>

#include "bench/cases.h"

namespace sparsec::bench {

/// A family, or else a file.
struct Input {
  std::string name;
  const Family* family = nullptr;
};

struct Options {
  std::vector<const Case*> cases;
  std::vector<Input> inputs;
  std::vector<std::string> builds;
  std::string peer; // only the peers whose name starts so
  double size = 1;
  int threads = 1;
  unsigned patience = 30;  // seconds for one measurement
  double time_limit = 1e9; // seconds after which none starts
  bool verbose = false, detail = false;
};

/// Text in place, since results cross between processes.
class ShortText {
public:
  ShortText& operator=(const std::string& text) {
    std::snprintf(characters, sizeof characters, "%s", text.c_str());
    return *this;
  }
  const char* c_str() const { return characters; }

private:
  char characters[400] = {};
};

struct Measurement {
  enum class State { Waiting, Running, Done, Skipped, Failed, Crashed };

  State state = State::Waiting;
  double seconds = 0, first_seconds = 0;
  double floor_seconds = 0; // for each array to be moved once
  double memory_share = 0;  // scratch and memos, over the matrix
  bool repeats = true;      // bit for bit
  bool unreplayed = false;  // it should have run in a replay, and could not
  ShortText note;           // the peer's name, or what went wrong

  bool done() const { return state == State::Done; }
  bool failed() const { return state == State::Failed || state == State::Crashed; }
};

/// Lives in memory that a child process shares. Column 0 is the best peer, and the builds follow.
class Results {
public:
  struct Machine {
    ShortText description;
    double bytes_a_second = 0; // read and written, in a large copy
  };

  explicit Results(const Options& options);

  Machine& machine() const { return *shared_machine; }
  std::span<Measurement> all() const { return measurements; }
  std::span<Measurement> row(size_t test, size_t input) const {
    return measurements.subspan((test * inputs + input) * columns, columns);
  }

private:
  size_t inputs, columns;
  Machine* shared_machine;
  std::span<Measurement> measurements;
};

/// Measures everything in child processes, so that a crash or a hang loses one measurement only.
Results run(const Options& options);

void print_tables(const Options& options, const Results& results);
void write_csv(const Options& options, const Results& results, const std::string& path);

} // namespace sparsec::bench
