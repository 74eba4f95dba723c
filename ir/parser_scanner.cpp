// The words, numbers and strings of the text form.
#include "ir/parser_scanner.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "ir/text.h"

namespace sparsec::ir {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.';
}

Scanner::Scanner(const SourceFile& file) : rest(file.text), position{&file, 1, 1}, token_end(position) {
  if (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
}

std::string_view Scanner::take(size_t bytes) {
  std::string_view taken = rest.substr(0, bytes);
  rest.remove_prefix(taken.size());
  for (char c : taken) position.column += !continues_character(c);
  token_end = position;
  return taken;
}

char Scanner::peek() {
  Location last_token_end = token_end;
  take(rest.find_first_not_of(" \t\r"));
  if (rest.starts_with("//")) take(rest.find('\n'));
  token_end = last_token_end;
  return rest.empty() ? '\n' : rest.front();
}

bool Scanner::at_end() { return peek() == '\n' && rest.empty(); }

Location Scanner::here() {
  peek();
  return position;
}

Location Scanner::since(Location start) const {
  if (token_end.line == start.line) start.length = std::max(1, token_end.column - start.column);
  return start;
}

void Scanner::fail(Location start, std::string message) const { throw SyntaxError{since(start), std::move(message)}; }

void Scanner::expected(std::string_view what) {
  Location start = here();
  if (at_end()) fail(start, concat("expected ", what, ", but the text ends"));
  if (peek() == '\n') fail(start, concat("expected ", what, ", but the line ends"));
  take(next_word().size());
  fail(start, concat("expected ", what));
}

void Scanner::skip_lines() {
  while (peek() == '\n' && !rest.empty()) {
    rest.remove_prefix(1);
    ++position.line;
    position.column = 1;
  }
}

void Scanner::end_line() {
  if (peek() != '\n') expected("the end of the line");
  skip_lines();
}

bool Scanner::accept(std::string_view symbol) {
  peek();
  if (!rest.starts_with(symbol)) return false;
  take(symbol.size());
  return true;
}

void Scanner::expect(std::string_view symbol) {
  if (!accept(symbol)) expected(concat("'", symbol, "'"));
}

std::string_view Scanner::next_word() {
  peek();
  return {rest.begin(), std::ranges::find_if_not(rest, is_word_character)};
}

bool Scanner::accept_word(std::string_view word) { return next_word() == word && accept(word); }

std::string_view Scanner::word(std::string_view what) {
  size_t size = next_word().size();
  if (size == 0) expected(what);
  return take(size);
}

std::string Scanner::string() {
  Location start = here();
  if (!accept("\"")) expected("a string");
  std::string text;
  while (true) {
    text += take(rest.find_first_of("\"\\\n"));
    if (rest.empty() || rest.front() == '\n') fail(start, "this string does not end on its line");
    Location escape = position;
    if (take(1) == "\"") return text;
    if (rest.starts_with('"') || rest.starts_with('\\')) {
      text += take(1);
      continue;
    }
    unsigned char byte = 0;
    if (rest.size() < 3 || rest[0] != 'x' || std::from_chars(&rest[1], &rest[2] + 1, byte, 16).ptr != &rest[2] + 1)
      fail(escape, R"(an escape is \", \\, or \x and two hexadecimal digits)");
    take(3);
    text += static_cast<char>(byte);
  }
}

template <class Number> Number Scanner::number(std::string_view what) {
  Location start = here();
  Number value{};
  auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  size_t size = end - rest.data();
  if (error == std::errc::invalid_argument || (size < rest.size() && is_word_character(*end))) expected(what);
  take(size);
  if (error != std::errc()) fail(start, concat("this number is out of range for ", what));
  return value;
}

template int64_t Scanner::number(std::string_view);
template uint64_t Scanner::number(std::string_view);
template float Scanner::number(std::string_view);
template double Scanner::number(std::string_view);

int64_t Scanner::integer(std::string_view what, int64_t low, int64_t high) {
  Location start = here();
  auto value = number<int64_t>(what);
  if (value < low || value > high) fail(start, concat(what, " must be from ", low, " to ", high));
  return value;
}

} // namespace sparsec::ir
