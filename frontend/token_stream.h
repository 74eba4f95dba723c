// The parser's view of the tokens: looking ahead, expecting, and giving up on a construct.
#pragma once
#include <functional>

#include "frontend/lexer.h"
#include "frontend/syntax.h"

namespace sparsec::frontend {

/// Thrown once the error is reported, and caught where parsing can go on.
struct SyntaxError {};

class TokenStream {
public:
  TokenStream(const ir::SourceFile& file, ir::Diagnostics& diagnostics)
      : diagnostics(diagnostics), tokens(tokenize(file, diagnostics)) {}

  ir::Diagnostics& diagnostics;
  size_t unclosed_at = 0; // where a block last ended without its brace; the blocks around it end there too

  const Token& peek(size_t ahead = 0) const { return tokens[std::min(at + ahead, tokens.size() - 1)]; }
  bool sees(std::string_view text, size_t ahead = 0) const { return peek(ahead).text == text; }
  bool sees(Token::Kind kind, size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool starts_line() const { return at == 0 || tokens[at - 1].location.line < peek().location.line; }

  syntax::Name take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// A `;` that is missing at the end of a line is reported, and parsing goes on.
  void expect_semicolon();
  /// `what` is as in "expected a type".
  syntax::Name name(std::string_view what);
  /// A name that the source declares.
  syntax::Name new_name(std::string_view what);
  /// `open item, item, ... close`, with an optional last comma.
  void list(std::string_view open, std::string_view close, const std::function<void()>& item);

  /// From `start` to the end of the last token taken, if they are on one line.
  ir::Location since(ir::Location start) const;
  size_t position() const { return at; }
  void rewind(size_t position) { at = position; }

  [[noreturn]] void fail(ir::Location location, std::string message, std::string fix = {});
  [[noreturn]] void fail_expecting(std::string_view what, std::string fix = {});

  /// One more level of nesting while it lives.
  class Nested {
  public:
    explicit Nested(TokenStream& stream);
    Nested(const Nested&) = delete;
    ~Nested() { --stream.nesting; }

  private:
    TokenStream& stream;
  };

private:
  ir::Location after_last() const;

  std::vector<Token> tokens;
  size_t at = 0;
  int nesting = 0;
};

/// The value of `true`, `false`, `inf`, `nan` or `none`.
std::optional<syntax::Literal> named_literal(std::string_view word);

} // namespace sparsec::frontend
