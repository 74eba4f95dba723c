// The results as tables, and as CSV.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iomanip>

#include "bench/results.h"

namespace sparsec::bench {
namespace {

std::string stem(const std::string& paths) { return std::filesystem::path(paths.substr(0, paths.find(','))).stem(); }

struct Mean {
  double logs = 0;
  int count = 0, missing = 0;

  void add(std::optional<double> ratio) {
    if (ratio) logs += std::log(*ratio);
    ++(ratio ? count : missing);
  }
};

class Report {
public:
  Report(const Options& options, const Results& results) : options(options), results(results) {}

  /// What a build is held to: the best peer, or its own code for the twin case.
  const Measurement& baseline(size_t test, size_t input, size_t column) const {
    const char* twin = options.cases[test]->twin;
    for (size_t other = 0; twin && other < options.cases.size(); ++other)
      if (std::string_view(options.cases[other]->name) == twin) return results.row(other, input)[column];
    return results.row(test, input)[0];
  }

  std::optional<double> ratio(size_t test, size_t input, size_t column) const {
    const Measurement &ours = results.row(test, input)[column], &theirs = baseline(test, input, column);
    if (!ours.done() || !theirs.done()) return std::nullopt;
    return theirs.seconds / ours.seconds;
  }

  bool attempted(size_t test) const {
    for (size_t input = 0; input < options.inputs.size(); ++input)
      if (std::ranges::any_of(results.row(test, input), [](const Measurement& m) { return m.done() || m.failed(); }))
        return true;
    return false;
  }

  void print_case(size_t test) const {
    const Case& about = *options.cases[test];
    std::printf("\n%-16s %7s %15s", about.name, "floor", about.twin ? about.twin : "best peer");
    for (size_t column = 1; column <= options.builds.size(); ++column)
      if (options.detail) std::printf(" | %8s %6s %5s %6s %8s", "time", "ratio", "floor", "memory", "first");
      else std::printf(" %5zu ", column);
    std::puts("");
    for (size_t input = 0; input < options.inputs.size(); ++input) {
      const auto row = results.row(test, input);
      const auto any = std::ranges::find_if(row, &Measurement::done);
      const Measurement& theirs = baseline(test, input, 1);
      std::printf("%-16.16s %7.1f", stem(options.inputs[input].name).c_str(),
                  any == row.end() ? 0 : any->floor_seconds * 1e6);
      if (theirs.done()) std::printf(" %7s %7.1f%c", theirs.note.c_str(), theirs.seconds * 1e6, mark(theirs));
      else std::printf(" %15s ", absence(theirs));
      for (size_t column = 1; column < row.size(); ++column) print_cell(row[column], ratio(test, input, column));
      std::puts("");
    }
  }

  void print_means() const {
    const bool mixed = std::ranges::any_of(options.inputs, fitted) && !std::ranges::all_of(options.inputs, fitted);
    std::printf("\nGeometric means of the ratios%s. ! marks a mean that lacks an input.\n%-16s",
                mixed ? ", without and with the mesh and files" : "", "");
    for (size_t column = 1; column <= options.builds.size(); ++column) std::printf(" | %*zu ", mixed ? 12 : 5, column);
    std::puts("");
    for (size_t test = 0; test < options.cases.size(); ++test) {
      if (!attempted(test)) continue;
      std::printf("%-16s", options.cases[test]->name);
      for (size_t column = 1; column <= options.builds.size(); ++column) {
        Mean of_fitted, of_all;
        for (size_t input = 0; input < options.inputs.size(); ++input) {
          if (fitted(options.inputs[input])) of_fitted.add(ratio(test, input, column));
          of_all.add(ratio(test, input, column));
        }
        std::printf(" |");
        if (mixed) print_mean(of_fitted);
        print_mean(of_all);
      }
      std::puts("");
    }
  }

  template <class Visit> void for_each_measurement(Visit visit) const {
    for (size_t test = 0; test < options.cases.size(); ++test)
      for (size_t input = 0; input < options.inputs.size(); ++input)
        for (size_t column = 0; column <= options.builds.size(); ++column)
          visit(options.cases[test]->name, options.inputs[input].name,
                column ? stem(options.builds[column - 1]) : std::string("peer"), results.row(test, input)[column],
                column ? ratio(test, input, column) : std::nullopt);
  }

private:
  static bool fitted(const Input& input) { return input.family && input.family->fitted; }
  static char mark(const Measurement& m) { return m.unreplayed ? '*' : m.repeats ? ' ' : '~'; }
  static const char* absence(const Measurement& m) { return m.failed() ? "FAIL" : "-"; }

  static void print_mean(const Mean& mean) {
    if (mean.count) std::printf(" %5.2f%c", std::exp(mean.logs / mean.count), mean.missing ? '!' : ' ');
    else std::printf(" %5s ", "-");
  }

  void print_cell(const Measurement& m, std::optional<double> ratio) const {
    if (!options.detail) {
      if (ratio) std::printf("%6.2f%c", *ratio, mark(m));
      else std::printf("%6s ", absence(m));
    } else if (m.done()) {
      std::printf("| %8.1f%c%6.2f %4.0f%% %5.1f%% %8.0f ", m.seconds * 1e6, mark(m), ratio.value_or(NAN),
                  100 * m.floor_seconds / m.seconds, 100 * m.memory_share, m.first_seconds * 1e6);
    } else {
      std::printf("| %8s %29s", absence(m), "");
    }
  }

  const Options& options;
  const Results& results;
};

} // namespace

void print_tables(const Options& options, const Results& results) {
  const Report report(options, results);
  std::printf("%s\nTimes are in microseconds, and a ratio over 1 is in sparsec's favour. The floor moves each array "
              "once at %.0f GB/s.\n~ marks bits that vary between runs, and * a call that could not be replayed.\n",
              results.machine().description.c_str(), results.machine().bytes_a_second / 1e9);
  for (size_t test = 0; test < options.cases.size(); ++test)
    if (report.attempted(test)) report.print_case(test);
  std::puts("");
  report.for_each_measurement(
      [](const char* test, const std::string& input, const std::string& who, const Measurement& m, auto) {
        if (m.failed()) std::printf("FAIL %s on %s, %s: %s\n", test, input.c_str(), who.c_str(), m.note.c_str());
      });
  for (size_t b = 0; b < options.builds.size(); ++b) std::printf("%zu is %s\n", b + 1, options.builds[b].c_str());
  report.print_means();
}

void write_csv(const Options& options, const Results& results, const std::string& path) {
  std::ofstream file(path);
  const auto text = [](const std::string& field) { return std::quoted(field, '"', '"'); };
  file << "case,input,contender,us,ratio,floor_us,first_us,memory_share,same_bits,note\n";
  Report(options, results)
      .for_each_measurement([&](const char* test, const std::string& input, const std::string& who,
                                const Measurement& m, std::optional<double> ratio) {
        if (!m.done() && !m.failed()) return;
        file << test << ',' << text(input) << ',' << text(who) << ',';
        if (m.done()) {
          file << m.seconds * 1e6 << ',';
          if (ratio) file << *ratio;
          file << ',' << m.floor_seconds * 1e6 << ',' << m.first_seconds * 1e6 << ',' << m.memory_share << ','
               << m.repeats;
        } else {
          file << ",,,,,";
        }
        file << ',' << text(m.note.c_str()) << '\n';
      });
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

} // namespace sparsec::bench
