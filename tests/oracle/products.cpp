// Products of sparse matrices, with rows made to reach each way of computing one. The answers come from a map.
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <map>

#include "ir/text.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/kernel.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

/// `count` rows of B, with `length` entries among `span` columns, and rows of A that select this many of them.
struct Band {
  int64_t count, length, span;
  std::vector<int64_t> selections;
};

struct Problem {
  const char* name;
  int64_t columns;
  std::vector<Band> bands;
};

const Problem no_entries{"no entries", 50, {{20, 0, 1, {0, 3, 20}}}};
const Problem short_rows{"short rows",
                         300000,
                         {{40, 2, 9, {0, 1, 2, 3, 4, 5, 32, 33}},
                          {40, 0, 1, {1, 6}},
                          {70, 16, 300000, {1, 4, 5, 16, 17, 64, 65}},
                          {130, 16, 40000, {3, 9, 50, 128, 129}}}};
const Problem narrow_rows{"narrow rows", 5000, {{300, 5, 100, {52, 128, 129, 300}}, {30, 200, 4000, {2, 30}}}};
const Problem long_rows{"long rows",
                        200000,
                        {{2, 9000, 60000, {1, 2}}, // more sums than a block holds
                         {3, 900, 200000, {3}},    // several windows
                         {300, 40, 2000, {300}},   // more entries than a block stages
                         {8300, 1, 700, {8300, 8200}}}};
const Problem busy_row{"a row that is cut for its work", 3000, {{60, 2200, 2500, {60}}}};
const Problem scattered{"far more columns than entries", 2000000000, {{60, 40, 2000000000, {1, 5, 20, 60, 55}}}};
const Problem beyond_32_bits{
    "columns beyond 32 bits", int64_t{1} << 40, {{30, 9, int64_t{1} << 40, {2, 30}}, {30, 20, 90, {3, 30}}}};

using Row = std::vector<std::pair<int64_t, int64_t>>;

/// One coordinate from each of `length` equal parts of the span.
Row random_row(int64_t length, int64_t first, int64_t span, Random& random) {
  Row row;
  for (int64_t n = 0; n < length; ++n) {
    const int64_t begin = n * span / length, end = (n + 1) * span / length;
    const int64_t coordinate = first + begin + random.below(end - begin);
    row.emplace_back(coordinate, random.below(9) - 4);
  }
  return row;
}

using Maybe = std::optional<int64_t>;

struct Recipe {
  const char* value;
  std::function<Maybe(int64_t a, int64_t b, int64_t k)> term = [](int64_t a, int64_t b, int64_t) { return a * b; };
  std::function<int64_t(int64_t, int64_t)> fold = std::plus<>();
  std::function<Maybe(int64_t folded, int64_t i, int64_t j)> finish = [](int64_t sum, int64_t, int64_t) { return sum; };
  const char* declarations = "";
};

struct Layout {
  Type type = Type::F32;
  const char *a = "csr", *b = "csr", *c = "csr";
  Type index = Type::I32; // of B and C
};

Tensor matrix(const std::vector<Row>& rows, int64_t columns, Type type, const char* format_name, Type index) {
  std::vector<Entry> entries;
  for (int64_t row = 0; row < std::ssize(rows); ++row)
    for (const auto& [column, value] : rows[row]) entries.push_back({row * columns + column, value});
  Format format = named_format(format_name);
  format.index = index;
  return pack(type, format, {std::ssize(rows), columns}, std::move(entries));
}

Row multiply(const Recipe& recipe, int64_t i, const Row& a, const std::vector<Row>& b) {
  std::map<int64_t, int64_t> sums;
  for (const auto& [k, x] : a)
    for (const auto& [j, y] : b[k])
      if (const Maybe term = recipe.term(x, y, k))
        if (const auto [sum, is_new] = sums.emplace(j, *term); !is_new) sum->second = recipe.fold(sum->second, *term);
  Row row;
  for (const auto& [j, sum] : sums)
    if (const Maybe value = recipe.finish(sum, i, j)) row.emplace_back(j, *value);
  return row;
}

void check(const Recipe& recipe, const Layout& layout, const std::vector<Problem>& problems) {
  const std::string index = concat(" index ", name_of(layout.index));
  const std::string source = concat("type T = ", name_of(layout.type), ";", recipe.declarations,
                                    "kernel test(A: T[M, K] ", layout.a, ", B: T[K, N] ", layout.b, index,
                                    ") -> (C: T[M, N] ", layout.c, index, ") { C[i, j] = ", recipe.value, "; }");
  INFO(source);
  const Kernel kernel(source);
  for (const Problem& problem : problems) {
    INFO(std::string(problem.name));
    Random random{1};
    std::vector<Row> a, b, c;
    for (const Band& band : problem.bands) {
      for (const int64_t length : band.selections) a.push_back(random_row(length, std::ssize(b), band.count, random));
      const int64_t first = random.below(problem.columns - band.span + 1);
      for (int64_t n = 0; n < band.count; ++n) b.push_back(random_row(band.length, first, band.span, random));
    }
    for (const Row& row : a) c.push_back(multiply(recipe, std::ssize(c), row, b));
    const std::string wrong = kernel.problem({{matrix(a, std::ssize(b), layout.type, layout.a, Type::I32), {}},
                                              {matrix(b, problem.columns, layout.type, layout.b, layout.index), {}},
                                              {{}, matrix(c, problem.columns, layout.type, layout.c, layout.index)}});
    CHECK(wrong == "");
  }
}

const Recipe plus_times{"sum[k](A[i, k] * B[k, j])"};

} // namespace

TEST_CASE("product: every kind of row") {
  check(plus_times, {}, {no_entries, short_rows, narrow_rows, long_rows, busy_row, scattered});
}

TEST_CASE("product: wide values and indices") {
  check(plus_times, {.type = Type::C128, .index = Type::I64}, {short_rows, narrow_rows, beyond_32_bits});
}

TEST_CASE("product: other orders and formats") {
  check(plus_times, {.type = Type::I32, .a = "csc", .b = "coo"}, {no_entries, short_rows});
  check(plus_times, {.type = Type::F64, .a = "dcsr", .b = "csr", .c = "csc"}, {narrow_rows});
}

TEST_CASE("product: a fold without an identity, and terms and entries that may be absent") {
  const Recipe recipe{
      .value = "farther[k](A[i, k] * B[k, j] * T(k) where A[i, k] != B[k, j]) * T(i) where j % 3 != 0",
      .term = [](int64_t a, int64_t b, int64_t k) { return a != b ? Maybe(a * b * k) : Maybe(); },
      .fold = [](int64_t a, int64_t b) { return std::max(a, b); },
      .finish = [](int64_t folded, int64_t i, int64_t j) { return j % 3 != 0 ? Maybe(folded * i) : Maybe(); },
      .declarations = "fn farther(a, b) = if a < b then b else a;"};
  check(recipe, {.type = Type::I32}, {no_entries, short_rows, narrow_rows, scattered});
}
