// Seeded programs and data for them.
#pragma once
#include <random>

#include "tests/oracle/program.h"

namespace sparsec::oracle {

/// Draws from the engine's raw bits, since the standard distributions differ between libraries.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  int64_t below(int64_t n) { return int64_t(engine() % uint64_t(n)); }
  bool percent(int chance) { return below(100) < chance; }
  template <class T> T pick(std::initializer_list<T> items) { return items.begin()[below(items.size())]; }
  template <class T> T pick(const std::vector<T>& items) { return items[below(items.size())]; }
  template <class T> void shuffle(std::vector<T>& items) {
    for (size_t n = items.size(); n > 1; --n) std::swap(items[n - 1], items[below(n)]);
  }

private:
  std::mt19937_64 engine;
};

enum class Group {
  DenseResult,   // each reduction or map walks at most one sparse operand
  SharedPattern, // the result has the pattern of the one sparse operand
  Coiteration,   // any expression, into a dense result
  SparseResult,  // any expression, into any format
  Conversion,    // a copy, perhaps transposed
  Subscripts,    // affine, repeated and gathered
  Scatter,
  Lets,
  Products, // of sparse matrices, with masks
};

Format generate_sparse_format(int rank, bool may_pad, Random& random);
Program generate_program(Group group, Random& random);

/// A small integer, so that most sums are exact in any order.
Number generate_number(Type type, Random& random);
/// Sizes and patterns at the edges: none, one, around a warp and a block, empty rows, one full row.
Data generate_data(const Program& program, Random& random);

} // namespace sparsec::oracle
