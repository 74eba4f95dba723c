// The operators and built-in functions: what they take, give, and do with absent operands.
#pragma once
#include <string_view>
#include <vector>

#include "ir/builder.h"

namespace sparsec::frontend {

struct Operation {
  /// `Analytic` and `Floating` make a float of an integer; `Truths` tests each operand against zero.
  enum class Takes { Numbers, Ordered, Integers, Analytic, Floating, Truths };
  enum class Gives { Same, Bool, RealPart, Complex };
  /// Where the result is present: `Zeros` is the rule that reads absent operands as 0.
  enum class Presence { Both, Either, First, Zeros };

  std::string_view spelling;
  size_t arity;
  Takes takes;
  Gives gives;
  Presence presence;
  ir::Val (*emit)(const ir::Vals& operands);
};

const Operation* find_operation(std::string_view spelling, size_t arity);
/// The built-in function of this name, whatever its arity.
const Operation* find_builtin(std::string_view name);
std::vector<std::string> builtin_names();

} // namespace sparsec::frontend
