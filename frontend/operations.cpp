// The table of operators and built-in functions.
#include "frontend/operations.h"

namespace sparsec::frontend {
namespace {

using ir::Opcode;
using ir::Val;
using ir::Vals;
using enum Operation::Takes;
using enum Operation::Presence;
using Gives = Operation::Gives;

template <Opcode code> Val plain(const Vals& x) { return x[0].builder->apply(code, x); }
template <Opcode code> Val swapped(const Vals& x) { return plain<code>({x[1], x[0]}); }

Val is_nan(const Vals& x) { return x[0] != x[0]; } // NOLINT(misc-redundant-expression)
Val re(const Vals& x) { return is_complex(x[0].scalar()) ? plain<Opcode::Re>(x) : x[0]; }
Val im(const Vals& x) { return is_complex(x[0].scalar()) ? plain<Opcode::Im>(x) : x[0].builder->zero(x[0].type()); }
Val conjugate(const Vals& x) { return is_complex(x[0].scalar()) ? plain<Opcode::Complex>({re(x), -im(x)}) : x[0]; }

// clang-format off
constexpr Operation operations[] = {
    {"+",        2, Numbers,  Gives::Same,     Either, plain<Opcode::Add>},
    {"-",        2, Numbers,  Gives::Same,     Either, plain<Opcode::Sub>},
    {"*",        2, Numbers,  Gives::Same,     Both,   plain<Opcode::Mul>},
    {"/",        2, Numbers,  Gives::Same,     First,  plain<Opcode::Div>},
    {"%",        2, Ordered,  Gives::Same,     First,  plain<Opcode::Rem>},
    {"<<",       2, Integers, Gives::Same,     First,  plain<Opcode::Shl>},
    {">>",       2, Integers, Gives::Same,     First,  plain<Opcode::Shr>},
    {"&",        2, Integers, Gives::Same,     Both,   plain<Opcode::And>},
    {"|",        2, Integers, Gives::Same,     Zeros,  plain<Opcode::Or>},
    {"^",        2, Integers, Gives::Same,     Zeros,  plain<Opcode::Xor>},
    {"&&",       2, Truths,   Gives::Bool,     Both,   plain<Opcode::And>},
    {"||",       2, Truths,   Gives::Bool,     Zeros,  plain<Opcode::Or>},
    {"==",       2, Numbers,  Gives::Bool,     Zeros,  plain<Opcode::Eq>},
    {"!=",       2, Numbers,  Gives::Bool,     Zeros,  plain<Opcode::Ne>},
    {"<",        2, Ordered,  Gives::Bool,     Zeros,  plain<Opcode::Lt>},
    {"<=",       2, Ordered,  Gives::Bool,     Zeros,  plain<Opcode::Le>},
    {">",        2, Ordered,  Gives::Bool,     Zeros,  swapped<Opcode::Lt>},
    {">=",       2, Ordered,  Gives::Bool,     Zeros,  swapped<Opcode::Le>},
    {"-",        1, Numbers,  Gives::Same,     Zeros,  plain<Opcode::Neg>},
    {"!",        1, Truths,   Gives::Bool,     Zeros,  plain<Opcode::Not>},
    {"~",        1, Integers, Gives::Same,     Zeros,  plain<Opcode::Not>},
    {"abs",      1, Numbers,  Gives::RealPart, Zeros,  plain<Opcode::Abs>},
    {"min",      2, Ordered,  Gives::Same,     Zeros,  plain<Opcode::Min>},
    {"max",      2, Ordered,  Gives::Same,     Zeros,  plain<Opcode::Max>},
    {"popcount", 1, Integers, Gives::Same,     Zeros,  plain<Opcode::Popcount>},
    {"isnan",    1, Numbers,  Gives::Bool,     Zeros,  is_nan},
    {"complex",  2, Floating, Gives::Complex,  Zeros,  plain<Opcode::Complex>},
    {"re",       1, Numbers,  Gives::RealPart, Zeros,  re},
    {"im",       1, Numbers,  Gives::RealPart, Zeros,  im},
    {"conj",     1, Numbers,  Gives::Same,     Zeros,  conjugate},
    {"sqrt",     1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Sqrt>},
    {"exp",      1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Exp>},
    {"expm1",    1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Expm1>},
    {"log",      1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Log>},
    {"log1p",    1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Log1p>},
    {"sin",      1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Sin>},
    {"cos",      1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Cos>},
    {"tanh",     1, Analytic, Gives::Same,     Zeros,  plain<Opcode::Tanh>},
    {"rsqrt",    1, Floating, Gives::Same,     Zeros,  plain<Opcode::Rsqrt>},
    {"exp2",     1, Floating, Gives::Same,     Zeros,  plain<Opcode::Exp2>},
    {"log2",     1, Floating, Gives::Same,     Zeros,  plain<Opcode::Log2>},
    {"tan",      1, Floating, Gives::Same,     Zeros,  plain<Opcode::Tan>},
    {"erf",      1, Floating, Gives::Same,     Zeros,  plain<Opcode::Erf>},
    {"floor",    1, Floating, Gives::Same,     Zeros,  plain<Opcode::Floor>},
    {"ceil",     1, Floating, Gives::Same,     Zeros,  plain<Opcode::Ceil>},
    {"pow",      2, Floating, Gives::Same,     Zeros,  plain<Opcode::Pow>},
    {"atan2",    2, Floating, Gives::Same,     Zeros,  plain<Opcode::Atan2>},
};
// clang-format on

} // namespace

const Operation* find_operation(std::string_view spelling, size_t arity) {
  for (const Operation& operation : operations)
    if (operation.spelling == spelling && operation.arity == arity) return &operation;
  return nullptr;
}

const Operation* find_builtin(std::string_view name) {
  const Operation* unary = find_operation(name, 1);
  return unary ? unary : find_operation(name, 2);
}

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const Operation& operation : operations)
    if (operation.spelling[0] >= 'a' && operation.spelling[0] <= 'z') names.emplace_back(operation.spelling);
  return names;
}

} // namespace sparsec::frontend
