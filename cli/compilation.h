// One source on its way through the front end and the passes, with the messages and times that arise.
#pragma once
#include <iosfwd>

#include "cli/measure.h"
#include "cli/options.h"

namespace sparsec::cli {

class Compilation {
public:
  Compilation(const Options& options, std::ostream& err) : options(options), err(err) {}

  Targets targets;
  ir::Diagnostics diagnostics; // of all stages and targets, each message once

  /// These give false after an error.
  bool read_source();
  /// Runs the passes of `--passes` for each target.
  bool run_chosen_passes() { return run_passes(options.passes); }
  /// Runs those, and then the whole pipeline.
  bool lower();

  const ir::Module& source() const { return *translated; }
  /// The target that a `.skir` source was already lowered for, if any.
  const ir::Target* committed_target() const { return ir::find_target(translated->target); }
  /// Drops the source's other funcs.
  void keep_only(const ir::Op& function);
  /// One for each target, once passes have run without error.
  std::span<const ir::Module> modules() const { return results; }

  template <class Stage> auto timed(const char* name, const Stage& stage) {
    Stopwatch stopwatch;
    auto result = stage();
    times.emplace_back(name, stopwatch.seconds());
    return result;
  }

  /// Prints the diagnostics and remarks that are new since the last time.
  void print_messages();
  void print_times() const;

private:
  bool run_passes(std::span<const passes::Pass> list);
  void collect(const ir::Diagnostics& found);

  const Options& options;
  std::ostream& err;
  std::shared_ptr<const ir::SourceFile> file;
  ir::Diagnostics source_diagnostics; // owns the imported files, if there is no module to do so
  std::optional<ir::Module> translated;
  std::vector<ir::Module> results;
  std::vector<std::pair<std::string, double>> times;
  Stopwatch total;
  size_t printed_diagnostics = 0, printed_remarks = 0;
};

} // namespace sparsec::cli
