// Masked products, on matrices whose rows reach every way of intersecting them. The answers come from sorted maps.
#include <doctest/doctest.h>

#include <functional>
#include <map>

#include "ir/text.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/kernel.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

using Row = std::map<int64_t, int64_t>;
using Matrix = std::map<int64_t, Row>;

/// A square matrix whose entries lie among `vertices` rows and columns, which are `stride` apart.
struct Shape {
  const char* name;
  int64_t vertices, stride;
  int (*percent)(int64_t row, int64_t column);

  int64_t size() const { return vertices * stride; }
};

const Shape no_entries{"no entries", 9, 1, [](int64_t, int64_t) { return 0; }};
const Shape short_rows{"short rows", 150, 1, [](int64_t i, int64_t j) { return std::abs(i - j) < 5 ? 40 : 0; }};
const Shape uneven{"uneven rows", 90, 1, [](int64_t i, int64_t j) { return i % 7 == 0 ? 0 : int(5 + i * j % 90); }};
const Shape wide{"rows wider than the filter", 48, 32768 / 4, [](int64_t, int64_t) { return 60; }};
const Shape hubs{"huge rows and columns", 1200, 1, [](int64_t i, int64_t j) {
                   return i % 600 == 5 || j % 600 == 5 ? 95 : i == j || i % 100 == 0 ? 4 : 0;
                 }};

class Trial {
public:
  Trial(const Shape& shape, Type type) : size(shape.size()), type(type) {
    Random random(1);
    for (Matrix* matrix : {&a, &b, &mask})
      for (int64_t i = 0; i < shape.vertices; ++i)
        for (int64_t j = 0; j < shape.vertices; ++j)
          if (const int chance = shape.percent(i, j); chance > 0 && random.percent(chance))
            (*matrix)[i * shape.stride][j * shape.stride] = random.below(7) - 3;
  }

  Tensor packed(const Matrix& matrix, const Format& format) const {
    std::vector<Entry> entries;
    for (const auto& [i, row] : matrix)
      for (const auto& [j, value] : row) entries.push_back({i * size + j, value});
    return pack(type, format, {size, size}, std::move(entries));
  }

  Tensor dense(const Sizes& sizes, const Row& values) const {
    std::vector<Entry> entries;
    for (const auto& [point, value] : values) entries.push_back({point, value});
    return pack(type, row_major(int(sizes.size())), sizes, std::move(entries));
  }

  /// Calls `visit(i, j, k, a, b)` for each term under the mask.
  template <class Visit> void for_each_term(Visit visit) {
    for (const auto& [i, row] : mask)
      for (const auto& [j, unused] : row)
        for (const auto& [k, left] : a[i])
          if (const auto right = b[k].find(j); right != b[k].end()) visit(i, j, k, left, right->second);
  }

  const int64_t size;
  const Type type;
  Matrix a, b, mask;
};

struct Case {
  Type type = Type::F32;
  std::vector<Format> formats = std::vector(3, named_format("csr"));
  std::string results, body;
  std::function<std::vector<Tensor>(Trial&)> answers;
};

void check(const Case& test, const std::vector<Shape>& shapes) {
  auto matrix = [&](int n) { return concat(name_of(test.type), "[N, N] ", spell(test.formats[n], 2)); };
  const std::string source = concat("kernel test(A: ", matrix(0), ", B: ", matrix(1), ", S: ", matrix(2), ") -> (",
                                    test.results, ") {", test.body, "}");
  CAPTURE(source);
  const Kernel kernel(source);
  for (const Shape& shape : shapes) {
    Trial trial(shape, test.type);
    std::vector<Argument> arguments{{trial.packed(trial.a, test.formats[0]), {}},
                                    {trial.packed(trial.b, test.formats[1]), {}},
                                    {trial.packed(trial.mask, test.formats[2]), {}}};
    for (const Tensor& answer : test.answers(trial)) arguments.push_back({{}, answer});
    CAPTURE(std::string(shape.name));
    CHECK(kernel.problem(arguments) == "");
  }
}

std::vector<Format> formats(std::initializer_list<const char*> names, Type index = Type::I32) {
  std::vector<Format> named;
  for (const char* name : names) named.emplace_back(named_format(name)).index = index;
  return named;
}

std::vector<Tensor> sum_of_terms(Trial& trial) {
  int64_t total = 0;
  trial.for_each_term([&](int64_t, int64_t, int64_t, int64_t a, int64_t b) { total += a * b; });
  return {trial.dense({}, {{0, total}})};
}

std::vector<Tensor> stored_product(Trial& trial) {
  Matrix product;
  trial.for_each_term([&](int64_t i, int64_t j, int64_t, int64_t a, int64_t b) { product[i][j] += a * b; });
  return {trial.packed(product, named_format("dcsr"))};
}

} // namespace

TEST_CASE("a masked product is summed") {
  const std::string body = "total = sum[i, j](sum[k](A[i, k] * B[k, j]) where S[i, j]);";
  check({.results = "total: f32", .body = body, .answers = sum_of_terms}, {no_entries, short_rows, uneven, hubs});
  check({Type::C64, formats({"coo", "dcsr", "dcsc"}, Type::I64), "total: c64", body, sum_of_terms}, {uneven, wide});
}

TEST_CASE("a masked product is stored") {
  const std::string body = "C[i, j] = sum[k](A[i, k] * B[k, j]) where S[i, j];";
  check({.results = "C: f32[N, N] dcsr", .body = body, .answers = stored_product},
        {no_entries, short_rows, uneven, hubs});
  check({Type::I64, formats({"dcsr", "coo", "dcsc"}), "C: i64[N, N] dcsr", body, stored_product},
        {no_entries, uneven, wide});
}

TEST_CASE("a matrix is squared in place under its own pattern") {
  const Kernel kernel("kernel test(inout S: i32[N, N] csr) { S[i, j] = sum[k](S[i, k] * S[k, j]) where S[i, j]; }");
  Trial trial(uneven, Type::I32);
  trial.a = trial.b = trial.mask;
  Matrix square = trial.mask;
  for (auto& [i, row] : square)
    for (auto& [j, value] : row) value = 0;
  trial.for_each_term([&](int64_t i, int64_t j, int64_t, int64_t a, int64_t b) { square[i][j] += a * b; });
  const Format csr = named_format("csr");
  CHECK(kernel.problem({{trial.packed(trial.mask, csr), trial.packed(square, csr)}}) == "");
}

TEST_CASE("a sum over three indices reads all three matrices, within its limits") {
  auto answers = [](Trial& trial) {
    int64_t total = 0;
    trial.for_each_term([&](int64_t i, int64_t j, int64_t k, int64_t a, int64_t b) {
      if (k <= i && j < k && j + 2 < i) total += a * b * trial.mask[i][j];
    });
    return std::vector{trial.dense({}, {{0, total}})};
  };
  check({.type = Type::I32,
         .results = "total: i32",
         .body = "total = sum[i, j, k](A[i, k] * B[k, j] * S[i, j] where k <= i && j < k && j + 2 < i);",
         .answers = answers},
        {short_rows, uneven, hubs});
}

TEST_CASE("a masked product in another semiring is folded by rows") {
  auto answers = [](Trial& trial) {
    Matrix least;
    trial.for_each_term([&](int64_t i, int64_t j, int64_t, int64_t a, int64_t b) {
      int64_t& so_far = least[i].try_emplace(j, a + b).first->second;
      so_far = std::min(so_far, a + b);
    });
    Row sums;
    for (const auto& [i, row] : least)
      for (const auto& [j, value] : row) sums[i] += value;
    return std::vector{trial.dense({trial.size}, sums)};
  };
  check({.results = "t: f32[N]",
         .body = "t[i] = sum[j](min[k](match A[i, k], B[k, j] { a, b => a + b; }) where S[i, j]);",
         .answers = answers},
        {short_rows, uneven});
}
