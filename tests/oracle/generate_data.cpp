// Sizes, patterns and values for a program's inputs.
#include <algorithm>

#include "tests/oracle/generate.h"

namespace sparsec::oracle {
namespace {

/// Points that the evaluator visits, or that one tensor spans.
constexpr double most_work = 60000;

double points_of(const Expr& e, const Program& program, const Sizes& sizes) {
  double inner = 1;
  for (const Expr& operand : e.operands) inner = std::max(inner, points_of(operand, program, sizes));
  return is_reduction(e.op) ? inner * double(sizes[program.index_dimensions[e.id]] + 1) : inner;
}

double work_of(const Program& program, const Sizes& sizes) {
  double work = 0;
  for (const Statement& statement : program.statements) {
    double points = points_of(statement.value, program, sizes);
    for (const int index : statement.indices) points *= double(sizes[program.index_dimensions[index]] + 1);
    work = std::max(work, points);
  }
  for (const Declaration& tensor : program.tensors) {
    double points = 1;
    for (const int64_t size : tensor.sizes(sizes)) points *= double(size + 1);
    work = std::max(work, points);
  }
  return work;
}

int64_t draw_size(Random& random) {
  if (random.percent(4)) return 0;
  if (random.percent(40)) return 1 + random.below(12);
  if (random.percent(50)) return random.pick({16, 32, 32, 64, 64, 128, 256, 1024, 2048}) + random.pick({-1, 0, 0, 1});
  return 1 + random.below(300);
}

/// Draws all the sizes, then draws smaller ones for random dimensions until the work is little enough.
Sizes generate_sizes(const Program& program, Random& random) {
  Sizes sizes;
  const auto allowed = [&](size_t d, int64_t size) {
    const Dimension& dimension = program.dimensions[d];
    if (dimension.constant >= 0) return dimension.constant;
    return (std::max(size, dimension.least) + dimension.multiple - 1) / dimension.multiple * dimension.multiple;
  };
  for (size_t d = 0; d < program.dimensions.size(); ++d) sizes.push_back(allowed(d, draw_size(random)));
  for (int tries = 0; tries < 1000 && work_of(program, sizes) > most_work; ++tries) {
    const size_t d = random.below(sizes.size());
    sizes[d] = std::min(sizes[d], allowed(d, std::max<int64_t>(draw_size(random), 1)));
  }
  return sizes;
}

/// A row here is everything under one coordinate of the outermost stored dimension.
std::vector<bool> generate_pattern(const Format& format, const Sizes& sizes, Random& random) {
  std::vector<bool> stored(volume(sizes), format.is_dense());
  if (format.is_dense() || stored.empty() || random.percent(5)) return stored;
  const int outer = format.levels[0].dimension;
  const int64_t rows = sizes[outer], stride = volume({sizes.begin() + outer + 1, sizes.end()});
  const int density = random.pick({2, 10, 10, 30, 30, 60, 100}), empty_rows = random.pick({0, 0, 30, 90});
  const bool skewed = random.percent(30);
  std::vector<int> densities(rows);
  for (int& row : densities) row = random.percent(empty_rows) ? 0 : skewed ? random.pick({1, 3, 10, 97}) : density;
  if (random.percent(30)) densities[random.below(rows)] = 100;
  for (size_t point = 0; point < stored.size(); ++point)
    stored[point] = random.percent(densities[point / stride % rows]);

  if (format.levels.back().kind == Level::TwoOfFour)
    for (auto group = stored.begin(); group != stored.end(); group += 4)
      while (std::count(group, group + 4, true) > 2) group[random.below(4)] = false;
  return stored;
}

Tensor generate_tensor(const Declaration& tensor, const Sizes& of_dimensions, Random& random) {
  const Sizes sizes = tensor.sizes(of_dimensions);
  std::vector<Entry> entries;
  if (tensor.role == Declaration::Input || tensor.role == Declaration::Inout) {
    const std::vector<bool> stored = generate_pattern(tensor.format, sizes, random);
    const auto draw = [&]() -> Number {
      if (tensor.subscripts < 0) return generate_number(tensor.type, random);
      const int64_t size = of_dimensions[tensor.subscripts];
      return tensor.in_range ? random.below(size) : random.below(size + 2) - 1;
    };
    for (size_t point = 0; point < stored.size(); ++point)
      if (stored[point]) entries.push_back({int64_t(point), draw()});
  }
  return pack(tensor.type, tensor.format, sizes, std::move(entries));
}

} // namespace

Number generate_number(Type type, Random& random) {
  if (type == Type::Pattern) return 1;
  if (type == Type::Bool) return random.below(2);
  const int64_t real = is_unsigned(type) ? random.below(5) : random.below(7) - 3;
  if (!is_complex(type)) return real;
  const std::complex value(double(real), double(random.below(5) - 2));
  return {value, std::abs(value)};
}

Data generate_data(const Program& program, Random& random) {
  Data data{generate_sizes(program, random)};
  for (const Declaration& tensor : program.tensors) data.tensors.push_back(generate_tensor(tensor, data.sizes, random));
  return data;
}

} // namespace sparsec::oracle
