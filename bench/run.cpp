// Goes through inputs, cases and builds. A fault on a GPU spoils its process, so a worker process does the measuring,
// and another takes over where one has died.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <system_error>

#include "bench/measure.h"
#include "ir/text.h"

namespace sparsec::bench {
namespace {

using State = Measurement::State;

template <class T> std::span<T> shared_with_children(size_t count) {
  void* memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  std::uninitialized_value_construct_n(static_cast<T*>(memory), count);
  return {static_cast<T*>(memory), count};
}

/// The same rows in reverse order: a second operand for a matrix that has no generator.
Csr upside_down(const Csr& a) {
  Csr b{a.rows, a.columns, {0}};
  for (int row = a.rows - 1; row >= 0; --row) {
    const int begin = a.positions[row], end = a.positions[row + 1];
    b.coordinates.insert(b.coordinates.end(), a.coordinates.begin() + begin, a.coordinates.begin() + end);
    b.values.insert(b.values.end(), a.values.begin() + begin, a.values.begin() + end);
    b.positions.push_back(int(b.values.size()));
  }
  return b;
}

/// Makes each matrix of one input once.
class Matrices {
public:
  Matrices(const Input& input, double scale) : input(input), scale(scale) {}

  Problem problem(const Case& test) {
    const double size = input.family ? scale * size_for(test, *input.family) : 1;
    return {test.operation, test.f64, test.width, get(size, 1),
            test.operation == Operation::Sum ? &get(size, 2) : nullptr};
  }

private:
  const Matrix& get(double size, uint64_t seed) {
    if (const auto found = made.find({size, seed}); found != made.end()) return found->second;
    Csr csr = input.family ? input.family->make(size, seed)
              : seed == 1  ? read_matrix(input.name)
                           : upside_down(get(size, 1).host);
    return made.try_emplace({size, seed}, std::move(csr)).first->second;
  }

  const Input& input;
  double scale;
  std::map<std::pair<double, uint64_t>, Matrix> made;
};

class Worker {
public:
  Worker(const Options& options, const Results& results, double start)
      : options(options), results(results), start(start) {
    Results::Machine& found = results.machine();
    found.description = machine::open(options.threads);
    if (found.bytes_a_second == 0) found.bytes_a_second = copy_bandwidth();
    for (const std::string& paths : options.builds) builds.emplace_back(paths);
  }

  void run() {
    for (size_t input = 0; input < options.inputs.size(); ++input) {
      Matrices matrices(options.inputs[input], options.size);
      bool measured = false;
      for (size_t test = 0; test < options.cases.size(); ++test) measured |= measure_row(test, input, matrices);
      if (measured) std::fprintf(stderr, "%6.1f s  %s\n", now() - start, options.inputs[input].name.c_str());
    }
  }

private:
  int crashes(size_t test, size_t column) const {
    int count = 0;
    for (size_t input = 0; input < options.inputs.size(); ++input)
      count += results.row(test, input)[column].state == State::Crashed;
    return count;
  }

  /// Returns whether there was anything left to measure.
  bool measure_row(size_t test_index, size_t input, Matrices& matrices) {
    const Case& test = *options.cases[test_index];
    const std::span<Measurement> row = results.row(test_index, input);
    const auto waiting = [](const Measurement& m) { return m.state == State::Waiting; };
    const bool wanted = std::ranges::any_of(builds, [&](const Build& build) { return build.has(test); });
    for (size_t column = 0; column < row.size(); ++column) {
      const bool exists = column == 0 ? wanted && !test.twin : builds[column - 1].has(test);
      const bool hopeless = crashes(test_index, column) >= 2 || now() - start > options.time_limit;
      if (waiting(row[column]) && (!exists || hopeless)) row[column].state = State::Skipped;
    }
    if (std::ranges::none_of(row, waiting)) return false;
    if (options.verbose) std::fprintf(stderr, "  %s on %s\n", test.name, options.inputs[input].name.c_str());

    try {
      const Problem problem = matrices.problem(test);
      const Reference reference(problem);
      const Trial trial{options, problem, reference, results.machine().bytes_a_second};
      if (waiting(row[0])) record(row[0], [&] { return measure_peers(trial); });
      for (size_t b = 0; b < builds.size(); ++b)
        if (waiting(row[b + 1])) record(row[b + 1], [&] { return measure_loaded(trial, builds[b], test); });
    } catch (const std::exception& error) {
      for (Measurement& measurement : row)
        if (waiting(measurement)) {
          measurement.state = dynamic_cast<const Inapplicable*>(&error) ? State::Skipped : State::Failed;
          measurement.note = error.what();
        }
      if (!machine::recover()) _exit(1);
    }
    return true;
  }

  /// A call on a tiny matrix comes first, so that no time includes loading the code.
  Measurement measure_loaded(const Trial& trial, Build& build, const Case& test) {
    if (loaded.insert({&build, test.kernel}).second) {
      const Matrix tiny(Csr{1, 1, {0, 1}, {0}, {1}});
      const Problem problem(test.operation, test.f64, test.width, tiny, &tiny);
      const Contender contender = build.contender(test, problem);
      contender.run();
      contender.result();
    }
    const Measurement measurement = measure_build(trial, build, test);
    build.release_cached_memory();
    return measurement;
  }

  void record(Measurement& measurement, const std::function<Measurement()>& measure) const {
    measurement.state = State::Running;
    alarm(options.patience);
    try {
      measurement = measure();
    } catch (const std::exception& error) {
      measurement.note = error.what();
      if (!machine::recover()) _exit(1);
      measurement.state = State::Failed;
    }
    alarm(0);
  }

  const Options& options;
  const Results& results;
  double start;
  std::vector<Build> builds;
  std::set<std::pair<const Build*, std::string_view>> loaded;
};

/// Returns the worker's status, as `waitpid` gives it.
int run_worker(const Options& options, const Results& results, double start) {
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    try {
      Worker(options, results, start).run();
      _exit(0);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "error: %s\n", error.what());
      _exit(1);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

} // namespace

Results::Results(const Options& options)
    : inputs(options.inputs.size()), columns(options.builds.size() + 1),
      shared_machine(shared_with_children<Machine>(1).data()),
      measurements(shared_with_children<Measurement>(options.cases.size() * inputs * columns)) {}

Results run(const Options& options) {
  const Results results(options);
  const double start = now();
  const auto left = [&] { return std::ranges::count(results.all(), State::Waiting, &Measurement::state); };
  for (auto before = left(); before > 0; before = left()) {
    const int status = run_worker(options, results, start);
    for (Measurement& measurement : results.all()) {
      if (measurement.state != State::Running) continue;
      measurement.state = State::Crashed;
      if (WIFSIGNALED(status))
        measurement.note = WTERMSIG(status) == SIGALRM ? concat("no answer in ", options.patience, " s")
                                                       : std::string(strsignal(WTERMSIG(status)));
    }
    if (left() == before) break;
  }
  return results;
}

} // namespace sparsec::bench
