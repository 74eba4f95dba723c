// Shows a dense scalar or vector on one line, a dense matrix by rows, and anything else by entries.
#include "cli/data/preview.h"

#include "cli/data/number.h"
#include "ir/text.h"

namespace sparsec::data {
namespace {

constexpr int64_t most_in_a_line = 12, most_lines = 10;

std::string spell_value(const Tensor& tensor, int64_t position) {
  if (tensor.scalar == ir::Scalar::Bool) return *tensor.value(position) == std::byte{0} ? "false" : "true";
  std::string text;
  append_number(text, tensor.scalar, tensor.value(position));
  if (!ir::is_complex(tensor.scalar)) return text;
  size_t gap = text.find(' ');
  return text.replace(gap, 1, text[gap + 1] == '-' ? "" : "+") + 'i';
}

std::string spell_run(const Tensor& tensor, int64_t first, int64_t length) {
  std::vector<std::string> words;
  for (int64_t n = 0; n < std::min(length, most_in_a_line); ++n) words.push_back(spell_value(tensor, first + n));
  if (length > most_in_a_line) words.emplace_back("...");
  return concat('[', join(words, ", "), "]\n");
}

} // namespace

std::string preview(const Tensor& tensor) {
  const ir::Format& format = tensor.format;
  std::string text(ir::spelling(tensor.scalar));
  if (format.rank == 0) return concat(text, " = ", spell_value(tensor, 0), '\n');
  text += concat('[', join(tensor.sizes, ", "), ']');
  if (format == ir::dense_format(1)) return concat(text, " = ", spell_run(tensor, 0, tensor.sizes[0]));

  int64_t lines = tensor.count();
  if (format == ir::dense_format(2)) {
    lines = tensor.sizes[0];
    text += " =\n";
    for (int64_t row = 0; row < std::min(lines, most_lines); ++row)
      text += concat("  ", spell_run(tensor, row * tensor.sizes[1], tensor.sizes[1]));
  } else {
    text += concat(' ', ir::spelling(format), ", ", lines, lines == 1 ? " entry\n" : " entries\n");
    auto add_line = [&](std::span<const int64_t> point, int64_t position) {
      text += concat("  [", join(point, ", "), "] = ", spell_value(tensor, position), '\n');
    };
    for_each_entry(tensor, add_line, most_lines);
  }
  return lines > most_lines ? concat(text, "  ... and ", lines - most_lines, " more\n") : text;
}

} // namespace sparsec::data
