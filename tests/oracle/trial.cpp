// Makes the operands of a classic statement, and checks it on each of its inputs.
#include "tests/oracle/trial.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "ir/text.h"

namespace sparsec::oracle {
namespace {

std::vector<Entry> exact_entries(const Answer& answer) {
  std::vector<Entry> entries;
  for (const auto& [point, value] : answer) entries.emplace_back(Entry{point, value}).value.bound = 0;
  return entries;
}

} // namespace

Trial::Trial(const Shape& shape, Type type, const std::string& format, int64_t width)
    : shape(shape), rows(shape.rows), columns(shape.columns), width(width), type(type), format(named_format(format)),
      first(sparse()) {}

Trial::Rows Trial::sparse() {
  Rows matrix(rows);
  std::vector<Entry> entries;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t lowest = shape.reach ? std::max<int64_t>(row - shape.reach, 0) : 0;
    const int64_t span = (shape.reach ? std::min(row + shape.reach, columns) : columns) - lowest;
    const int64_t length = shape.length(row, random);
    for (int64_t n = 0; n < length; ++n) { // one column from each of `length` equal parts
      const int64_t begin = n * span / length, end = (n + 1) * span / length;
      const Item item{lowest + begin + random.below(end - begin), generate_number(type, random).integer};
      matrix[row].push_back(item);
      entries.push_back({row * columns + item.column, item.value});
    }
  }
  arguments.push_back({pack(type, format, {rows, columns}, std::move(entries)), {}});
  return matrix;
}

std::vector<int64_t> Trial::dense(const Sizes& sizes) {
  std::vector<int64_t> values(volume(sizes));
  std::vector<Entry> entries;
  for (int64_t& value : values) {
    value = generate_number(type, random).integer;
    entries.push_back({int64_t(entries.size()), value});
  }
  arguments.push_back({pack(type, row_major(int(sizes.size())), sizes, std::move(entries)), {}});
  return values;
}

void Trial::expect_sparse(const Sizes& sizes, const Answer& answer) {
  arguments.push_back({{}, pack(type, format, sizes, exact_entries(answer))});
}

void Trial::expect_dense(const Sizes& sizes, const Answer& answer, Number where_absent) {
  arguments.push_back({{}, pack(type, row_major(int(sizes.size())), sizes, exact_entries(answer), where_absent)});
}

void check(const Classic& statement, Type type, const std::string& format, const std::vector<Inputs>& inputs) {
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
        Trial trial(shape, type, format, width);
        statement.prepare(trial);
        const std::string problem = kernel.problem(trial.arguments, placement);
        CHECK(problem == "");
      }
}

} // namespace sparsec::oracle
