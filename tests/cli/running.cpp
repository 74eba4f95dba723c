// The run and bench commands, and the examples.
#include <nlohmann/json.hpp>

#include "cli/measure.h"
#include "cli/session.h"
#include "tests/cli/invoke.h"

using namespace sparsec::test;
using sparsec::cli::BadCommandLine;
using sparsec::cli::BadInput;
using Words = std::vector<std::string>;

namespace {

const std::string roads = example("data/roads.mtx"), x = example("data/x.mtx"), features = example("data/features.mtx");

Words operator+(Words first, const Words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

const Words run_spmv = {"run", example("spmv.sk"), "-i", "A=" + roads};

constexpr const char* two_kernels = R"(
kernel axpy(alpha: f32, x: f32[N], inout y: f32[N]) { y[i] += alpha * x[i]; }
kernel total(x: i32[N]) -> (s: i64) { s = sum[i](x[i]); }
)";

} // namespace

TEST_CASE("the examples give the results worked out by hand") {
  for (const Words& device : {Words{"--device", "cpu"}, Words{"--device", "auto"}, Words{"--device", "sim"},
                              Words{"--device", "sim", "--target", "gfx942", "--sim-reverse"}}) {
    CAPTURE(device.back());
    CHECK(succeed(run_spmv + Words{"-i", "x=" + x} + device) == "y: f32[5] = [11, 30, 37, 49, 12]\n");
    CHECK(succeed(Words{"run", example("spmm.sk"), "-i", "A=" + roads, "-i", "X=" + features} + device) ==
          "Y: f32[5, 2] =\n  [11, -1]\n  [30, 2]\n  [37, 1]\n  [49, -5]\n  [12, 0]\n");
    CHECK(succeed(
              Words{"run", example("relax.sk"), "-i", "W=" + roads, "-i", "distance=" + example("data/distance.mtx")} +
              device) == "shorter: f32[5] = [0, 3, 1, 9, inf]\n");
    CHECK(succeed(Words{"run", example("sddmm.sk"), "-i", "A=" + roads, "-i", "U=" + features, "-i", "V=" + features} +
                  device) ==
          "S: f32[5, 5] csr, 12 entries\n  [0, 1] = 8\n  [0, 2] = 2\n  [1, 0] = 8\n  [1, 2] = 12\n  [1, 3] = 40\n"
          "  [2, 0] = 2\n  [2, 1] = 12\n  [2, 3] = 96\n  [3, 1] = 40\n  [3, 2] = 96\n  ... and 2 more\n");
  }
}

TEST_CASE("scalars go in as values or files, and an inout may replace its own file") {
  Scratch scratch;
  std::string source = scratch.write("k.sk", two_kernels), y = scratch.write("y.tns", "1 1\n5\n2 10\n");
  std::string total = scratch.path("s.npy");
  CHECK(succeed({"run", source, "--kernel", "total", "-i", "x=" + x}) == "s: i64 = 15\n");
  CHECK(succeed({"run", source, "--kernel", "total", "-i", "x=" + x, "-o", "s=" + total}).empty());
  Words axpy = {"run", source, "--kernel", "axpy", "-i", "x=" + x, "-i", "y=" + y};
  succeed(axpy + Words{"-i", "alpha=-0.5", "-o", "y=" + y});
  CHECK(succeed(axpy + Words{"-i", "alpha=" + total}) == "y: f32[5] = [14.5, 39, 43.5, 58, 72.5]\n");
}

TEST_CASE("a mistake in a run is one line that names the cause") {
  Scratch scratch;
  std::string vector = scratch.write("x.tns", "1 0\n4\n"), source = scratch.write("k.sk", two_kernels);
  Words whole = run_spmv + Words{"-i", "x=" + vector};
  CHECK_CONTAINS(refusal(BadCommandLine, run_spmv), "'x: f32[N]' is missing");
  CHECK_CONTAINS(refusal(BadCommandLine, whole + Words{"-i", "z=1"}), "no input 'z'; it has A, x");
  CHECK_CONTAINS(refusal(BadCommandLine, whole + Words{"-i", "x=" + x}), "given twice");
  CHECK_CONTAINS(refusal(BadCommandLine, whole + Words{"-o", "A=a.mtx"}), "no result 'A'");
  CHECK_CONTAINS(refusal(BadCommandLine, whole + Words{"-o", "y=y.txt"}), ".npy");
  CHECK_CONTAINS(refusal(BadCommandLine, whole + Words{"-o", "y=" + vector}), "would overwrite an input");
  CHECK_CONTAINS(refusal(BadCommandLine, whole + Words{"--device", "cpu", "--target", "sm_80"}), "sm_80");
  CHECK_CONTAINS(refusal(BadCommandLine, {"run", source}), "one of axpy, total");
  CHECK_CONTAINS(refusal(BadInput, run_spmv + Words{"-i", "x=" + scratch.path("absent.npy")}),
                 "absent.npy': No such file");
  CHECK_CONTAINS(refusal(BadInput, run_spmv + Words{"-i", "x=" + features}), "input 'x': " + features);

  std::string old = scratch.write("y.npy", "old"), wrong_size = refusal(BadInput, whole + Words{"-o", "y=" + old});
  for (const char* part : {"x", "4", "5"}) CHECK_CONTAINS(wrong_size, part);
  CHECK(contents_of(old) == "old");
}

TEST_CASE("a GPU either works or is named as absent") {
  for (const char* device : {"cuda", "hip"}) {
    Outcome outcome = invoke(run_spmv + Words{"-i", "x=" + x, "--device", device});
    if (outcome.status == 0) CHECK(outcome.out == "y: f32[5] = [11, 30, 37, 49, 12]\n");
    else CHECK_CONTAINS(outcome.err, device[0] == 'c' ? "CUDA" : "HIP");
  }
}

TEST_CASE("a card gets the most capable target that runs on it") {
  auto best = [](const char* card) {
    const sparsec::ir::Target* target = sparsec::cli::best_gpu_target(card);
    return std::string(target ? target->name : "none");
  };
  CHECK(best("sm_86") == "sm_86");
  CHECK(best("sm_90") == "sm_90a");
  CHECK(best("sm_101") == "sm_100");
  CHECK(best("sm_121") == "sm_120");
  CHECK(best("sm_70") == "none");
  CHECK(best("gfx942") == "gfx942");
  CHECK(best("gfx906") == "none");
}

TEST_CASE("the simulator counts sectors") {
  CHECK_CONTAINS(succeed(run_spmv + Words{"-i", "x=" + x, "--device", "sim", "--sim-sectors"}), "spmv.sk:3:");
}

TEST_CASE("a measurement is the median of batches, after a warm-up") {
  int batch = 0;
  auto clock = [&](int64_t calls) { return calls * (++batch % 7 == 0 ? 9e-5 : 1e-5); };
  sparsec::cli::CallTimes times = sparsec::cli::measure(clock, 0.1);
  CHECK(times.median * 1e5 == doctest::Approx(1));
  CHECK(times.slowest * 1e5 == doctest::Approx(9));
  CHECK(times.calls_per_sample == 256);
}

TEST_CASE("bench saves the results of the first call, and its times") {
  Scratch scratch;
  std::string out = succeed({"bench", scratch.write("k.sk", two_kernels), "--kernel", "axpy", "--device", "cpu", "-i",
                             "alpha=1", "-i", "x=" + x, "-i", "y=" + x, "-o", "y=" + scratch.path("y.mtx"), "--seconds",
                             "0", "--json", scratch.path("t.json")});
  CHECK(out.starts_with("axpy: "));
  CHECK(scratch.read("y.mtx") == "%%MatrixMarket matrix array real general\n5 1\n2\n4\n6\n8\n10\n");
  auto times = nlohmann::json::parse(scratch.read("t.json"));
  CHECK(times["samples"] == 5);
  CHECK(times["fastest_us"].get<double>() <= times["median_us"].get<double>());
}

TEST_CASE("IR runs too, and a 16-bit scalar is rounded before it is passed") {
  std::string source = SPARSEC_SOURCE_DIR "/tests/cli/scale.skir";
  CHECK(succeed({"run", source, "-i", "a=2049", "-i", "x=" + x}) == "y: f32[5] = [2048, 4096, 6144, 8192, 10240]\n");
}
