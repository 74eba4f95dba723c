// The statements that matter most, on matrices too large for the evaluator, and so skewed or so even that each
// schedule gets its turn. The answers come from one loop over the entries.
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

#include "ir/text.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/kernel.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

struct Shape {
  const char* name;
  int64_t rows, columns;
  int64_t (*length)(int64_t row, Random& random);
  int64_t reach = 0; // how far from the diagonal its entries lie, if they are near it
};

const Shape no_entries{"no entries", 70, 50, [](int64_t, Random&) -> int64_t { return 0; }};
const Shape short_rows{"short rows", 3000, 3000, [](int64_t, Random& r) { return r.below(6); }, 20};
const Shape long_rows{"long rows", 40, 900, [](int64_t, Random& r) { return 250 + r.below(60); }};
const Shape mostly_empty{"mostly empty", 9000, 300, [](int64_t, Random& r) { return r.percent(1) ? r.below(100) : 0; }};
const Shape edges{"lengths at the edges", 40, 1100, [](int64_t row, Random& r) {
                    return (row % 8 == 3 ? 1024 : r.pick({1, 8, 32, 64, 128})) + r.below(3) - 1;
                  }};
const Shape one_huge_row{"one huge row", 600, 12000,
                         [](int64_t row, Random& r) { return row == 300 ? 11000 : r.below(4); }};
const Shape large_even{"over 2^20 entries, even", 44000, 44000, [](int64_t, Random& r) { return 21 + r.below(7); },
                       200};
const Shape large_skewed{"over 2^20 entries, skewed", 100000, 300000, [](int64_t row, Random& r) {
                           return row % 40000 == 7 ? 200000 : r.percent(30) ? 0 : r.below(16);
                         }};
const std::vector<Shape> modest = {no_entries, short_rows, long_rows, mostly_empty, edges, one_huge_row};

/// One statement on one matrix: makes the operands in the kernel's order, and then the results.
class Trial {
public:
  Trial(const Shape& shape, Type type, const std::string& format)
      : rows(shape.rows), columns(shape.columns), type(type) {
    std::vector<Entry> entries;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t first = shape.reach ? std::max<int64_t>(row - shape.reach, 0) : 0;
      const int64_t span = (shape.reach ? std::min(row + shape.reach, columns) : columns) - first;
      const int64_t length = shape.length(row, random);
      for (int64_t n = 0; n < length; ++n) { // one column from each of `length` equal parts
        const int64_t begin = n * span / length, end = (n + 1) * span / length;
        entries.push_back({row * columns + first + begin + random.below(end - begin), generate_number(type, random)});
      }
    }
    arguments.push_back({pack(type, named_format(format), {rows, columns}, std::move(entries)), {}});
  }

  std::vector<int64_t> dense(const Sizes& sizes) {
    std::vector<int64_t> values;
    std::vector<Entry> entries;
    for (int64_t point = 0; point < volume(sizes); ++point) {
      values.push_back(generate_number(type, random).integer);
      entries.push_back({point, values.back()});
    }
    arguments.push_back({pack(type, row_major(int(sizes.size())), sizes, std::move(entries)), {}});
    return values;
  }

  template <class Visit> void for_each_entry(Visit visit) const {
    for (const Entry& entry : arguments[0].given->entries)
      visit(entry.point / columns, entry.point % columns, entry.value.integer);
  }

  /// `terms(i, j, a, emit)` calls `emit(point, term)` for each term that the entry gives.
  template <class Terms, class Fold = std::plus<>>
  void expect_dense(const Sizes& sizes, Terms terms, Fold fold = {}, Number where_absent = 0) {
    std::vector<std::optional<int64_t>> sums(volume(sizes));
    for_each_entry([&](int64_t i, int64_t j, int64_t a) {
      terms(i, j, a, [&](int64_t point, int64_t term) { sums[point] = sums[point] ? fold(*sums[point], term) : term; });
    });
    std::vector<Entry> entries;
    for (int64_t point = 0; point < volume(sizes); ++point)
      entries.push_back({point, sums[point] ? exactly(*sums[point]) : where_absent});
    arguments.push_back({{}, pack(type, row_major(int(sizes.size())), sizes, std::move(entries))});
  }

  template <class Value> void expect_same_pattern(Value value) {
    Tensor result = *arguments[0].given;
    size_t position = 0;
    for_each_entry(
        [&](int64_t i, int64_t j, int64_t a) { result.entries[position++].value = exactly(value(i, j, a)); });
    arguments.push_back({{}, std::move(result)});
  }

  const int64_t rows, columns;
  std::vector<Argument> arguments;

private:
  /// No sum here comes near 2^24, so there is no rounding to allow for.
  static Number exactly(int64_t integer) {
    Number number(integer);
    number.bound = 0;
    return number;
  }

  Type type;
  Random random{1};
};

struct Statement {
  const char* source; // with the type `T` and the format `F`
  void (*prepare)(Trial& trial, int64_t width);
};

constexpr auto least = [](int64_t a, int64_t b) { return std::min(a, b); };
constexpr auto greatest = [](int64_t a, int64_t b) { return std::max(a, b); };

const Statement spmv{"(A: T[M, N] F, x: T[N]) -> (y: T[M]) { y[i] = sum[j](A[i, j] * x[j]); }", [](Trial& t, int64_t) {
                       const auto x = t.dense({t.columns});
                       t.expect_dense({t.rows}, [&](auto i, auto j, auto a, auto emit) { emit(i, a * x[j]); });
                     }};

const Statement transposed{"(A: T[M, N] F, x: T[M]) -> (y: T[N]) { y[j] = sum[i](A[i, j] * x[i]); }",
                           [](Trial& t, int64_t) {
                             const auto x = t.dense({t.rows});
                             t.expect_dense({t.columns}, [&](auto i, auto j, auto a, auto emit) { emit(j, a * x[i]); });
                           }};

const Statement min_plus{"(A: T[M, N] F, x: T[N]) -> (y: T[M]) { y[i] = sum[j](A[i, j] * x[j]) over min_plus; }",
                         [](Trial& t, int64_t) {
                           const auto x = t.dense({t.columns});
                           t.expect_dense(
                               {t.rows}, [&](auto i, auto j, auto a, auto emit) { emit(i, a + x[j]); }, least,
                               infinity(t.arguments[0].given->type, false));
                         }};

const Statement or_and{
    "(A: T[M, N] F, x: T[N]) -> (y: T[M]) { y[i] = sum[j](A[i, j] * x[j]) over or_and; }", [](Trial& t, int64_t) {
      const auto x = t.dense({t.columns});
      t.expect_dense({t.rows}, [&](auto i, auto j, auto a, auto emit) { emit(i, a & x[j]); }, greatest);
    }};

const Statement spmm{"(A: T[M, N] F, B: T[N, W]) -> (C: T[M, W]) { C[i, k] = sum[j](A[i, j] * B[j, k]); }",
                     [](Trial& t, int64_t width) {
                       const auto b = t.dense({t.columns, width});
                       t.expect_dense({t.rows, width}, [&](auto i, auto j, auto a, auto emit) {
                         for (int64_t k = 0; k < width; ++k) emit(i * width + k, a * b[j * width + k]);
                       });
                     }};

const Statement sddmm{"(S: T[M, N] F, Q: T[M, W], K: T[N, W]) -> (C: T[M, N] F) {"
                      "  C[i, j] = S[i, j] * sum[k](Q[i, k] * K[j, k]); }",
                      [](Trial& t, int64_t width) {
                        const auto q = t.dense({t.rows, width}), keys = t.dense({t.columns, width});
                        t.expect_same_pattern([&](auto i, auto j, auto s) {
                          int64_t sum = 0;
                          for (int64_t k = 0; k < width; ++k) sum += q[i * width + k] * keys[j * width + k];
                          return s * sum;
                        });
                      }};

const Statement reductions{
    "(A: T[M, N] F) -> (top: T[M], total: T) { top[i] = max[j](A[i, j]); total = sum[i, j](A[i, j]); }",
    [](Trial& t, int64_t) {
      t.expect_dense({t.rows}, [](auto i, auto, auto a, auto emit) { emit(i, a); }, greatest);
      t.expect_dense({}, [](auto, auto, auto a, auto emit) { emit(0, a); });
    }};

const Statement scaling{"(A: T[M, N] F, r: T[M], c: T[N]) -> (B: T[M, N] F) { B[i, j] = r[i] * abs(A[i, j]) * c[j]; }",
                        [](Trial& t, int64_t) {
                          const auto r = t.dense({t.rows}), c = t.dense({t.columns});
                          t.expect_same_pattern([&](auto i, auto j, auto a) { return r[i] * std::abs(a) * c[j]; });
                        }};

struct Inputs {
  std::vector<Shape> shapes;
  std::vector<int64_t> widths = {1};
};

void check(const Statement& statement, Type type, const std::string& format, const std::vector<Inputs>& inputs) {
  const std::string source =
      concat("type T = ", name_of(type), "; format F = ", format, ";\nkernel test", statement.source);
  INFO(source);
  const Kernel kernel(source);
  int count = 0;
  for (const Inputs& group : inputs)
    for (const Shape& shape : group.shapes)
      for (const int64_t width : group.widths) {
        const Placement placement{.unaligned = ++count % 5 == 0, .own_results = true};
        const std::string input = concat(shape.name, ", width ", width, placement.unaligned ? ", unaligned" : "");
        INFO(input);
        Trial trial(shape, type, format);
        statement.prepare(trial, width);
        const std::string problem = kernel.problem(trial.arguments, placement);
        CHECK(problem == "");
      }
}

} // namespace

TEST_CASE("classic: SpMV") {
  check(spmv, Type::F32, "csr", {{modest}, {{large_even, large_skewed}}});
  check(spmv, Type::F64, "dcsr", {{modest}});
  check(spmv, Type::F16, "coo", {{modest}});
}

TEST_CASE("classic: transposed SpMV") {
  check(transposed, Type::F32, "csr", {{modest}});
  check(transposed, Type::I64, "csc", {{modest}});
}

TEST_CASE("classic: semirings") {
  check(min_plus, Type::F32, "csr", {{modest}});
  check(min_plus, Type::I32, "csr", {{modest}});
  check(or_and, Type::Bool, "csr", {{modest}});
}

TEST_CASE("classic: SpMM") {
  check(spmm, Type::F32, "csr", {{modest, {8, 32}}, {{edges}, {1, 3, 16, 33, 64, 128, 300}}, {{short_rows}, {128}}});
  check(spmm, Type::F64, "dcsr", {{modest, {6}}});
}

TEST_CASE("classic: SDDMM") {
  check(sddmm, Type::F32, "csr", {{modest, {32}}, {{edges}, {1, 3, 8, 33, 64, 128, 300}}});
  check(sddmm, Type::F64, "coo", {{modest, {6}}});
}

TEST_CASE("classic: reductions") { check(reductions, Type::F32, "csr", {{modest}, {{large_skewed}}}); }

TEST_CASE("classic: maps") {
  check(scaling, Type::F32, "csr", {{modest}});
  check(scaling, Type::I16, "dcsc", {{modest}});
}
