// Splits source text into tokens.
#include "frontend/lexer.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using Kind = Token::Kind;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view long_marks[] = {"..", "->", "=>", "??", "&&", "||", "<<", ">>",
                                           "+=", "-=", "*=", "/=", "==", "!=", "<=", ">="};
constexpr std::string_view short_marks = "+-*/%&|^~!<>=(){}[],;:";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
bool continues_character(char c) { return (c & 0xC0) == 0x80; }

/// Outside ASCII, all but the blocks of punctuation and symbols, which arrive by pasting from documents.
bool is_letter(char32_t c) {
  if (c < 0x80) return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  if (c == 0xD7 || c == 0xF7) return false;
  return (c >= 0xC0 && c < 0x2000) || (c >= 0x3040 && c < 0xD800);
}

struct Character {
  char32_t code;
  size_t bytes; // 0 where the text is not UTF-8
};

Character decode(std::string_view text) {
  auto lead = static_cast<unsigned char>(text[0]);
  size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {0, 0};
  char32_t code = lead & (0x7F >> bytes);
  for (char c : text.substr(1, bytes - 1)) {
    if (!continues_character(c)) return {0, 0};
    code = code << 6 | (c & 0x3F);
  }
  constexpr char32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  return code < lowest[bytes] ? Character{0, 0} : Character{code, bytes};
}

class Lexer {
public:
  Lexer(const ir::SourceFile& file, ir::Diagnostics& diagnostics)
      : rest(file.text), here{&file, 1, 1}, diagnostics(diagnostics) {
    if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
  }

  std::vector<Token> run() {
    while (!rest.empty())
      if (!skip_space()) read_token();
    end_pragma();
    take(Kind::End, 0);
    return std::move(tokens);
  }

private:
  char at(size_t n) const { return n < rest.size() ? rest[n] : '\0'; }

  size_t skip(size_t n, bool (*fits)(char)) const {
    while (fits(at(n))) ++n;
    return n;
  }

  void advance(size_t bytes) {
    bytes = std::min(bytes, rest.size());
    for (char c : rest.substr(0, bytes)) {
      if (c == '\n') {
        ++here.line;
        here.column = 1;
      } else if (!continues_character(c)) ++here.column;
    }
    rest.remove_prefix(bytes);
  }

  ir::Location take(Kind kind, size_t bytes) {
    Token token{kind, rest.substr(0, bytes), here};
    advance(bytes);
    token.location.length = std::max(1, here.column - token.location.column);
    tokens.push_back(token);
    return token.location;
  }

  ir::Diagnostic& refuse(size_t bytes, std::string message) {
    return diagnostics.error(take(Kind::Invalid, bytes), std::move(message));
  }

  void end_pragma() {
    if (in_pragma) take(Kind::PragmaEnd, 0);
    in_pragma = false;
  }

  bool skip_space() {
    if (rest[0] == '\n') end_pragma();
    if (std::string_view(" \t\r\n\f\v").find(rest[0]) != std::string_view::npos) advance(1);
    else if (rest.starts_with("//")) advance(rest.find('\n'));
    else if (in_pragma && (rest.starts_with("\\\n") || rest.starts_with("\\\r\n"))) advance(rest.find('\n') + 1);
    else if (rest.starts_with("/*")) skip_block_comment();
    else return false;
    return true;
  }

  void skip_block_comment() {
    size_t close = rest.find("*/", 2);
    if (close != std::string_view::npos) return advance(close + 2);
    refuse(2, "this comment is never closed").fix("end it with '*/'");
    advance(rest.size());
  }

  void read_token() {
    if (is_digit(at(0)) || (at(0) == '.' && is_digit(at(1)))) read_number();
    else if (size_t end = name_end(0)) take(Kind::Name, end);
    else if (at(0) == '"') read_string();
    else if (at(0) == '#') read_pragma();
    else if (std::ranges::count(long_marks, rest.substr(0, 2))) take(Kind::Mark, 2);
    else if (short_marks.find(rest[0]) != std::string_view::npos) take(Kind::Mark, 1);
    else refuse_character();
  }

  size_t name_end(size_t n) const {
    while (n < rest.size()) {
      Character next = decode(rest.substr(n));
      if (!is_letter(next.code) && !is_digit(rest[n])) break;
      n += next.bytes;
    }
    return n;
  }

  size_t number_end() const {
    if (rest.starts_with("0x") && is_hex_digit(at(2))) return skip(2, is_hex_digit);
    size_t n = skip(0, is_digit);
    if (at(n) == '.' && at(n + 1) != '.') n = skip(n + 1, is_digit);
    if (at(n) != 'e' && at(n) != 'E') return n;
    size_t exponent = n + 1 + (at(n + 1) == '+' || at(n + 1) == '-');
    return is_digit(at(exponent)) ? skip(exponent, is_digit) : n;
  }

  void read_number() {
    size_t end = number_end(), suffix_end = name_end(end);
    std::string digits(rest.substr(0, end)), whole(rest.substr(0, suffix_end));
    if (suffix_end == end) take(Kind::Number, end);
    else
      refuse(suffix_end, concat("'", whole, "' is not a number"))
          .fix(concat("write '", digits, "': a literal takes its type from where it stands"));
  }

  void read_string() {
    size_t close = rest.find_first_of("\"\r\n", 1);
    if (at(close) == '"') take(Kind::String, close + 1);
    else refuse(close, "this string is never closed").fix("end it with '\"'");
  }

  void read_pragma() {
    size_t word = skip(1, [](char c) { return c == ' ' || c == '\t'; }), end = name_end(word);
    if (rest.substr(word, end - word) != "pragma") {
      refuse(rest.find_first_of("\r\n"), "only '#pragma omp' starts with '#'").fix("a comment starts with '//'");
      tokens.pop_back(); // the line is dropped whole, so what follows can be parsed
      return;
    }
    take(Kind::Pragma, end);
    in_pragma = true;
  }

  void refuse_character() {
    auto [code, bytes] = decode(rest);
    char number[16];
    std::snprintf(number, sizeof number, "U+%04X", static_cast<unsigned>(code));
    if (bytes == 0) refuse(skip(1, continues_character), "this text is not UTF-8");
    else if (code > ' ' && code < 0x7F) refuse(bytes, concat("stray '", rest[0], "'"));
    else refuse(bytes, concat("stray character ", number));
  }

  std::string_view rest;
  ir::Location here;
  ir::Diagnostics& diagnostics;
  std::vector<Token> tokens;
  bool in_pragma = false;
};

} // namespace

std::vector<Token> tokenize(const ir::SourceFile& file, ir::Diagnostics& diagnostics) {
  return Lexer(file, diagnostics).run();
}

} // namespace sparsec::frontend
