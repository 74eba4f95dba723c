// Checks scalar types, formats and the types of tensors.
#include "frontend/check_type.h"

#include <algorithm>

#include "frontend/suggest.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using ir::Scalar;

std::vector<std::string> format_names() {
  return {"dense", "colmajor", "csr", "csc", "dcsr", "dcsc", "sparse", "csf", "coo", "bsr", "two_four"};
}

std::optional<int64_t> check_block(const ExpressionChecker& checker, const syntax::Expr& expr) {
  std::optional<int64_t> block = checker.constant_integer(expr, "a block size");
  if (!block || (*block > 0 && *block <= INT32_MAX)) return block;
  checker.env.error(expr.location, concat("a block size must be from 1 to ", INT32_MAX, ", not ", *block));
  return std::nullopt;
}

std::optional<ir::Level> check_level(const ExpressionChecker& checker, const syntax::Level& source,
                                     const std::vector<std::string>& dimensions) {
  Environment& env = checker.env;
  auto dimension = std::ranges::find(dimensions, source.dimension.text);
  if (dimension == dimensions.end()) {
    env.error(source.dimension.location, concat("'", source.dimension.text, "' is not a dimension of this format"))
        .fix(concat("write one of ", join(dimensions, ", ")));
    return std::nullopt;
  }
  std::optional<ir::LevelKind> kind = ir::find_level_kind(source.kind.text);
  if (!kind) {
    env.error(source.kind.location, concat("unknown kind of level '", source.kind.text, "'"))
        .fix(suggest(source.kind.text, {"dense", "compressed", "nonunique", "singleton", "two_of_four"}));
    return std::nullopt;
  }
  ir::Level level{static_cast<int>(dimension - dimensions.begin()), *kind};
  if (!source.block) return level;
  std::optional<int64_t> block = check_block(checker, *source.block);
  if (!block) return std::nullopt;
  level.split = source.split.text == "/" ? ir::Split::Quotient : ir::Split::Remainder;
  level.block = *block;
  return level;
}

std::optional<FormatChoice> check_levels(const ExpressionChecker& checker, const syntax::Format& source) {
  std::vector<std::string> dimensions;
  for (const auto& [name, location] : source.dimensions) {
    if (std::ranges::count(dimensions, name)) {
      checker.env.error(location, concat("this format names '", name, "' twice"));
      return std::nullopt;
    }
    dimensions.push_back(name);
  }
  ir::Format format{static_cast<int>(dimensions.size())};
  for (const syntax::Level& written : source.levels) {
    std::optional<ir::Level> level = check_level(checker, written, dimensions);
    if (!level) return std::nullopt;
    format.levels.push_back(*level);
  }
  std::string problem = ir::format_problem(format);
  if (problem.empty()) return FormatChoice{.levels = std::move(format)};
  checker.env.error(source.location, std::move(problem));
  return std::nullopt;
}

std::optional<FormatChoice> check_named(const ExpressionChecker& checker, const syntax::Format& source) {
  Environment& env = checker.env;
  const auto& [name, location] = source.name;
  const auto* declared = env.formats.find(name);
  if (!declared && !std::ranges::count(format_names(), name)) {
    env.error(location, concat("unknown format '", name, "'")).fix(suggest(name, env.formats.names(format_names())));
    return std::nullopt;
  }
  bool is_blocked = !declared && name == "bsr";
  if (source.arguments.size() != (is_blocked ? 2 : 0)) {
    env.error(source.location, concat("'", name, "' takes ", is_blocked ? "the two sizes of a block" : "no arguments"))
        .fix(concat("write '", name, is_blocked ? "(4, 4)'" : "'"));
    return std::nullopt;
  }
  if (declared) return declared->value;
  FormatChoice choice{name};
  for (const syntax::Expr& argument : source.arguments) {
    std::optional<int64_t> block = check_block(checker, argument);
    if (!block) return std::nullopt;
    choice.arguments.push_back(*block);
  }
  return choice;
}

/// Why the tensor cannot be as it is declared; empty if it can.
std::string declaration_problem(const Symbol& tensor) {
  const ir::Format& format = tensor.format;
  if (static_cast<size_t>(format.rank) != tensor.sizes.size())
    return concat("this format has ", format.rank, format.rank == 1 ? " dimension" : " dimensions", ", but '",
                  tensor.name, "' has ", tensor.sizes.size());
  if (tensor.scalar == Scalar::Pattern && format.is_dense()) return "a 'pattern' needs a sparse format, such as csr";
  if (tensor.scalar == Scalar::Pattern && format.pads())
    return concat("a 'pattern' takes no format that pads, as ", spelling(format), " does");
  for (const ir::Level& level : format.levels)
    if (std::optional<int64_t> size = tensor.sizes[level.dimension].known; size && *size % level.block != 0)
      return concat("the size ", *size, " is not a multiple of its block, ", level.block);
  return {};
}

bool check_sizes(const ExpressionChecker& checker, const syntax::Type& type, Symbol& tensor) {
  bool valid = true;
  for (const syntax::Expr& expr : type.sizes) {
    const Size& size = tensor.sizes.emplace_back(checker.size(expr));
    if (size.known.value_or(0) < 0) checker.env.error(expr.location, concat("this size is negative: ", *size.known));
    valid &= size.value->is_valid() && size.known.value_or(0) >= 0;
  }
  if (type.sizes.size() <= ir::max_rank) return valid;
  checker.env.error(tensor.location, concat("a tensor has at most ", ir::max_rank, " dimensions"));
  return false;
}

} // namespace

std::optional<Scalar> check_scalar(const ExpressionChecker& checker, const syntax::Name& name) {
  Environment& env = checker.env;
  if (const auto* alias = env.types.find(name.text, checker.visible)) return alias->value;
  if (std::optional<Scalar> scalar = ir::find_scalar(name.text)) return scalar;
  std::vector<std::string> names = env.types.names();
  for (int n = 0; n <= static_cast<int>(Scalar::Pattern); ++n) names.emplace_back(spelling(Scalar(n)));
  std::string fix = suggest(name.text, names);
  for (auto [foreign, ours] : {std::pair{"float", "f32"}, {"double", "f64"}, {"int", "i32"}, {"half", "f16"}})
    if (name.text == foreign) fix = concat("write '", ours, "'");
  env.error(name.location, concat("unknown type '", name.text, "'")).fix(fix);
  return std::nullopt;
}

std::optional<FormatChoice> check_format(const ExpressionChecker& checker, const syntax::Format& format) {
  std::optional<FormatChoice> choice =
      format.name.empty() ? check_levels(checker, format) : check_named(checker, format);
  if (!choice || format.index.empty()) return choice;
  std::optional<Scalar> index = check_scalar(checker, format.index);
  if (index == Scalar::I32 || index == Scalar::I64) {
    choice->levels.index = *index;
    return choice;
  }
  if (index) checker.env.error(format.index.location, "positions and coordinates are 'i32' or 'i64'");
  return std::nullopt;
}

Symbol* check_declaration(const ExpressionChecker& checker, const syntax::Name& name, const syntax::Type& type,
                          Symbol::Role role) {
  Symbol tensor{role, name.text, name.location};
  std::optional<Scalar> scalar = check_scalar(checker, type.scalar);
  bool sized = check_sizes(checker, type, tensor);
  std::optional<FormatChoice> choice = type.format ? check_format(checker, *type.format) : FormatChoice{"dense"};
  if (!scalar || !sized || !choice) return nullptr;
  int rank = static_cast<int>(tensor.sizes.size());
  tensor.scalar = *scalar;
  tensor.format = choice->name.empty() ? choice->levels : *ir::named_format(choice->name, rank, choice->arguments);
  if (tensor.is_sparse()) tensor.format.index = choice->levels.index;
  tensor.on_device = rank > 0 || role != Symbol::Role::Input;
  std::string problem = declaration_problem(tensor);
  if (problem.empty()) return checker.env.make(std::move(tensor));
  checker.env.error(type.format ? type.format->location : type.scalar.location, std::move(problem));
  return nullptr;
}

std::string declaration(const Symbol& symbol) {
  std::string text(spelling(symbol.scalar));
  if (symbol.sizes.empty()) return text;
  text += concat("[", join(symbol.sizes, ", ", [](const Size& size) { return size.spelling; }), "]");
  return symbol.format == ir::dense_format(symbol.format.rank) ? text : concat(text, " ", spelling(symbol.format));
}

} // namespace sparsec::frontend
