// Reads the text form by recursive descent. It knows no op in particular: the verifier judges what it builds.
#include "ir/parser.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <unordered_map>

#include "ir/parser_scanner.h"
#include "ir/target.h"
#include "ir/text.h"

namespace sparsec::ir {
namespace {

constexpr int deepest_nesting = 1000; // every pass recurses into regions
constexpr int most_lanes = 1024;

/// `%name: type`, as a result or an argument.
struct Definition {
  Location location;
  std::string_view name;
  Type type;

  /// A number only tells values apart.
  std::string hint() const { return std::string(name.find_first_not_of("0123456789") == name.npos ? "" : name); }
};

class Parser {
public:
  explicit Parser(std::shared_ptr<const SourceFile> source) : in(*source) { module.files.push_back(std::move(source)); }

  Module parse() && {
    preamble();
    while (!in.at_end()) op(*module.body);
    return std::move(module);
  }

private:
  void preamble() {
    in.skip_lines();
    if (!in.accept_word("skir")) in.expected(concat("'skir ", text_version, "', the first line of IR text"));
    Location start = in.here();
    if (auto version = in.number<int64_t>("a version"); version != text_version)
      in.fail(start, concat("this IR has version ", version, ", and this compiler reads version ", text_version));
    in.end_line();
    if (in.accept_word("target")) {
      start = in.here();
      module.target = in.word("a target");
      if (!find_target(module.target)) in.fail(start, concat("there is no target '", module.target, "'"));
      in.end_line();
    }
    while (in.accept_word("file")) {
      module.files.push_back(std::make_shared<SourceFile>(SourceFile{in.string()}));
      in.end_line();
    }
  }

  void op(Region& parent) {
    std::vector<Definition> results;
    if (in.peek() == '%') in.list("=", [&] { results.push_back(definition()); });

    Location start = in.here();
    std::string_view name = in.word("an op");
    std::optional<Opcode> code = find_opcode(name);
    if (!code) in.fail(start, concat("there is no op '", name, "'"));
    Op& op = parent.append(std::make_unique<Op>(Op{*code, in.since(start)}));

    if (in.peek() == '%' || is_word_character(in.peek())) op.operands.push_back(operand());
    while (!op.operands.empty() && in.accept(",")) {
      in.skip_lines();
      op.operands.push_back(operand());
    }
    if (in.accept("{")) in.list("}", [&] { attribute(op.attributes); });
    if (in.accept("@")) op.location = location();
    while (in.peek() == '^') region(op.add_region());

    for (const Definition& result : results) define(result, op.add_result(result.type));
    if (in.peek() != '}' || depth == 0) in.end_line();
  }

  void region(Region& region) {
    Location start = in.here();
    in.expect("^");
    if (++depth > deepest_nesting) in.fail(start, concat("regions nest more than ", deepest_nesting, " deep"));
    size_t outer_names = names.size();
    if (in.accept("("))
      in.list(")", [&] {
        Definition argument = definition();
        define(argument, region.add_argument(argument.type));
      });
    in.expect("{");
    for (in.skip_lines(); !in.accept("}");) {
      if (in.at_end()) in.fail(start, "this region has no closing '}'");
      op(region);
    }
    for (; names.size() > outer_names; names.pop_back()) visible.erase(names.back());
    --depth;
  }

  Definition definition() {
    Location start = in.here();
    in.expect("%");
    std::string_view name = in.word("the name of a value");
    Location location = in.since(start);
    in.expect(":");
    return {location, name, type()};
  }

  void define(const Definition& definition, Value* value) {
    if (!visible.emplace(definition.name, value).second)
      throw SyntaxError{definition.location, concat("'%", definition.name, "' is already defined")};
    names.push_back(definition.name);
    value->name = definition.hint();
  }

  Value* operand() {
    Location start = in.here();
    if (!in.accept("%")) return constant();
    std::string_view name = in.word("the name of a value");
    auto found = visible.find(name);
    if (found == visible.end()) in.fail(start, concat("'%", name, "' is not defined here"));
    return found->second;
  }

  Value* constant() {
    if (auto truth = boolean()) return module.constant(Scalar::Bool, {*truth});
    Location start = in.here();
    if (char first = in.peek(); first < 'a' || first > 'z') in.expected("a value, such as '%x' or 'i64 1'");
    Type of = type();
    if (of.is_tensor() || of.scalar == Scalar::Pattern)
      in.fail(start, concat("a ", spelling(of), " is never constant"));
    return module.constant(of, literal(of));
  }

  Constant literal(const Type& of) {
    if (of.is_pointer()) {
      if (!in.accept_word("null")) in.expected("'null'");
      return {};
    }
    if (is_integer(of.scalar)) return {integer(of.scalar)};
    if (is_float(of.scalar)) return {0, real(of.scalar)};
    if (is_complex(of.scalar)) {
      in.expect("(");
      double re = real(real_part(of.scalar));
      in.expect(",");
      double im = real(real_part(of.scalar));
      in.expect(")");
      return {0, {re, im}};
    }
    std::optional<bool> truth = boolean();
    if (!truth) in.expected("'true' or 'false'");
    return {*truth};
  }

  std::optional<bool> boolean() {
    if (in.accept_word("true")) return true;
    if (in.accept_word("false")) return false;
    return std::nullopt;
  }

  int64_t integer(Scalar scalar) {
    std::string what = concat("a constant of type ", spelling(scalar));
    if (scalar == Scalar::U64) return static_cast<int64_t>(in.number<uint64_t>(what));
    auto high = static_cast<int64_t>(UINT64_MAX >> (64 - 8 * byte_size(scalar) + is_signed(scalar)));
    return in.integer(what, is_signed(scalar) ? -high - 1 : 0, high);
  }

  double real(Scalar scalar) {
    Location start = in.here();
    std::string what = concat("a constant of type ", spelling(scalar));
    double value = scalar == Scalar::F64 ? in.number<double>(what) : in.number<float>(what);
    if (!std::isnan(value) || !in.accept(":")) return value;
    auto exact = std::bit_cast<double>(in.number<uint64_t>("the bits of a NaN"));
    if (!std::isnan(exact)) in.fail(start, "these are not the bits of a NaN");
    return exact;
  }

  void attribute(Attributes& attributes) {
    Location start = in.here();
    std::string_view key = in.word("an attribute");
    if (attributes.has(key)) in.fail(start, concat("the attribute '", key, "' is given twice"));
    attributes.set(key, in.accept("=") ? attribute_value() : Attribute(1));
  }

  Attribute attribute_value() {
    if (in.peek() == '"') return in.string();
    if (!in.accept("[")) return in.number<int64_t>("an integer, a string or a list of strings");
    std::vector<std::string> strings;
    in.list("]", [&] { strings.push_back(in.string()); });
    return strings;
  }

  Location location() {
    Location start = in.here(), place;
    place.line = static_cast<int>(in.integer("a line", 1, INT_MAX));
    in.expect(":");
    place.column = static_cast<int>(in.integer("a column", 0, INT_MAX));
    size_t file = in.accept("#") ? in.integer("the number of a file", 1, INT_MAX) : 1;
    if (file >= module.files.size()) in.fail(start, concat("there is no 'file' line for file ", file));
    place.file = module.files[file].get();
    return place;
  }

  Type type() {
    if (in.accept_word("ptr")) return pointer_type();
    if (in.accept_word("tensor")) return tensor_type();
    Location start = in.here();
    std::string_view word = in.word("a type");
    size_t times = word.find('x');
    std::optional<Scalar> element = find_scalar(word.substr(0, times));
    if (!element) in.fail(start, concat("there is no type '", word, "'"));
    if (times == word.npos) return *element;
    int lanes = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data() + times + 1, end, lanes).ptr != end || lanes < 2 || lanes > most_lanes)
      in.fail(start, concat("a vector has from 2 to ", most_lanes, " lanes"));
    return Type::vector(*element, lanes);
  }

  Scalar element_type() {
    in.expect("<");
    return keyword("scalar type", find_scalar);
  }

  Type pointer_type() {
    Scalar element = element_type();
    Space space = Space::Global;
    if (in.accept(",")) {
      if (in.accept_word("shared")) space = Space::Shared;
      else if (in.accept_word("private")) space = Space::Private;
      else in.expected("'shared' or 'private'");
    }
    in.expect(">");
    return Type::pointer(element, space);
  }

  Type tensor_type() {
    Scalar element = element_type();
    in.expect(",");
    auto rank = static_cast<int>(in.integer("a rank", 0, max_rank));
    Format storage = in.accept(",") ? format(rank) : dense_format(rank);
    in.expect(">");
    return Type::tensor(element, std::move(storage));
  }

  Format format(int rank) {
    Location start = in.here();
    Format format = in.accept("(") ? format_of_levels() : format_by_name(rank);
    if (in.accept_word("index")) {
      if (in.accept_word("i64")) format.index = Scalar::I64;
      else if (!in.accept_word("i32")) in.expected("'i32' or 'i64'");
    }
    if (format.rank != rank) in.fail(start, concat("this format has rank ", format.rank, ", not ", rank));
    if (std::string problem = format_problem(format); !problem.empty()) in.fail(start, problem);
    return format;
  }

  Format format_by_name(int rank) {
    Location start = in.here();
    std::string_view name = in.word("a format");
    std::vector<int64_t> arguments;
    if (in.accept("(")) in.list(")", [&] { arguments.push_back(block_size()); });
    std::optional<Format> format = named_format(name, rank, arguments);
    if (!format) in.fail(start, concat("there is no format '", name, "' with ", arguments.size(), " arguments"));
    return *format;
  }

  Format format_of_levels() {
    std::vector<std::string_view> dimensions;
    in.list(")", [&] { dimensions.push_back(in.word("the name of a dimension")); });
    in.expect("->");
    in.expect("(");
    Format format{static_cast<int>(dimensions.size())};
    in.list(")", [&] { format.levels.push_back(level(dimensions)); });
    return format;
  }

  Level level(const std::vector<std::string_view>& dimensions) {
    auto dimension = keyword("dimension", [&](std::string_view name) {
      auto found = std::ranges::find(dimensions, name);
      return found == dimensions.end() ? std::nullopt : std::optional<int>(found - dimensions.begin());
    });
    Split split = in.accept("/") ? Split::Quotient : in.accept("%") ? Split::Remainder : Split::Whole;
    int64_t block = split == Split::Whole ? 1 : block_size();
    in.expect(":");
    return {dimension, keyword("kind of level", find_level_kind), split, block};
  }

  int64_t block_size() { return in.integer("a block size", 1, INT64_MAX); }

  /// What `find` makes of the next word.
  template <class Find>
  typename std::invoke_result_t<Find, std::string_view>::value_type keyword(std::string_view what, Find find) {
    Location start = in.here();
    std::string_view word = in.word(concat("a ", what));
    auto found = find(word);
    if (!found) in.fail(start, concat("there is no ", what, " '", word, "'"));
    return *found;
  }

  Scanner in;
  Module module;
  std::unordered_map<std::string_view, Value*> visible;
  std::vector<std::string_view> names; // the keys of `visible`, innermost last
  int depth = 0;
};

} // namespace

std::optional<Module> parse_module(std::shared_ptr<const SourceFile> source, Diagnostics& diagnostics) {
  try {
    return Parser(std::move(source)).parse();
  } catch (const SyntaxError& error) {
    diagnostics.error(error.location, error.message);
    return std::nullopt;
  }
}

bool is_ir_text(const SourceFile& source) {
  Scanner in(source);
  in.skip_lines();
  return in.accept_word("skir");
}

} // namespace sparsec::ir
