// A program as `.sk` text, with every operation in parentheses.
#include <algorithm>
#include <span>

#include "ir/text.h"
#include "tests/oracle/program.h"

namespace sparsec::oracle {
namespace {

const char* word_for(Op op) {
  constexpr const char* words[] = {"",    "none",    "",       "",       "",     "+",     "-",      "*",     "/",
                                   "%",   "<",       ">=",     "==",     "!=",   "&&",    "||",     "^",     "-",
                                   "!",   "min",     "max",    "abs",    "sqrt", "exp",   "sin",    "tanh",  "conj",
                                   "",    "nonzero", "where",  "unless", "??",   "",      "",       "sum",   "prod",
                                   "min", "max",     "larger", "any",    "all",  "count", "argmin", "argmax"};
  static_assert(std::size(words) == size_t(Op::Argmax) + 1);
  return words[int(op)];
}

const char* word_for(Semiring semiring) {
  constexpr const char* words[] = {"", "min_plus", "max_plus", "max_times", "max_min", "plus_pair", "own"};
  return words[int(semiring)];
}

bool subscripts_alone(const Expr& e, int index) {
  return std::ranges::any_of(e.operands, [&](const Expr& operand) {
    return (e.op == Op::Read && operand.op == Op::Index && operand.id == index) || subscripts_alone(operand, index);
  });
}

struct Printer {
  const Program& program;

  std::string dimension(int d) const {
    const int64_t constant = program.dimensions[d].constant;
    return constant < 0 ? concat("N", d) : concat(constant);
  }

  std::string binder(int index, const Expr& body) const {
    return concat("i", index,
                  subscripts_alone(body, index) ? "" : " in 0.." + dimension(program.index_dimensions[index]));
  }

  std::string list(std::span<const Expr> items) const {
    return join(items, ", ", [&](const Expr& item) { return text(item); });
  }

  std::string match(const Expr& e) const {
    const size_t subjects = e.arms[0].size();
    const auto pattern = [](int p) { return p == Expr::absent ? "none" : p == Expr::either ? "_" : concat("v", p); };
    std::string arms;
    for (size_t arm = 0; arm < e.arms.size(); ++arm)
      arms += concat(join(e.arms[arm], ", ", pattern), " => ", text(e.operands[subjects + arm]), "; ");
    return concat("(match ", list(std::span(e.operands).first(subjects)), " { ", arms, "})");
  }

  std::string text(const Expr& e) const {
    const auto operand = [&](int n) { return text(e.operands[n]); };
    switch (e.op) {
    case Op::Literal: return concat(e.id);
    case Op::None: return "none";
    case Op::Index: return concat("i", e.id);
    case Op::Bound: return concat("v", e.id);
    case Op::Read: return concat("T", e.id, e.operands.empty() ? "" : concat("[", list(e.operands), "]"));
    case Op::Negate:
    case Op::Not: return concat("(", word_for(e.op), operand(0), ")");
    case Op::Cast: return concat(name_of(e.type), "(", operand(0), ")");
    case Op::If: return concat("(if ", operand(0), " then ", operand(1), " else ", operand(2), ")");
    case Op::Match: return match(e);
    default: break;
    }
    if (is_reduction(e.op)) return concat(word_for(e.op), "[", binder(e.id, e.operands[0]), "](", operand(0), ")");
    if (e.op >= Op::Min && e.op <= Op::Nonzero) return concat(word_for(e.op), "(", list(e.operands), ")");
    return concat("(", operand(0), " ", word_for(e.op), " ", operand(1), ")");
  }

  std::string text(const Statement& s) const {
    std::string left = text(s.target);
    if (program.tensors[s.target.id].role == Declaration::Let)
      left = concat("let T", s.target.id, "[", join(s.indices, ", ", [&](int i) { return binder(i, s.value); }), "]");
    return concat("  ", left, s.accumulates ? " += " : " = ", text(s.value),
                  s.semiring == Semiring::None ? "" : " over ", word_for(s.semiring), ";\n");
  }

  std::string parameters(bool results) const {
    std::vector<std::string> items;
    for (size_t t = 0; t < program.tensors.size(); ++t) {
      const Declaration& d = program.tensors[t];
      if (d.role == Declaration::Let || results != (d.role == Declaration::Result)) continue;
      items.push_back(concat(d.role == Declaration::Inout ? "inout " : "", "T", t, ": ", name_of(d.type)));
      if (d.dimensions.empty()) continue;
      items.back() += concat("[", join(d.dimensions, ", ", [&](int n) { return dimension(n); }), "]");
      if (d.format.name != "dense") items.back() += " " + spell(d.format, int(d.dimensions.size()));
    }
    return join(items, ", ");
  }
};

} // namespace

Sizes Declaration::sizes(const Sizes& of_dimensions) const {
  Sizes sizes;
  for (const int d : dimensions) sizes.push_back(of_dimensions[d]);
  return sizes;
}

std::string source_of(const Program& program) {
  const Printer printer{program};
  const std::string body = join(program.statements, "", [&](const Statement& s) { return printer.text(s); });
  const std::string results = printer.parameters(true);
  const auto if_used = [&](const char* use, const char* item) {
    return body.find(use) == std::string::npos ? "" : item;
  };
  return concat(if_used("larger[", "fn larger(a, b) = if a < b then b else a;\n"),
                if_used("over own", "semiring own { add(a, b) = a + b + 1; mul(a, b) = a * b + a + b; zero = -1; }\n"),
                "kernel test(", printer.parameters(false), ")", results.empty() ? "" : concat(" -> (", results, ")"),
                " {\n", body, "}\n");
}

} // namespace sparsec::oracle
