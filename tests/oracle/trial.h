// Statements on matrices too large for the evaluator, and so skewed or so even that each schedule gets its turn.
// The answers come from plain loops over the entries.
#pragma once
#include <functional>
#include <map>

#include "tests/oracle/generate.h"
#include "tests/oracle/kernel.h"

namespace sparsec::oracle {

struct Shape {
  const char* name;
  int64_t rows, columns;
  std::function<int64_t(int64_t row, Random& random)> length;
  int64_t reach = 0; // how far from the diagonal its entries lie, if they are near it
};

inline const Shape no_entries{"no entries", 70, 50, [](int64_t, Random&) -> int64_t { return 0; }};
inline const Shape short_rows{"short rows", 3000, 3000, [](int64_t, Random& r) { return r.below(6); }, 20};
inline const Shape even_rows{"even rows", 700, 900, [](int64_t, Random& r) { return 14 + r.below(9); }};
inline const Shape long_rows{"long rows", 40, 900, [](int64_t, Random& r) { return 250 + r.below(60); }};
inline const Shape mostly_empty{"mostly empty", 9000, 300,
                                [](int64_t, Random& r) { return r.percent(1) ? r.below(100) : 0; }};
inline const Shape edges{"lengths at the edges", 40, 1100, [](int64_t row, Random& r) {
                           return (row % 8 == 3 ? 1024 : r.pick({1, 8, 32, 64, 128})) + r.below(3) - 1;
                         }};
inline const Shape one_huge_row{"one huge row", 600, 12000,
                                [](int64_t row, Random& r) { return row == 300 ? 11000 : r.below(4); }};
inline const Shape large_even{"over 2^20 entries, even", 44000, 44000,
                              [](int64_t, Random& r) { return 21 + r.below(7); }, 200};
inline const Shape large_skewed{"over 2^20 entries, skewed", 100000, 300000, [](int64_t row, Random& r) {
                                  return row % 40000 == 7 ? 200000 : r.percent(30) ? 0 : r.below(16);
                                }};
inline const std::vector<Shape> modest = {no_entries, short_rows, long_rows, mostly_empty, edges, one_huge_row};

/// The entries of a result by their points. No sum here comes near 2^24, so there is no rounding to allow for.
using Answer = std::map<int64_t, int64_t>;

/// One call: makes the operands in the kernel's order, and then takes the results.
class Trial {
public:
  /// The first operand is a matrix of this shape.
  Trial(const Shape& shape, Type type, const std::string& format, int64_t width);

  std::vector<int64_t> dense(const Sizes& sizes);
  void expect_sparse(const Sizes& sizes, const Answer& answer);
  void expect_dense(const Sizes& sizes, const Answer& answer, Number where_absent = 0);

  /// `terms(i, j, a, emit)` calls `emit(point, term)` for each term that an entry of the first operand gives.
  template <class Terms, class Fold = std::plus<>> Answer fold(Terms terms, Fold combine = {}) const {
    Answer answer;
    for (int64_t i = 0; i < shape.rows; ++i)
      for (const Item& item : first[i])
        terms(i, item.column, item.value, [&](int64_t point, int64_t term) {
          const auto [place, is_new] = answer.try_emplace(point, term);
          if (!is_new) place->second = combine(place->second, term);
        });
    return answer;
  }

  const Shape& shape;
  const int64_t rows, columns, width;
  const Type type;
  std::vector<Argument> arguments;

private:
  struct Item {
    int64_t column, value;
  };
  using Rows = std::vector<std::vector<Item>>;

  Rows sparse();

  Format format;
  Random random{1};
  Rows first;
};

struct Classic {
  const char* source; // of a kernel from its parameters on, with the type `T` and the format `F`
  void (*prepare)(Trial& trial);
};

struct Inputs {
  std::vector<Shape> shapes;
  std::vector<int64_t> widths = {1};
};

void check(const Classic& statement, Type type, const std::string& format, const std::vector<Inputs>& inputs);

} // namespace sparsec::oracle
