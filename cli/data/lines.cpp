// Splits text into lines and words, and reads and writes entries.
#include "cli/data/lines.h"

#include <algorithm>
#include <charconv>
#include <future>
#include <thread>

#include "ir/text.h"

namespace sparsec::data {
namespace {

constexpr size_t bytes_for_a_thread = size_t{1} << 20;

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// In quotes, and safe to print whatever the file holds.
std::string quoted(std::string_view word) {
  constexpr size_t longest = 40;
  std::string shown(word.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return concat("'", shown, word.size() > longest ? "...'" : "'");
}

size_t value_words(Field field) { return field == Field::Pattern ? 0 : field == Field::Complex ? 2 : 1; }

int64_t read_coordinate(const Lines& lines, size_t dimension, int64_t size) {
  int64_t index = lines.natural(dimension, "an index");
  if (index == 0) lines.fail("an index is 0, and indices start at 1");
  if (index > size) lines.fail(concat("index ", index, " is beyond the size ", size, " of dimension ", dimension + 1));
  return index - 1;
}

Number read_value(const Lines& lines, size_t word, Field field, bool for_integer) {
  if (field == Field::Pattern) return {1};
  Number value{lines.real(word, for_integer), field == Field::Complex ? lines.real(word + 1, false) : 0};
  if (field == Field::Integer && !value.is_integer())
    lines.fail(concat(quoted(lines.word(word)), " is not an integer, which the banner says the values are"));
  return value;
}

struct Part {
  Entries entries;
  int64_t lines = 0;
};

/// `room_for_bytes` is how much text the arrays should have room for.
Part read_part(Lines lines, const EntryLayout& layout, ir::Scalar scalar, size_t room_for_bytes) {
  size_t rank = layout.sizes.size(), words = rank + value_words(layout.field);
  bool mirrors = layout.symmetry != Symmetry::General, for_integer = ir::is_integer(scalar);
  Part part{Entries(scalar, layout.sizes)};
  int64_t possible = room_for_bytes / (2 * words) + 1; // a header may claim any number
  part.entries.reserve(std::min(possible, layout.declared_count.value_or(0)) * (mirrors ? 2 : 1));
  std::vector<int64_t> point(rank);
  auto add = [&](Number value) {
    if (!part.entries.add(point, value)) lines.fail(misfit(scalar, value));
  };
  for (; lines.next(); ++part.lines) {
    if (lines.word_count() != words)
      lines.fail(concat("an entry is ", words, words == 1 ? " number" : " numbers",
                        " separated by spaces, and this line has ", lines.word_count()));
    for (size_t d = 0; d < rank; ++d) point[d] = read_coordinate(lines, d, layout.sizes[d]);
    Number value = read_value(lines, rank, layout.field, for_integer);
    add(value);
    if (!mirrors || point[0] == point[1]) continue;
    std::swap(point[0], point[1]);
    add(mirrored(value, layout.symmetry));
  }
  return part;
}

} // namespace

Lines::Lines(std::string_view text, char comment)
    : start(text.data()), line(start), cursor(start), end(start + text.size()), comment(comment) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) cursor += byte_order_mark.size();
}

bool Lines::next() {
  count = 0;
  const char* at = cursor;
  while (count == 0 && at != end) {
    line = at;
    while (true) {
      while (at != end && is_blank(*at)) ++at;
      if (at != end && *at == comment) at = std::find_if(at, end, ends_line);
      if (at == end || ends_line(*at)) break;
      const char* first = at;
      while (at != end && (*at > ' ' || !(ends_line(*at) || is_blank(*at)))) ++at;
      if (count < words.size()) words[count] = {first, at};
      ++count;
    }
    if (at != end) ++at;
  }
  cursor = at;
  return count > 0;
}

int64_t Lines::natural(size_t n, std::string_view what) const {
  std::string_view digits = word(n);
  int64_t value = 0;
  auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc{} && stop == digits.data() + digits.size() && value >= 0) return value;
  Number number{parse_real(digits, true).value_or(-1)}; // numpy.savetxt writes indices as 1.0e+00
  if (!number.is_integer() || number.re < 0 || number.re > INT64_MAX) fail(concat(quoted(digits), " is not ", what));
  return static_cast<int64_t>(number.re);
}

long double Lines::real(size_t n, bool for_integer) const {
  std::optional<long double> value = parse_real(word(n), for_integer);
  if (!value) fail(concat(quoted(word(n)), " is not a number"));
  return *value;
}

void Lines::fail(const std::string& message) const { throw LineError(std::count(start, line, '\n') + 1, message); }

std::vector<Lines> Lines::split(size_t parts) const {
  std::vector<Lines> result(parts, *this);
  for (size_t n = 1; n < parts; ++n)
    result[n - 1].end = result[n].cursor = std::find(cursor + bytes_left() / parts * n, end, '\n');
  return result;
}

Number mirrored(Number value, Symmetry symmetry) {
  if (symmetry == Symmetry::Skew) return {-value.re, -value.im};
  return {value.re, symmetry == Symmetry::Hermitian ? -value.im : value.im};
}

Entries read_entries(const Lines& lines, const EntryLayout& layout, ir::Scalar scalar) {
  size_t threads = std::min<size_t>(lines.bytes_left() / bytes_for_a_thread, std::thread::hardware_concurrency());
  std::vector<Lines> parts = lines.split(std::max<size_t>(threads, 1));
  std::vector<std::future<Part>> others;
  for (const Lines& part : std::span(parts).subspan(1))
    others.push_back(std::async(std::launch::async, read_part, part, std::cref(layout), scalar, part.bytes_left()));
  Part all = read_part(parts[0], layout, scalar, lines.bytes_left());
  for (std::future<Part>& other : others) {
    Part part = other.get();
    all.entries.append(part.entries);
    all.lines += part.lines;
  }
  if (layout.declared_count && all.lines != *layout.declared_count)
    lines.fail(concat("the header promises ", *layout.declared_count, " entries, and the file holds ", all.lines));
  return std::move(all.entries);
}

std::string entry_lines(const Tensor& tensor, size_t indices, bool with_values) {
  std::string text;
  for_each_entry(tensor, [&](std::span<const int64_t> point, int64_t position) {
    for (size_t d = 0; d < indices; ++d) {
      text += std::to_string(d < point.size() ? point[d] + 1 : 1);
      text += ' ';
    }
    if (with_values) append_number(text, tensor.scalar, tensor.value(position));
    else text.pop_back();
    text += '\n';
  });
  return text;
}

} // namespace sparsec::data
