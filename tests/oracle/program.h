// The oracle's own tree of a kernel, its source text, and its meaning.
#pragma once
#include "tests/oracle/storage.h"

namespace sparsec::oracle {

// clang-format off
enum class Op {
  Literal, None, Index, Bound, Read,            // `id` is the literal, or numbers an index, a match's name or a tensor
  Add, Subtract, Multiply, Divide, Remainder,
  Less, AtLeast, Equal, Unequal, And, Or, Xor,
  Negate, Not,
  Min, Max, Abs, Sqrt, Exp, Sin, Tanh, Conj, Cast, Nonzero,
  Where, Unless, Otherwise, If, Match,
  Sum, Product, Least, Greatest, OwnFold, Any, All, Count, Argmin, Argmax, // over the index `id`
};
// clang-format on

constexpr bool is_reduction(Op op) { return op >= Op::Sum; }

struct Expr {
  /// An arm has a pattern for each subject: the number of the name that it binds, or one of these.
  static constexpr int absent = -1, either = -2;

  Op op;
  Type type;                  // that it computes in
  std::vector<Expr> operands; // a read's subscripts; a match's subjects and then its arms' values
  int id = 0;
  bool over = false; // whether it means the semiring's operation
  std::vector<std::vector<int>> arms;
};

/// `Own` is plus-times on numbers that are one more than they seem.
enum class Semiring { None, MinPlus, MaxPlus, MaxTimes, MaxMin, PlusPair, Own };

struct Dimension {
  int64_t multiple = 1, least = 0;
  int64_t constant = -1; // its size, if the source states it
};

struct Declaration {
  enum Role { Input, Inout, Result, Let };

  Role role;
  Type type;
  std::vector<int> dimensions;
  Format format;
  int subscripts = -1;   // the dimension that its values are subscripts of, if they are
  bool in_range = false; // whether all of them are within it

  Sizes sizes(const Sizes& of_dimensions) const;
};

struct Statement {
  std::vector<int> indices;
  Expr target, value; // `target` is a read
  bool accumulates = false;
  Semiring semiring = Semiring::None;
};

struct Program {
  std::vector<Dimension> dimensions;
  std::vector<int> index_dimensions;
  std::vector<Declaration> tensors;
  std::vector<Statement> statements;
  int bound_names = 0;
};

/// One kernel, `test`, whose parameters are the tensors in order, results last.
std::string source_of(const Program& program);

struct Data {
  Sizes sizes;                 // of each dimension
  std::vector<Tensor> tensors; // of each declaration; with no entries unless it is an input
};

/// The tensors as the kernel leaves them. It visits every point of every index.
std::vector<Tensor> evaluate(const Program& program, const Data& data);

} // namespace sparsec::oracle
