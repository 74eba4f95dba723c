// Parses expressions, types and formats.
#include <algorithm>
#include <charconv>
#include <limits>

#include "frontend/limits.h"
#include "frontend/parser.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using syntax::Expr;
using Kind = Expr::Kind;

Expr start(Kind kind, syntax::Name name) { return {kind, name.location, std::move(name)}; }

Expr finish(TokenStream& in, Expr expr) {
  expr.location = in.since(expr.location);
  for (const Expr& operand : expr.operands) expr.depth = std::max(expr.depth, operand.depth + 1);
  if (expr.depth > limits::expression_depth)
    in.fail(expr.name.location, concat("this expression is more than ", limits::expression_depth, " operators deep"),
            "split it with 'let'");
  return expr;
}

Expr parse_number(TokenStream& in) {
  Expr expr = start(Kind::Literal, in.take());
  bool hex = expr.name.text.starts_with("0x");
  std::string_view digits = std::string_view(expr.name.text).substr(hex ? 2 : 0);
  bool whole = hex || digits.find_first_of(".eE") == std::string_view::npos;
  expr.literal.kind = whole ? syntax::Literal::Kind::Integer : syntax::Literal::Kind::Real;
  auto notation = hex ? std::chars_format::hex : std::chars_format::general;
  if (std::from_chars(digits.begin(), digits.end(), expr.literal.real, notation).ec != std::errc())
    in.fail(expr.location, concat(expr.name.text, " does not fit f64"));
  uint64_t magnitude = 0;
  bool fits = std::from_chars(digits.begin(), digits.end(), magnitude, hex ? 16 : 10).ec == std::errc();
  if (whole) expr.literal.integer = fits ? magnitude : __int128{1} << 100;
  return expr;
}

/// Whether the next word is this keyword and not a name that is spelled like it.
bool sees_keyword(const TokenStream& in, std::string_view word) {
  if (!in.sees(word)) return false;
  constexpr std::string_view openers[] = {"(", "-", "!", "~"};
  constexpr std::string_view followers[] = {"where", "unless", "then", "else", "over", "in"};
  if (in.sees(Token::Kind::Name, 1)) return !std::ranges::count(followers, in.peek(1).text);
  return in.sees(Token::Kind::Number, 1) || std::ranges::count(openers, in.peek(1).text);
}

Expr parse_match(TokenStream& in) {
  Expr expr = start(Kind::Match, in.take());
  do expr.operands.push_back(parse_expression(in));
  while (in.accept(",") && !in.sees("{"));
  in.expect("{");
  while (!in.accept("}")) {
    auto& patterns = expr.patterns.emplace_back();
    do patterns.push_back(in.sees("none") ? in.take() : in.new_name("a name, 'none' or '_'"));
    while (in.accept(",") && !in.sees("=>"));
    in.expect("=>");
    expr.operands.push_back(parse_expression(in));
    in.expect_semicolon();
  }
  return finish(in, std::move(expr));
}

Expr parse_named(TokenStream& in) {
  Expr expr = start(Kind::Name, in.name("an expression"));
  if (auto literal = named_literal(expr.name.text)) {
    expr.kind = Kind::Literal;
    expr.literal = *literal;
  } else if (in.sees("(")) {
    expr.kind = Kind::Call;
    in.list("(", ")", [&] { expr.operands.push_back(parse_expression(in)); });
  } else if (in.sees("[")) {
    expr.kind = Kind::Read;
    in.list("[", "]", [&] { expr.operands.push_back(parse_subscript(in)); });
    if (in.sees("["))
      in.fail(in.peek().location, "subscripts go in one pair of brackets",
              concat("write '", expr.name.text, "[i, j]'"));
    if (in.accept("(")) {
      expr.kind = Kind::Reduce;
      expr.operands.push_back(parse_expression(in));
      in.accept(",");
      in.expect(")");
    }
  }
  return finish(in, std::move(expr));
}

Expr parse_unary(TokenStream& in) {
  if (in.sees("-") || in.sees("!") || in.sees("~")) {
    TokenStream::Nested nested(in);
    Expr expr = start(Kind::Unary, in.take());
    expr.operands.push_back(parse_unary(in));
    return finish(in, std::move(expr));
  }
  if (in.sees("(")) {
    ir::Location open = in.take().location;
    Expr inner = parse_expression(in);
    in.expect(")");
    inner.location = in.since(open);
    return inner;
  }
  if (in.sees(Token::Kind::Number)) return parse_number(in);
  if (sees_keyword(in, "if")) in.fail(in.peek().location, "an 'if' that is an operand needs parentheses");
  return sees_keyword(in, "match") ? parse_match(in) : parse_named(in);
}

Expr parse_at_least(TokenStream& in, int least);

Expr parse_if(TokenStream& in) {
  TokenStream::Nested nested(in);
  Expr expr = start(Kind::If, in.take());
  expr.operands.push_back(parse_at_least(in, syntax::if_precedence));
  in.expect("then");
  expr.operands.push_back(parse_at_least(in, syntax::if_precedence));
  if (!in.accept("else")) in.fail_expecting("'else'", "write 'else none' for no value");
  expr.operands.push_back(parse_at_least(in, syntax::if_precedence));
  return finish(in, std::move(expr));
}

/// An expression whose operators bind at least this tightly.
Expr parse_at_least(TokenStream& in, int least) {
  Expr left = least <= syntax::if_precedence && sees_keyword(in, "if") ? parse_if(in) : parse_unary(in);
  for (int level = 0; (level = syntax::precedence(in.peek().text)) >= least;) {
    Expr expr{Kind::Binary, left.location, in.take()};
    expr.operands.push_back(std::move(left));
    expr.operands.push_back(parse_at_least(in, level + 1));
    if (level == syntax::comparison_precedence && syntax::precedence(in.peek().text) == level)
      in.fail(in.peek().location, "comparisons do not chain",
              concat("write '", spell(expr), " && ", spell(expr.operands[1]), " ", in.peek().text, " ...'"));
    left = finish(in, std::move(expr));
  }
  return left;
}

syntax::Level parse_level(TokenStream& in) {
  syntax::Level level{in.name("a dimension")};
  if (in.sees("/") || in.sees("%")) {
    level.split = in.take();
    level.block = parse_expression(in);
  }
  in.expect(":");
  level.kind = in.name("a kind of level");
  return level;
}

} // namespace

Expr parse_expression(TokenStream& in) {
  TokenStream::Nested nested(in);
  return parse_at_least(in, 1);
}

Expr parse_subscript(TokenStream& in) {
  if (in.sees(":")) return start(Kind::Every, in.take());
  if (!in.sees(Token::Kind::Name) || !in.sees("in", 1)) return parse_expression(in);
  Expr range = start(Kind::Range, in.new_name("an index"));
  in.expect("in");
  range.operands.push_back(parse_expression(in));
  in.expect("..");
  range.operands.push_back(parse_expression(in));
  return finish(in, std::move(range));
}

syntax::Format parse_format(TokenStream& in) {
  syntax::Format format{in.peek().location};
  if (in.sees("(")) {
    in.list("(", ")", [&] { format.dimensions.push_back(in.name("a dimension")); });
    in.expect("->");
    in.list("(", ")", [&] { format.levels.push_back(parse_level(in)); });
  } else {
    format.name = in.name("a format");
    if (in.sees("(")) in.list("(", ")", [&] { format.arguments.push_back(parse_expression(in)); });
  }
  if (in.accept("index")) format.index = in.name("'i32' or 'i64'");
  format.location = in.since(format.location);
  return format;
}

syntax::Type parse_type(TokenStream& in) {
  syntax::Type type{in.name("a type")};
  if (!in.sees("[")) return type;
  in.list("[", "]", [&] { type.sizes.push_back(parse_expression(in)); });
  if (in.sees("(") || in.sees(Token::Kind::Name)) type.format = parse_format(in);
  return type;
}

} // namespace sparsec::frontend
