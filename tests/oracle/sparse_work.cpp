// Statements whose work must follow the entries: they give the right answer, and their plans neither sweep nor search.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "frontend/frontend.h"
#include "passes/pipeline.h"
#include "passes/runner.h"
#include "tests/oracle/compile.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/kernel.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

using Points = std::map<int64_t, int64_t>;

Points random_points(int64_t count, int64_t volume, Random& random) {
  Points points;
  while (int64_t(points.size()) < count) {
    const int64_t point = random.below(volume);
    points[point] = 1 + random.below(5);
  }
  return points;
}

Tensor tensor(const std::string& format, const Sizes& sizes, const Points& points) {
  std::vector<Entry> entries;
  for (const auto& [point, value] : points) entries.push_back({point, value});
  return pack(Type::I32, format.empty() ? row_major(int(sizes.size())) : named_format(format), sizes, entries);
}

/// What the passes say about a source, and the loops that they plan to find entries by search.
struct Plan {
  std::string messages;
  int searches = 0;

  explicit Plan(const std::string& source) {
    ir::Diagnostics diagnostics;
    const auto file = std::make_shared<const ir::SourceFile>(ir::SourceFile{"test.sk", source});
    std::optional<ir::Module> module = frontend::translate(file, {}, diagnostics);
    require_no_errors(diagnostics);
    const passes::Options options;
    passes::Context context{*ir::find_target("sm_80"), options, diagnostics};
    const std::span<const passes::Pass> all = passes::pipeline();
    passes::run_passes({all.begin(), std::ranges::find(all, "plan-loops", &passes::Pass::name) + 1}, module.value(),
                       context, {});
    for (const ir::Diagnostic& diagnostic : diagnostics.all())
      messages += (diagnostic.severity == ir::Severity::Warning ? "warning: " : "") + diagnostic.message + "\n";
    for (const ir::Remark& remark : diagnostics.remarks()) messages += remark.message + "\n";
    ir::walk(*module->body, [&](const ir::Op& op) { searches += op.code == ir::Opcode::While; });
  }

  bool says(const std::string& text) const { return messages.find(text) != std::string::npos; }
};

} // namespace

TEST_CASE("a subscript that divides its index drives the loop") {
  const std::string source = R"(kernel test(A: i32[M, N] dcsr) -> (C: i32[2 * M, 3 * N - 1] dcsr, y: i32[M]) {
    C[i, j] = A[i / 2, j / 3];
    y[i] = sum[j in 1..4 * N - 2](A[i, j / 4] * i32(j));
  })";
  CHECK_FALSE(Plan(source).says("warning"));

  const int64_t rows = 9, columns = 7, width = 3 * columns - 1;
  Random random(1);
  const Points a = random_points(40, rows * columns, random);
  Points spread, sums;
  for (const auto& [point, value] : a) {
    for (int64_t i = 0; i < 2 * rows; ++i)
      for (int64_t j = 0; j < width; ++j)
        if (i / 2 * columns + j / 3 == point) spread[i * width + j] = value;
    for (int64_t j = 1; j < 4 * columns - 2; ++j)
      if (j / 4 == point % columns) sums[point / columns] += value * j;
  }
  CHECK(Kernel(source).problem({{tensor("dcsr", {rows, columns}, a), {}},
                                {{}, tensor("dcsr", {2 * rows, width}, spread)},
                                {{}, tensor("", {rows}, sums)}}) == "");
}

TEST_CASE("a mask reaches a reduction that is stored") {
  const std::string source = R"(kernel test(A: i32[N, N] csr, S: i32[N, N] csr) -> (D: i32[N, N]) {
    D[i, j] = (sum[k](A[i, k] * A[k, j]) where S[i, j]) + A[i, j];
  })";
  CHECK(Plan(source).says("masked product is never formed"));

  const int64_t size = 20;
  Random random(2);
  const Points a = random_points(90, size * size, random), mask = random_points(120, size * size, random);
  Points expected = a;
  for (const auto& [left, x] : a)
    for (const auto& [right, y] : a)
      if (const int64_t point = left / size * size + right % size; left % size == right / size && mask.contains(point))
        expected[point] += x * y;
  const Sizes sizes{size, size};
  CHECK(Kernel(source).problem(
            {{tensor("csr", sizes, a), {}}, {tensor("csr", sizes, mask), {}}, {{}, tensor("", sizes, expected)}}) ==
        "");
}

TEST_CASE("a shared pattern needs no search, until either tensor gets another") {
  auto source = [](const std::string& between, const std::string& second) {
    return "kernel test(A: i32[N, N] csr, B: i32[N, N] csr) -> (P: i32[N, N] csr, Q: i32[N, N] csr, y: i32[N]) {"
           "P[i, j] = A[i, j] * 2; Q[i, j] = P[i, j] * P[i, j];" +
           between + "y[i] = sum[j](Q[i, j] * " + second + "[i, j]); }";
  };
  CHECK(Plan(source("", "P")).searches == Plan(source("", "Q")).searches);

  const int64_t size = 20;
  Random random(3);
  const Points a = random_points(150, size * size, random), b = random_points(150, size * size, random);
  Points doubled, squared;
  for (const auto& [point, value] : a) {
    doubled[point] = 2 * value;
    squared[point] = 4 * value * value;
  }
  auto check = [&](const std::string& between, const Points& p) {
    Points sums;
    for (const auto& [point, value] : p)
      if (squared.contains(point)) sums[point / size] += squared[point] * value;
    auto matrix = [&](const Points& points) { return tensor("csr", {size, size}, points); };
    CHECK(Kernel(source(between, "P"))
              .problem({{matrix(a), {}},
                        {matrix(b), {}},
                        {{}, matrix(p)},
                        {{}, matrix(squared)},
                        {{}, tensor("", {size}, sums)}}) == "");
  };
  check("", doubled);
  check("if N > 1 { P[i, j] = B[i, j]; }", b);
}
