// Operator precedence, and the spelling of expressions.
#include "frontend/syntax.h"

#include <span>

#include "ir/text.h"

namespace sparsec::frontend::syntax {
namespace {

using Kind = Expr::Kind;

int tightness(const Expr& expr) {
  if (expr.kind == Kind::Binary) return precedence(expr.name.text);
  return expr.kind == Kind::If ? if_precedence : unary_precedence;
}

std::string spell_operand(const Expr& expr, int least) {
  return tightness(expr) < least ? concat("(", spell(expr), ")") : spell(expr);
}

std::string spell_list(std::span<const Expr> list) { return join(list, ", ", spell); }

std::string spell_match(const Expr& expr) {
  size_t subjects = expr.operands.size() - expr.patterns.size();
  std::string text = concat("match ", spell_list(std::span(expr.operands).first(subjects)), " {");
  for (size_t arm = 0; arm < expr.patterns.size(); ++arm)
    text += concat(" ", join(expr.patterns[arm], ", ", [](const Name& name) { return name.text; }), " => ",
                   spell(expr.operands[subjects + arm]), ";");
  return text + " }";
}

} // namespace

int precedence(std::string_view binary_operator) {
  constexpr std::pair<std::string_view, int> table[] = {
      {"where", 1}, {"unless", 1}, {"??", 3}, {"||", 4}, {"&&", 5}, {"==", 6}, {"!=", 6},
      {"<", 6},     {"<=", 6},     {">", 6},  {">=", 6}, {"|", 7},  {"^", 8},  {"&", 9},
      {"<<", 10},   {">>", 10},    {"+", 11}, {"-", 11}, {"*", 12}, {"/", 12}, {"%", 12}};
  for (auto [spelling, level] : table)
    if (spelling == binary_operator) return level;
  return 0;
}

std::string spell(const Expr& expr) {
  const std::string& name = expr.name.text;
  std::span<const Expr> operands = expr.operands;
  int level = tightness(expr);
  switch (expr.kind) {
  case Kind::Read: return concat(name, "[", spell_list(operands), "]");
  case Kind::Call: return concat(name, "(", spell_list(operands), ")");
  case Kind::Reduce:
    return concat(name, "[", spell_list(operands.first(operands.size() - 1)), "](", spell(operands.back()), ")");
  case Kind::Unary: return name + spell_operand(operands[0], level);
  case Kind::Binary:
    return concat(spell_operand(operands[0], level + (level == comparison_precedence)), " ", name, " ",
                  spell_operand(operands[1], level + 1));
  case Kind::If:
    return concat("if ", spell_operand(operands[0], level), " then ", spell_operand(operands[1], level), " else ",
                  spell_operand(operands[2], level));
  case Kind::Match: return spell_match(expr);
  case Kind::Range: return concat(name, " in ", spell(operands[0]), "..", spell(operands[1]));
  default: return name;
  }
}

} // namespace sparsec::frontend::syntax
