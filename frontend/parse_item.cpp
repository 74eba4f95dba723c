// Parses the items of a file.
#include <algorithm>

#include "frontend/parser.h"
#include "frontend/suggest.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

using syntax::Item;
using Kind = Item::Kind;

constexpr std::pair<std::string_view, Kind> item_words[] = {
    {"import", Kind::Import},     {"const", Kind::Const}, {"type", Kind::Type},     {"format", Kind::Format},
    {"semiring", Kind::Semiring}, {"fn", Kind::Function}, {"extern", Kind::Extern}, {"kernel", Kind::Kernel}};

std::optional<Kind> item_kind(std::string_view word) {
  for (auto [spelling, kind] : item_words)
    if (spelling == word) return kind;
  return std::nullopt;
}

void parse_definition(TokenStream& in, Item& item) {
  if (item.kind == Kind::Const) item.value = parse_expression(in);
  else if (item.kind == Kind::Type) item.scalar = in.name("a scalar type");
  else item.format = parse_format(in);
}

std::vector<syntax::Parameter> parse_parameters(TokenStream& in) {
  std::vector<syntax::Parameter> parameters;
  in.list("(", ")", [&] {
    syntax::Parameter& parameter = parameters.emplace_back();
    parameter.inout = in.sees(Token::Kind::Name, 1) && in.accept("inout");
    parameter.name = in.new_name("a parameter");
    if (in.accept(":")) parameter.type = parse_type(in);
  });
  return parameters;
}

void require_types(TokenStream& in, const std::vector<syntax::Parameter>& parameters) {
  for (const auto& [name, type, inout] : parameters)
    if (!type) in.fail(name.location, concat("'", name.text, "' needs a type"), concat("write '", name.text, ": f32'"));
}

syntax::Formula parse_formula(TokenStream& in, syntax::Name name, const std::vector<syntax::Parameter>& parameters) {
  syntax::Formula formula{std::move(name)};
  for (const syntax::Parameter& parameter : parameters) {
    if (parameter.type || parameter.inout)
      in.fail(parameter.name.location, "a 'fn' written with '=' takes any scalars",
              concat("write '", parameter.name.text, "' alone"));
    formula.parameters.push_back(parameter.name);
  }
  in.expect("=");
  formula.body = parse_expression(in);
  in.expect_semicolon();
  return formula;
}

void parse_semiring(TokenStream& in, Item& item) {
  in.expect("{");
  while (!in.accept("}")) {
    syntax::Name part = in.name("'add', 'mul' or 'zero'");
    auto parameters = in.sees("(") ? parse_parameters(in) : std::vector<syntax::Parameter>();
    item.formulas.push_back(parse_formula(in, std::move(part), parameters));
  }
}

void parse_function(TokenStream& in, Item& item) {
  item.parameters = parse_parameters(in);
  if (item.kind == Kind::Function && in.sees("=")) {
    item.kind = Kind::Formula;
    item.formulas.push_back(parse_formula(in, item.name, item.parameters));
    return;
  }
  require_types(in, item.parameters);
  if (in.accept("->")) item.scalar = in.name("a scalar type");
  if (item.kind == Kind::Function) {
    item.body = parse_block(in);
    return;
  }
  item.spmd_amenable = in.accept("assume");
  if (item.spmd_amenable)
    for (std::string_view text : {"(", "spmd_amenable", ")"}) in.expect(text);
  in.expect_semicolon();
}

void parse_kernel(TokenStream& in, Item& item) {
  item.parameters = parse_parameters(in);
  require_types(in, item.parameters);
  if (in.accept("->")) {
    if (!in.sees("(")) in.fail_expecting("'('", "results have names, as in '-> (y: f32[N])'");
    item.results = parse_parameters(in);
    require_types(in, item.results);
  }
  item.body = parse_block(in);
}

void parse_item(TokenStream& in, Item& item) {
  std::optional<Kind> kind = item_kind(in.peek().text);
  if (!kind) {
    std::vector<std::string> words;
    for (auto [spelling, ignored] : item_words) words.emplace_back(spelling);
    in.fail_expecting("'kernel' or a declaration", suggest(in.peek().text, words));
  }
  in.take();
  item.kind = *kind;
  if (item.kind == Kind::Import) {
    if (!in.sees(Token::Kind::String)) in.fail_expecting("a path in double quotes");
    item.name = in.take();
    item.name.text = item.name.text.substr(1, item.name.text.size() - 2);
    return in.expect_semicolon();
  }
  if (item.kind == Kind::Extern) in.expect("fn");
  item.name = in.new_name("a name");
  if (item.kind == Kind::Semiring) return parse_semiring(in, item);
  if (item.kind == Kind::Kernel) return parse_kernel(in, item);
  if (item.kind == Kind::Function || item.kind == Kind::Extern) return parse_function(in, item);
  in.expect("=");
  parse_definition(in, item);
  in.expect_semicolon();
}

void skip_to_item(TokenStream& in) {
  auto starts_item = [&] {
    return item_kind(in.peek().text) && (in.sees(Token::Kind::Name, 1) || in.sees(Token::Kind::String, 1));
  };
  while (!in.sees(Token::Kind::End) && !starts_item()) in.take();
}

} // namespace

std::vector<Item> parse_file(const ir::SourceFile& file, ir::Diagnostics& diagnostics) {
  TokenStream in(file, diagnostics);
  std::vector<Item> items;
  while (!in.sees(Token::Kind::End)) {
    Item item;
    try {
      parse_item(in, item);
    } catch (const SyntaxError&) {
      item.valid = false;
      skip_to_item(in);
    }
    if (item.valid || !item.name.empty()) items.push_back(std::move(item));
  }
  return items;
}

void parse_override(const ir::SourceFile& file, Item& item, ir::Diagnostics& diagnostics) {
  TokenStream in(file, diagnostics);
  try {
    parse_definition(in, item);
    if (!in.sees(Token::Kind::End)) in.fail_expecting("the end of the value");
  } catch (const SyntaxError&) {
    item.valid = false;
  }
}

} // namespace sparsec::frontend
