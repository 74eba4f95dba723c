// The words, numbers and strings of the text form.
#pragma once
#include <string_view>

#include "ir/location.h"

namespace sparsec::ir {

struct SyntaxError {
  Location location;
  std::string message;
};

/// Whether the character may be in a word, which is an op, a type, an attribute or the name of a value.
bool is_word_character(char c);

/// Reads tokens on demand, and throws a `SyntaxError` where the text has another. Blanks and comments are skipped;
/// the end of a line is skipped only on request, because it ends an op.
class Scanner {
public:
  explicit Scanner(const SourceFile& file);

  /// Where the next token starts.
  Location here();
  /// From `start` to the end of the last token, for a message.
  Location since(Location start) const;
  [[noreturn]] void fail(Location start, std::string message) const;
  [[noreturn]] void expected(std::string_view what);

  /// The first character of the next token; a newline at the end of the text.
  char peek();
  bool at_end();
  void skip_lines();
  void end_line();

  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  bool accept_word(std::string_view word);
  std::string_view word(std::string_view what);
  std::string string();
  /// Defined for int64_t, uint64_t, float and double.
  template <class Number> Number number(std::string_view what);
  int64_t integer(std::string_view what, int64_t low, int64_t high);

  /// Calls `item` for each item of a list with commas, up to and including `close`. It may span lines.
  template <class Item> void list(std::string_view close, const Item& item) {
    for (skip_lines(); !accept(close); skip_lines()) {
      item();
      skip_lines();
      if (!accept(",")) return expect(close);
    }
  }

private:
  std::string_view next_word();
  std::string_view take(size_t bytes);

  std::string_view rest;
  Location position, token_end;
};

} // namespace sparsec::ir
