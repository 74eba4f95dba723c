// Both sides are timed and checked by the same code. A call that only queues work is timed in a replay; one that must
// wait to learn the size of its result is timed on the host's clock, from an idle device to an idle device.
#include "bench/measure.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <stdexcept>
#include <thread>

namespace sparsec::bench {
namespace {

double waited_seconds(const Call& call) {
  machine::wait();
  const double start = now();
  call();
  machine::wait();
  return now() - start;
}

/// Of 51 runs, or as many as a tenth of a second takes, but three unless they are very slow.
double median_seconds(const Call& call, double first) {
  std::vector<double> times{first};
  double spent = first;
  while (times.size() < 51 && spent < (times.size() < 3 ? 1 : 0.1)) spent += times.emplace_back(waited_seconds(call));
  std::sort(times.begin(), times.end());
  return times[(times.size() - 1) / 2];
}

/// Times a contender that has run before. One call is enough to show that it cannot come near `to_beat`.
void time_warm(const Problem& problem, const Contender& contender, double to_beat, Measurement& measurement) {
  constexpr double launch_and_wait = 50e-6, too_slow_to_replay = 0.02;
  if (!machine::traits().queues) {
    // The idle threads of the last contender spin for a while, on the cores that this one needs.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const auto warm = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    while (std::chrono::steady_clock::now() < warm) contender.run();
  }
  const double once = measurement.seconds = waited_seconds(contender.run);
  if (once > 2 * to_beat + launch_and_wait) return;
  const bool waits = assembles(problem.operation) || problem.operation == Operation::MaskedSquareSum;
  if (machine::traits().queues && !waits) {
    if (once > too_slow_to_replay) return;
    const std::optional<double> replayed = machine::replayed_seconds(contender.run, once);
    measurement.unreplayed = !replayed;
    measurement.seconds = replayed ? *replayed : median_seconds(contender.run, once);
  } else {
    measurement.seconds = median_seconds(contender.run, once);
  }
}

void poison(const Problem& problem, const CsrView& last_result) {
  machine::fill(problem.out.data(), 0xff, problem.out.bytes());
  machine::fill(last_result.values, 0xff, last_result.entries * sizeof(float));
}

/// Runs the contender for the first time, checks its result, and returns the result's fingerprint.
uint64_t run_first(const Trial& trial, const Contender& contender, Measurement& measurement) {
  poison(trial.problem, {});
  measurement.first_seconds = waited_seconds(contender.run);
  const CsrView result = contender.result();
  trial.reference.check(result);
  measurement.floor_seconds = double(trial.problem.least_bytes(result)) / trial.bytes_a_second;
  return fingerprint(trial.problem, result);
}

CsrView run_again(const Problem& problem, const Contender& contender) {
  poison(problem, contender.result());
  contender.run();
  return contender.result();
}

/// False if the peer gave up, which libraries do when they lack a case or the memory for it.
bool attempt(const Trial& trial, const Peer& peer, const std::function<void(const Contender&)>& use) {
  try {
    use(peer.prepare());
    return true;
  } catch (const std::exception& error) {
    if (!machine::recover()) throw;
    if (trial.options.verbose) std::fprintf(stderr, "    %s: %s\n", peer.name.c_str(), error.what());
    return false;
  }
}

} // namespace

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

double copy_bandwidth() {
  constexpr size_t bytes = size_t(1) << 29;
  const Buffer from(bytes), to(bytes);
  machine::fill(from.data(), 1, bytes);
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 5; ++round)
    best = std::min(best, waited_seconds([&] { machine::copy(to.data(), from.data(), bytes); }));
  return 2 * bytes / best;
}

Measurement measure_peers(const Trial& trial) {
  std::vector<std::pair<Peer, Measurement>> timed;
  double best = std::numeric_limits<double>::infinity();
  for (const Peer& peer : peers(trial.problem)) {
    if (!peer.name.starts_with(trial.options.peer)) continue;
    attempt(trial, peer, [&](const Contender& contender) {
      Measurement measurement{Measurement::State::Done};
      contender.run();
      time_warm(trial.problem, contender, best, measurement);
      if (trial.options.verbose)
        std::fprintf(stderr, "    %s: %.1f us\n", peer.name.c_str(), measurement.seconds * 1e6);
      best = std::min(best, measurement.seconds);
      timed.emplace_back(peer, measurement);
    });
  }
  std::ranges::sort(timed, {}, [](const auto& entry) { return entry.second.seconds; });
  for (auto& entry : timed) {
    Measurement& measurement = entry.second;
    measurement.note = entry.first.name;
    const bool right = attempt(trial, entry.first, [&](const Contender& contender) {
      const uint64_t bits = run_first(trial, contender, measurement);
      measurement.repeats = fingerprint(trial.problem, run_again(trial.problem, contender)) == bits;
    });
    if (right) return measurement;
    std::fprintf(stderr, "warning: the peer %s failed its check, and is left out\n", entry.first.name.c_str());
  }
  return {Measurement::State::Skipped};
}

Measurement measure_build(const Trial& trial, Build& build, const Case& test) {
  const Problem& problem = trial.problem;
  Measurement measurement{Measurement::State::Done};
  const Contender contender = build.contender(test, problem);
  const uint64_t bits = run_first(trial, contender, measurement);
  time_warm(problem, contender, std::numeric_limits<double>::infinity(), measurement);
  const CsrView result = run_again(problem, contender);
  measurement.repeats = fingerprint(problem, result) == bits;
  if (!measurement.repeats) trial.reference.check(result);
  measurement.memory_share = double(build.working_bytes()) / double(problem.matrix_bytes(problem.a));
  return measurement;
}

} // namespace sparsec::bench
