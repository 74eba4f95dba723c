// Warm-up, sampling, and the summary of a measurement.
#include "cli/measure.h"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <vector>

#include "ir/text.h"

namespace sparsec::cli {
namespace {

constexpr double shortest_sample = 2e-3, warm_up_share = 0.2;
constexpr size_t fewest_samples = 5;

std::string spell_time(double seconds) {
  std::ostringstream text;
  text << std::setprecision(4);
  if (seconds < 1e-3) text << seconds * 1e6 << " us";
  else if (seconds < 1) text << seconds * 1e3 << " ms";
  else text << seconds << " s";
  return text.str();
}

} // namespace

CallTimes measure(const std::function<double(int64_t)>& time_calls, double seconds) {
  int64_t calls = 1;
  for (double spent = 0;;) {
    double took = time_calls(calls);
    spent += took;
    if (took < shortest_sample) calls *= 2;
    else if (spent >= warm_up_share * seconds) break;
  }
  std::vector<double> samples;
  for (double spent = 0; spent < seconds || samples.size() < fewest_samples;) {
    double took = time_calls(calls);
    spent += took;
    samples.push_back(took / calls);
  }
  std::ranges::sort(samples);
  return {samples[samples.size() / 2], samples.front(), samples.back(), std::ssize(samples), calls};
}

std::string summary(const Measurement& measurement) {
  const CallTimes& times = measurement.times;
  return concat(measurement.kernel, ": ", spell_time(times.median), " a call on ", measurement.device, " (",
                measurement.target, ")\n  median of ", times.samples, " samples of ", times.calls_per_sample,
                times.calls_per_sample == 1 ? " call" : " calls", ", from ", spell_time(times.fastest), " to ",
                spell_time(times.slowest), "; the first call took ", spell_time(measurement.first_call), "\n");
}

} // namespace sparsec::cli
