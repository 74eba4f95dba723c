// The named formats, and the rules that a list of levels obeys.
#include "ir/format.h"

#include <algorithm>

#include "ir/text.h"

namespace sparsec::ir {
namespace {

constexpr std::string_view level_kinds[] = {"dense", "compressed", "nonunique", "singleton", "two_of_four"};

Format in_order(int rank, LevelKind first, LevelKind rest, bool reversed = false) {
  Format format{rank};
  for (int n = 0; n < rank; ++n) format.levels.push_back({reversed ? rank - 1 - n : n, n == 0 ? first : rest});
  return format;
}

std::string dimension_problem(const Format& format, int dimension) {
  std::vector<Level> uses;
  for (const Level& level : format.levels)
    if (level.dimension == dimension) uses.push_back(level);
  const std::string name = concat("dimension ", dimension + 1);
  if (uses.empty()) return name + " has no level";
  if (uses.size() == 1 && uses[0].split == Split::Whole) return {};
  if (uses.size() != 2 || uses[0].split == uses[1].split || uses[0].split == Split::Whole ||
      uses[1].split == Split::Whole || uses[0].block != uses[1].block)
    return name + " needs either one level, or one '/ block' and one '% block' level with the same block";
  return uses[0].block < 1 || uses[0].block > INT32_MAX ? name + " needs a block from 1 to 2147483647" : "";
}

} // namespace

int Format::sparse_depth() const {
  int depth = int(levels.size());
  while (depth > 0 && levels[depth - 1].kind == LevelKind::Dense) --depth;
  return depth;
}

bool Format::pads() const {
  if (is_dense()) return false;
  return levels.back().kind == LevelKind::Dense ||
         std::ranges::any_of(levels, [](const Level& level) { return level.kind == LevelKind::TwoOfFour; });
}

Format dense_format(int rank) { return in_order(rank, LevelKind::Dense, LevelKind::Dense); }

std::optional<Format> named_format(std::string_view name, int rank, std::span<const int64_t> arguments) {
  using enum LevelKind;
  if (name == "bsr" && arguments.size() == 2)
    return Format{2,
                  {{0, Dense, Split::Quotient, arguments[0]},
                   {1, Compressed, Split::Quotient, arguments[1]},
                   {0, Dense, Split::Remainder, arguments[0]},
                   {1, Dense, Split::Remainder, arguments[1]}}};
  if (!arguments.empty()) return std::nullopt;
  if (name == "dense" || name == "colmajor") return in_order(rank, Dense, Dense, name == "colmajor");
  if (name == "csr" || name == "csc") return in_order(2, Dense, Compressed, name == "csc");
  if (name == "dcsr" || name == "dcsc") return in_order(2, Compressed, Compressed, name == "dcsc");
  if (name == "sparse" || name == "csf") return in_order(rank, Compressed, Compressed);
  if (name == "coo") return in_order(rank, Nonunique, Singleton);
  if (name == "two_four")
    return Format{2, {{0, Dense}, {1, Dense, Split::Quotient, 4}, {1, TwoOfFour, Split::Remainder, 4}}};
  return std::nullopt;
}

std::string format_problem(const Format& format) {
  using enum LevelKind;
  if (format.rank < 0 || format.rank > max_rank) return concat("a tensor has at most ", max_rank, " dimensions");
  if (format.index != Scalar::I32 && format.index != Scalar::I64) return "the index type is i32 or i64";
  for (const Level& level : format.levels)
    if (level.dimension < 0 || level.dimension >= format.rank) return "a level names no dimension of the tensor";
  for (int dimension = 0; dimension < format.rank; ++dimension)
    if (std::string problem = dimension_problem(format, dimension); !problem.empty()) return problem;
  const size_t count = format.levels.size();
  for (size_t n = 0; n < count; ++n) {
    const Level& level = format.levels[n];
    const LevelKind above = n > 0 ? format.levels[n - 1].kind : Dense;
    if (level.kind == Singleton && above != Nonunique && above != Singleton)
      return "a singleton level must follow a nonunique or singleton one";
    if (level.kind == Nonunique && n + 1 < count && format.levels[n + 1].kind != Singleton)
      return "a nonunique level must be followed by a singleton one";
    if (level.kind == TwoOfFour && (level.split != Split::Remainder || level.block != 4 || n + 1 < count))
      return "two_of_four is for a last level of the form 'j % 4'";
  }
  return {};
}

std::string_view spelling(LevelKind kind) { return level_kinds[size_t(kind)]; }

std::optional<LevelKind> find_level_kind(std::string_view spelling) {
  const auto* found = std::ranges::find(level_kinds, spelling);
  return found == std::end(level_kinds) ? std::nullopt : std::optional(LevelKind(found - level_kinds));
}

std::string spelling(const Format& format) {
  const std::string_view index = format.index == Scalar::I64 ? " index i64" : "";
  auto is = [&](std::string_view name, std::span<const int64_t> arguments = {}) {
    return named_format(name, format.rank, arguments)->levels == format.levels;
  };
  for (const std::string_view name : {"dense", "colmajor", "csr", "csc", "dcsr", "dcsc", "sparse", "coo", "two_four"})
    if (is(name)) return concat(name, index);
  if (format.levels.size() == 4)
    if (const int64_t blocks[] = {format.levels[0].block, format.levels[1].block}; is("bsr", blocks))
      return concat("bsr(", blocks[0], ", ", blocks[1], ")", index);
  std::string names;
  for (int dimension = 0; dimension < format.rank; ++dimension) names += concat(dimension ? ", d" : "d", dimension);
  const std::string levels = join(format.levels, ", ", [](const Level& level) {
    const std::string part = concat(level.split == Split::Quotient ? " / " : " % ", level.block);
    return concat("d", level.dimension, level.split == Split::Whole ? "" : part, ": ", spelling(level.kind));
  });
  return concat("(", names, ") -> (", levels, ")", index);
}

} // namespace sparsec::ir
