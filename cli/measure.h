// Timing repeated calls.
#pragma once
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace sparsec::cli {

class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

/// In seconds a call.
struct CallTimes {
  double median = 0, fastest = 0, slowest = 0;
  int64_t samples = 0, calls_per_sample = 0;
};

/// `time_calls(n)` makes n calls, waits for them, and gives the seconds that took. After a warm-up, samples are taken
/// for about `seconds`, each of enough calls that the wait hardly counts.
CallTimes measure(const std::function<double(int64_t)>& time_calls, double seconds);

struct Measurement {
  std::string kernel, device, target;
  CallTimes times;
  double first_call = 0;
  size_t scratch_bytes = 0, pattern_bytes = 0;
};

/// Two lines for a person.
std::string summary(const Measurement& measurement);

} // namespace sparsec::cli
