// Collects diagnostics, and draws them with their source lines.
#include "ir/diagnostics.h"

#include <algorithm>
#include <optional>

#include "ir/text.h"

namespace sparsec::ir {
namespace {

constexpr int tab_width = 4;
constexpr int widest_excerpt = 120; // characters of a line that are shown
constexpr std::string_view ellipsis = "...";

/// One character of a source line, as a terminal shows it.
struct Glyph {
  std::string text;
  int cells = 1;
};

/// The cells of a terminal that a character takes: none if it combines, two if it is East Asian or an emoji.
int cells_of(char32_t code) {
  struct Range {
    char32_t first, last;
    int cells;
  };
  constexpr Range ranges[] = {{0x0300, 0x036F, 0},   {0x1100, 0x115F, 2},  {0x1AB0, 0x1AFF, 0}, {0x1DC0, 0x1DFF, 0},
                              {0x200B, 0x200F, 0},   {0x20D0, 0x20FF, 0},  {0x2E80, 0xA4CF, 2}, {0xAC00, 0xD7A3, 2},
                              {0xF900, 0xFAFF, 2},   {0xFE00, 0xFE0F, 0},  {0xFE30, 0xFE6F, 2}, {0xFF00, 0xFF60, 2},
                              {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFF, 2}};
  for (const Range& range : ranges)
    if (code >= range.first && code <= range.last) return range.cells;
  return 1;
}

/// `bytes` is a byte with the continuation bytes that follow it. What would garble a terminal becomes U+FFFD.
Glyph glyph_of(std::string_view bytes) {
  auto lead = static_cast<unsigned char>(bytes[0]);
  if (bytes == "\t") return {std::string(tab_width, ' '), tab_width};
  size_t expected = lead < 0x80 ? 1 : lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
  char32_t code = expected == 1 ? lead : lead & (0x7F >> expected);
  for (char byte : bytes.substr(1)) code = code << 6 | (byte & 0x3F);
  bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  if (bytes.size() != expected || is_control) return {"\uFFFD"};
  return {std::string(bytes), cells_of(code)};
}

/// The line without its end, if the file's text is known and has that line.
std::optional<std::string_view> line_at(const Location& location) {
  if (!location.file || location.line < 1 || location.file->text.empty()) return std::nullopt;
  std::string_view text = location.file->text;
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  for (int line = 1; line < location.line; ++line) {
    size_t end = text.find('\n');
    if (end == std::string_view::npos) return std::nullopt;
    text.remove_prefix(end + 1);
  }
  text = text.substr(0, text.find('\n'));
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

/// The part of a source line that lies around a location, and marks under it.
class Excerpt {
public:
  Excerpt(std::string_view line, const Location& focus) : focus(focus) {
    std::vector<std::string_view> characters;
    while (!line.empty()) {
      size_t size = 1;
      while (size < line.size() && continues_character(line[size])) ++size;
      characters.push_back(line.substr(0, size));
      line.remove_prefix(size);
    }
    int count = static_cast<int>(characters.size());
    first = std::clamp(focus.column - 1 - widest_excerpt / 2, 0, std::max(0, count - widest_excerpt));
    int end = std::min(count, first + widest_excerpt);
    for (int n = first; n < end; ++n) glyphs.push_back(glyph_of(characters[n]));
    clips_end = end < count;
  }

  std::string source() const {
    return concat("  ", focus.line, " | ", first > 0 ? ellipsis : "",
                  join(glyphs, "", [](const Glyph& glyph) { return glyph.text; }), clips_end ? ellipsis : "", "\n");
  }

  bool shows(const Location& location) const {
    return location.file == focus.file && location.line == focus.line && location.column > first &&
           location.column <= first + static_cast<int>(glyphs.size());
  }

  /// A line with `head`, and then `tail` under the rest of the location, and then the label.
  std::string mark(const Location& location, char head, char tail, const std::string& label) const {
    int64_t start = location.column - 1 - first;
    int before = cells_before(start), width = std::max(1, cells_before(start + location.length) - before);
    size_t indent = before + (first > 0 ? ellipsis.size() : 0);
    return concat("  ", std::string(concat(focus.line).size(), ' '), " | ", std::string(indent, ' '), head,
                  std::string(width - 1, tail), label.empty() ? "" : " ", label, "\n");
  }

private:
  int cells_before(int64_t glyph) const {
    int cells = 0;
    for (int n = 0; n < glyph && n < std::ssize(glyphs); ++n) cells += glyphs[n].cells;
    return cells;
  }

  Location focus;
  int first = 0; // characters that are clipped at the start
  bool clips_end = false;
  std::vector<Glyph> glyphs;
};

std::string heading(const Location& location, std::string_view kind, const std::string& message) {
  std::string place = location.file ? location.file->path : "sparsec";
  if (location.file && location.line > 0) place += concat(":", location.line, ":", location.column);
  return concat(place, ": ", kind, ": ", message, "\n");
}

std::string render_apart(const Diagnostic::Note& note) {
  std::string text = heading(note.location, "note", note.message);
  if (auto line = line_at(note.location)) {
    Excerpt excerpt(*line, note.location);
    text += excerpt.source() + excerpt.mark(note.location, '-', '-', "");
  }
  return text;
}

} // namespace

Diagnostic& Diagnostic::note(Location where, std::string text) {
  notes.push_back({where, std::move(text)});
  return *this;
}

Diagnostic& Diagnostic::fix(std::string text) {
  suggestion = std::move(text);
  return *this;
}

Diagnostic& Diagnostics::error(Location location, std::string message) {
  return diagnostics.emplace_back(Diagnostic{Severity::Error, location, std::move(message)});
}

Diagnostic& Diagnostics::warning(Location location, std::string message) {
  return diagnostics.emplace_back(Diagnostic{Severity::Warning, location, std::move(message)});
}

void Diagnostics::remark(std::string pass, Location location, std::string message) {
  noted.push_back({std::move(pass), location, std::move(message)});
}

bool Diagnostics::has_errors() const {
  return std::ranges::find(diagnostics, Severity::Error, &Diagnostic::severity) != diagnostics.end();
}

std::string render(const Diagnostic& diagnostic) {
  const Location& location = diagnostic.location;
  std::string text =
      heading(location, diagnostic.severity == Severity::Error ? "error" : "warning", diagnostic.message);
  std::string fix = diagnostic.suggestion.empty() ? "" : "fix: " + diagnostic.suggestion;

  std::optional<Excerpt> excerpt;
  if (auto line = line_at(location)) excerpt.emplace(*line, location);
  if (excerpt) text += excerpt->source() + excerpt->mark(location, '^', '~', fix);
  else if (!fix.empty()) text += concat("  ", fix, "\n");

  std::string elsewhere;
  for (const Diagnostic::Note& note : diagnostic.notes) {
    if (excerpt && excerpt->shows(note.location))
      text += excerpt->mark(note.location, '-', '-', "note: " + note.message);
    else elsewhere += render_apart(note);
  }
  return text + elsewhere;
}

std::string render(const Remark& remark) {
  return heading(remark.location, "remark", concat(remark.message, " [", remark.pass, "]"));
}

} // namespace sparsec::ir
