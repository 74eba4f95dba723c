// What the text formats share: lines of words, and entries written one to a line.
#pragma once
#include <array>

#include "cli/data/formats.h"

namespace sparsec::data {

/// A cursor over the lines of a text that are neither blank nor comments.
class Lines {
public:
  Lines(std::string_view text, char comment);

  /// Moves to the next line; false at the end.
  bool next();
  size_t word_count() const { return count; }
  std::string_view word(size_t n) const { return n < std::min(count, words.size()) ? words[n] : std::string_view(); }
  /// The word as a whole number that is not negative; `what` names it in an error.
  int64_t natural(size_t n, std::string_view what) const;
  long double real(size_t n, bool for_integer) const;
  [[noreturn]] void fail(const std::string& message) const;

  void set_comment(char mark) { comment = mark; }
  size_t bytes_left() const { return end - cursor; }
  /// Cursors over about equal parts of the lines that are left.
  std::vector<Lines> split(size_t parts) const;

private:
  const char *start, *line, *cursor, *end;
  char comment;
  std::array<std::string_view, ir::max_rank + 2> words;
  size_t count = 0;
};

enum class Field { Pattern, Integer, Real, Complex };
enum class Symmetry { General, Symmetric, Skew, Hermitian };

/// The value that a symmetry puts across the diagonal.
Number mirrored(Number value, Symmetry symmetry);

/// How a file writes its entries: an index from 1 for each size, then the value.
struct EntryLayout {
  std::vector<int64_t> sizes;
  Field field = Field::Real;
  Symmetry symmetry = Symmetry::General;
  std::optional<int64_t> declared_count; // of lines
};

/// Reads all the lines that are left, on several threads if they are many.
Entries read_entries(const Lines& lines, const EntryLayout& layout, ir::Scalar scalar);

/// A line for each stored entry, with `indices` indices; those past the tensor's rank are 1.
std::string entry_lines(const Tensor& tensor, size_t indices, bool with_values);

} // namespace sparsec::data
