// The command line of both benchmark programs.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <thread>

#include "bench/results.h"
#include "ir/text.h"

namespace sparsec::bench {
namespace {

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

template <class Items> std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

std::vector<const Case*> cases_with_twins(std::vector<std::string> names) {
  for (const Case& test : all_cases)
    if (test.twin && contains(names, test.name)) names.emplace_back(test.twin);
  std::vector<const Case*> cases;
  for (const Case& test : all_cases)
    if (contains(names, test.name)) cases.push_back(&test);
  return cases;
}

int run_command(int argc, char** argv) {
  Options options{.size = machine::traits().size, .threads = int(std::thread::hardware_concurrency())};
  std::vector<std::string> cases = CLI::detail::split(machine::traits().cases, ','), family_names, files;
  std::string csv;

  CLI::App app("Times generated code beside other libraries, and checks every result.");
  const auto list = [&](const char* name, std::vector<std::string>& into, const char* help) {
    return app.add_option(name, into, help)->delimiter(',')->allow_extra_args(false);
  };
  app.add_option("builds", options.builds, "Libraries made by sparsec, a column each; A.so,B.so share one")->required();
  list("-c,--cases", cases, "What to time")->check(CLI::IsMember(names_of(all_cases)))->capture_default_str();
  list("-f,--families", family_names, "All, unless files are given")->check(CLI::IsMember(names_of(families())));
  list("-m,--matrices", files, "Matrix files")->check(CLI::ExistingFile);
  app.add_option("--size", options.size, "Scales the families' rows")
      ->check(CLI::Range(1e-3, 8.0))
      ->capture_default_str();
  app.add_option("--threads", options.threads, "CPU threads, for every contender")->check(CLI::Range(1, 4096));
  app.add_option("--peer", options.peer, "Only the peers whose name starts with this");
  app.add_option("--csv", csv, "Also write every figure to this file");
  app.add_option("--patience", options.patience, "Seconds that one measurement may take")->capture_default_str();
  app.add_option("--time-limit", options.time_limit, "Seconds after which the remaining cases are skipped");
  app.add_flag("--detail", options.detail, "Print every figure, also for several builds");
  app.add_flag("-v,--verbose", options.verbose, "Print each peer's time");
  app.footer(concat("Families:\n",
                    join(families(), "\n", [](const Family& f) { return concat("  ", f.name, ": ", f.summary); })));
  CLI11_PARSE(app, argc, argv);

  options.detail |= options.builds.size() == 1;
  options.cases = cases_with_twins(cases);
  for (const Family& family : families())
    if (family_names.empty() ? files.empty() : contains(family_names, family.name))
      options.inputs.push_back({std::string(family.name), &family});
  for (const std::string& file : files) options.inputs.push_back({file});

  const Results results = run(options);
  const auto unreached = [](const Measurement& m) { return m.state == Measurement::State::Waiting; };
  if (std::ranges::all_of(results.all(), unreached)) return 1;
  print_tables(options, results);
  if (!csv.empty()) write_csv(options, results, csv);
  return std::ranges::any_of(results.all(), [&](const Measurement& m) { return m.failed() || unreached(m); });
}

} // namespace
} // namespace sparsec::bench

int main(int argc, char** argv) {
  try {
    return sparsec::bench::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
