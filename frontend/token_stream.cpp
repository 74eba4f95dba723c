// The parser's view of the tokens.
#include "frontend/token_stream.h"

#include <limits>

#include "frontend/limits.h"
#include "ir/text.h"

namespace sparsec::frontend {

syntax::Name TokenStream::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::End) ++at;
  return {std::string(token.text), token.location};
}

bool TokenStream::accept(std::string_view text) {
  if (!sees(text)) return false;
  ++at;
  return true;
}

void TokenStream::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(concat("'", text, "'"));
}

void TokenStream::expect_semicolon() {
  if (accept(";")) return;
  bool ends_here = starts_line() || sees("}") || sees(Token::Kind::End);
  if (!ends_here || sees(Token::Kind::Invalid)) fail_expecting("';'");
  diagnostics.error(after_last(), "expected ';'").fix("add ';'");
}

syntax::Name TokenStream::name(std::string_view what) {
  if (!sees(Token::Kind::Name)) fail_expecting(what);
  return take();
}

syntax::Name TokenStream::new_name(std::string_view what) {
  if (named_literal(peek().text)) fail(peek().location, concat("'", peek().text, "' is a literal, not a name"));
  return name(what);
}

void TokenStream::list(std::string_view open, std::string_view close, const std::function<void()>& item) {
  expect(open);
  while (!accept(close)) {
    item();
    if (!sees(close) && !accept(",")) fail_expecting(concat("',' or '", close, "'"));
  }
}

ir::Location TokenStream::after_last() const {
  ir::Location last = tokens[at ? at - 1 : 0].location;
  return {last.file, last.line, last.column + (at ? last.length : 0), 1};
}

ir::Location TokenStream::since(ir::Location start) const {
  ir::Location end = after_last();
  if (end.line == start.line) start.length = std::max(1, end.column - start.column);
  return start;
}

void TokenStream::fail(ir::Location location, std::string message, std::string fix) {
  diagnostics.error(location, std::move(message)).fix(std::move(fix));
  throw SyntaxError{};
}

void TokenStream::fail_expecting(std::string_view what, std::string fix) {
  bool reported =
      sees(Token::Kind::Invalid) || (sees(Token::Kind::End) && at > 0 && tokens[at - 1].kind == Token::Kind::Invalid);
  if (reported) throw SyntaxError{};
  if (sees(Token::Kind::End) || sees(Token::Kind::PragmaEnd))
    fail(after_last(), concat("expected ", what, ", but the ", sees(Token::Kind::End) ? "text" : "line", " ends"),
         std::move(fix));
  fail(peek().location, concat("expected ", what, ", found '", peek().text, "'"), std::move(fix));
}

TokenStream::Nested::Nested(TokenStream& stream) : stream(stream) {
  if (stream.nesting == limits::nesting)
    stream.fail(stream.peek().location, concat("this is nested more than ", limits::nesting, " deep"));
  ++stream.nesting;
}

std::optional<syntax::Literal> named_literal(std::string_view word) {
  using Kind = syntax::Literal::Kind;
  if (word == "true") return syntax::Literal{Kind::Bool, 1, 1};
  if (word == "false") return syntax::Literal{Kind::Bool, 0, 0};
  if (word == "inf") return syntax::Literal{Kind::Real, 0, std::numeric_limits<double>::infinity()};
  if (word == "nan") return syntax::Literal{Kind::Real, 0, std::numeric_limits<double>::quiet_NaN()};
  if (word == "none") return syntax::Literal{};
  return std::nullopt;
}

} // namespace sparsec::frontend
