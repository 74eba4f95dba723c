// Merges and transpositions of matrices that fill several tiles. The answers come from ordered maps of the entries.
#include <doctest/doctest.h>

#include <functional>
#include <map>

#include "ir/text.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/kernel.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

using Point = std::pair<int64_t, int64_t>;
using Matrix = std::map<Point, int64_t>;
using Element = std::optional<int64_t>;
using Elements = std::vector<Element>;

struct Shape {
  const char* name;
  int64_t rows, columns;
  /// The most entries in a row of an operand.
  int64_t (*length)(int64_t row, size_t operand);
};

const Shape no_rows{"no rows", 0, 9, [](int64_t, size_t) -> int64_t { return 0; }};
const Shape one_column{"one column", 5000, 1, [](int64_t row, size_t k) -> int64_t { return (row + k) % 3 > 0; }};
const Shape first_empty{"the first is empty", 50, 60, [](int64_t, size_t k) -> int64_t { return k == 0 ? 0 : 30; }};
const Shape short_rows{"short rows", 3000, 700, [](int64_t row, size_t k) -> int64_t { return (row * 7 + k) % 5; }};
const Shape nearly_full{"nearly full", 50, 200, [](int64_t, size_t) -> int64_t { return 500; }};
const Shape full{"full, so that the patterns agree", 300, 30, [](int64_t, size_t) -> int64_t { return 130; }};
const Shape mostly_empty{"mostly empty", 20000, 300,
                         [](int64_t row, size_t) -> int64_t { return row % 4999 ? 0 : 99; }};
const Shape huge_row{"one huge row", 40, 70000, [](int64_t row, size_t k) -> int64_t {
                       return row != 20 ? 2 : k == 0 ? 24000 : 3000;
                     }};
const Shape hypersparse{"10^9 rows and columns", 1000000000, 1000000000, [](int64_t, size_t) -> int64_t { return 3; }};
const std::vector<Shape> every_shape = {no_rows,     one_column, first_empty,  short_rows,
                                        nearly_full, full,       mostly_empty, huge_row};

Matrix draw(const Shape& shape, size_t operand, Random& random) {
  // Where there are too many rows and columns to meet by chance, only some are used.
  const int64_t stride = std::max<int64_t>(shape.rows / 1000000 * 499, 1), columns = stride > 1 ? 9 : shape.columns;
  Matrix matrix;
  for (int64_t row = 0; row < shape.rows; row += stride)
    for (int64_t n = shape.length(row, operand); n > 0; --n)
      matrix[{row, shape.columns - 1 - random.below(columns) * stride * (stride > 1 ? 200 : 1)}] = random.below(9) - 4;
  return matrix;
}

/// A tensor of a statement. A `transposed` one has the subscripts [j, i].
struct Declared {
  std::string format;
  Type type = Type::F32;
  Type index = Type::I32;
  bool transposed = false;

  Format layout() const {
    Format layout = named_format(format);
    layout.index = index;
    return layout;
  }

  std::string declaration(char name) const {
    return concat(name, ": ", name_of(type), transposed ? "[N, M] " : "[M, N] ", spell(layout(), 2));
  }

  Tensor hold(const Matrix& matrix, const Shape& shape) const {
    std::vector<Entry> entries;
    for (const auto& [point, value] : matrix) {
      const auto [i, j] = point;
      entries.push_back({transposed ? j * shape.rows + i : i * shape.columns + j, value});
    }
    const Sizes sizes = transposed ? Sizes{shape.columns, shape.rows} : Sizes{shape.rows, shape.columns};
    return pack(type, layout(), sizes, std::move(entries));
  }
};

using Answer = std::function<Element(int64_t i, int64_t j, const Elements& elements)>;

/// The operands are A, B, ... and the result is Z.
void check(const std::vector<Declared>& operands, const Declared& result, const std::string& value,
           const Answer& answer, const std::vector<Shape>& shapes = every_shape) {
  char name = 'A';
  const std::string parameters = join(operands, ", ", [&](const Declared& one) { return one.declaration(name++); });
  const std::string source = concat("kernel test(", parameters, ") -> (", result.declaration('Z'), ") { Z",
                                    result.transposed ? "[j, i] = " : "[i, j] = ", value, "; }");
  INFO(source);
  const Kernel kernel(source);
  Random random(1);
  for (const Shape& shape : shapes) {
    INFO(std::string(shape.name));
    std::vector<Argument> arguments;
    std::map<Point, Elements> candidates;
    for (size_t k = 0; k < operands.size(); ++k) {
      const Matrix matrix = draw(shape, k, random);
      for (const auto& [point, element] : matrix)
        candidates.try_emplace(point, operands.size()).first->second[k] = element;
      arguments.push_back({operands[k].hold(matrix, shape), {}});
    }
    Matrix expected;
    for (const auto& [point, elements] : candidates)
      if (const Element element = answer(point.first, point.second, elements)) expected[point] = *element;
    arguments.push_back({{}, result.hold(expected, shape)});
    CHECK(kernel.problem(arguments) == "");
  }
}

Element sum(int64_t /*i*/, int64_t /*j*/, const Elements& elements) {
  int64_t total = 0;
  for (const Element& element : elements) total += element.value_or(0);
  return total;
}

const Declared csr{"csr"}, csc{"csc"}, dcsr{"dcsr"}, coo{"coo"};

} // namespace

TEST_CASE("merge: a union") { check({csr, csr}, csr, "A[i, j] + B[i, j]", sum); }

TEST_CASE("merge: seven operands") {
  check(std::vector(7, csc), csc, "A[i, j] + B[i, j] + C[i, j] + D[i, j] + E[i, j] + F[i, j] + G[i, j]", sum,
        {first_empty, nearly_full});
}

TEST_CASE("merge: an intersection less a pattern") {
  check({csr, {"csr", Type::I8}, {"csr", Type::Pattern}}, csr, "A[i, j] * B[i, j] unless C[i, j]",
        [](int64_t, int64_t, const Elements& x) { return x[0] && x[1] && !x[2] ? Element(*x[0] * *x[1]) : Element(); },
        {one_column, first_empty, nearly_full, huge_row});
}

TEST_CASE("merge: presence that depends on values and indices") {
  check({csr, csr}, {"csr", Type::F64},
        "match A[i, j], B[i, j] { a, b => if a < b then i - j else none; none, b => b where j < i; }",
        [](int64_t i, int64_t j, const Elements& x) {
          if (x[0]) return x[1] && *x[0] < *x[1] ? Element(i - j) : Element();
          return j < i ? x[1] : Element();
        });
}

TEST_CASE("merge: a filter of one operand") {
  check({csr}, {"csr", Type::Pattern}, "A[i, j] > 0",
        [](int64_t, int64_t, const Elements& x) { return x[0] > 0 ? Element(1) : Element(); }, {short_rows, huge_row});
}

TEST_CASE("merge: a reduction decides presence") {
  check({csr, csr}, csr, "A[i, j] where sum[k](B[i, k] where k == j) > 0",
        [](int64_t, int64_t, const Elements& x) { return x[1] > 0 ? x[0] : Element(); }, {short_rows, first_empty});
}

TEST_CASE("merge: operands in other formats, orders and widths") {
  check({{"dcsr", Type::F32, Type::I64}, csc, coo}, csr, "A[i, j] + B[i, j] + C[i, j]", sum,
        {no_rows, first_empty, short_rows, mostly_empty});
  check({csr, {"csr", Type::F32, Type::I32, true}}, {"csr", Type::F32, Type::I64}, "A[i, j] + B[j, i]", sum,
        {short_rows});
}

TEST_CASE("merge: results without dense rows") {
  check({dcsr, coo}, dcsr, "A[i, j] + B[i, j]", sum, {no_rows, first_empty, huge_row, hypersparse});
  check({csr, dcsr}, coo, "A[i, j] + B[i, j]", sum, {short_rows});
}

TEST_CASE("transpose: one, two and three digits") {
  check({csr}, {"csr", Type::F32, Type::I32, true}, "A[i, j]", sum);
  const Shape many_tiles{"several tasks, and counts to scan", 700, 500, [](int64_t, size_t) -> int64_t { return 130; }};
  check({csr}, csc, "A[i, j]", sum, {many_tiles});
}

TEST_CASE("transpose: a value that needs the indices") {
  check({{"coo", Type::I16}}, {"csc", Type::F64, Type::I64}, "A[i, j] * (2 * i - j)",
        [](int64_t i, int64_t j, const Elements& x) { return Element(*x[0] * (2 * i - j)); }, {short_rows, huge_row});
}

TEST_CASE("transpose: elements of every width") {
  for (const Type type : {Type::Pattern, Type::F16, Type::C128})
    check({{"csc", type, Type::I64}}, {"csr", type}, "A[i, j]", sum, {short_rows});
}

TEST_CASE("transpose: a result without dense rows") {
  check({dcsr}, {"dcsc"}, "A[i, j]", sum, {no_rows, first_empty, hypersparse});
}
