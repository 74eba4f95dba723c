// Writes the text form. Every op has the same syntax, so a new op needs nothing here.
#include "ir/printer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <functional>
#include <unordered_map>

#include "ir/parser.h"
#include "ir/parser_scanner.h"
#include "ir/text.h"

namespace sparsec::ir {
namespace {

std::string quoted(const std::string& text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result = "\"";
  for (char c : text) {
    auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') result += concat('\\', c);
    else if (byte < 0x20 || byte == 0x7F) result += concat("\\x", digits[byte / 16], digits[byte % 16]);
    else result += c;
  }
  return result + '"';
}

/// The shortest digits that read back as the same number.
std::string real_literal(double value, Scalar scalar) {
  constexpr uint64_t payload = (uint64_t{1} << 51) - 1, quiet = payload + 1;
  auto bits = std::bit_cast<uint64_t>(value);
  if (std::isnan(value) && (bits & (quiet | payload)) != quiet) return concat("nan:", bits);
  char digits[32];
  auto written = scalar == Scalar::F64 ? std::to_chars(digits, std::end(digits), value)
                                       : std::to_chars(digits, std::end(digits), static_cast<float>(value));
  return {digits, written.ptr};
}

std::string literal(const Type& type, const Constant& constant) {
  Scalar part = real_part(type.scalar);
  if (!type.is_number()) return "null";
  if (type.scalar == Scalar::Bool) return constant.integer != 0 ? "true" : "false";
  if (is_float(type.scalar)) return real_literal(constant.number.real(), part);
  if (is_complex(type.scalar))
    return concat("(", real_literal(constant.number.real(), part), ", ", real_literal(constant.number.imag(), part),
                  ")");
  return is_signed(type.scalar) ? concat(constant.integer) : concat(static_cast<uint64_t>(constant.integer));
}

std::string attribute_text(const Attributes::Entry& entry) {
  const auto& [key, value] = entry;
  if (const auto* integer = std::get_if<int64_t>(&value)) return concat(key, " = ", *integer);
  if (const auto* text = std::get_if<std::string>(&value)) return concat(key, " = ", quoted(*text));
  return concat(key, " = [", join(std::get<std::vector<std::string>>(value), ", ", quoted), "]");
}

/// Gives each value of one func or kernel a name of its own: its hint if that is free, else `hint.1`, or a number.
class Names {
public:
  const std::string& of(const Value& value) {
    auto [entry, is_new] = given.try_emplace(&value);
    if (is_new) entry->second = "%" + fresh(value.name);
    return entry->second;
  }

private:
  std::string fresh(std::string hint) {
    std::ranges::replace_if(hint, std::not_fn(is_word_character), '_');
    if (hint.find_first_not_of("0123456789") == std::string::npos) return concat(unnamed++);
    std::string name = hint;
    while (!last_suffix.try_emplace(name, 0).second) name = concat(hint, ".", ++last_suffix[hint]);
    return name;
  }

  std::unordered_map<const Value*, std::string> given;
  std::unordered_map<std::string, int> last_suffix; // of each name that is taken
  int unnamed = 0;
};

class Printer {
public:
  std::string print(const Module& module) {
    for (const auto& item : module.body->ops) {
      out += '\n';
      op(*item, 0);
    }
    std::string preamble = concat("skir ", text_version, "\n");
    if (!module.target.empty()) preamble += concat("target ", module.target, "\n");
    // Without directories, the text is the same wherever the compiler ran.
    for (const SourceFile* file : files)
      preamble += concat("file ", quoted(file->path.substr(file->path.rfind('/') + 1)), "\n");
    return preamble + out;
  }

private:
  void op(const Op& op, size_t depth) {
    if (op.has(Isolated)) names = {};
    out.append(2 * depth, ' ');
    if (!op.results.empty()) out += definitions(op.results) + " = ";
    out += info(op.code).spelling;
    if (!op.operands.empty()) out += " " + join(op.operands, ", ", [&](const Value* value) { return operand(value); });
    if (!op.attributes.empty()) out += concat(" {", join(op.attributes, ", ", attribute_text), "}");
    location(op.location);
    for (const auto& inner : op.regions) region(*inner, depth);
    out += '\n';
  }

  void region(const Region& region, size_t depth) {
    out += region.arguments.empty() ? " ^{\n" : concat(" ^(", definitions(region.arguments), ") {\n");
    for (const auto& inner : region.ops) op(*inner, depth + 1);
    out.append(2 * depth, ' ');
    out += '}';
  }

  std::string definitions(const std::vector<std::unique_ptr<Value>>& values) {
    return join(values, ", ", [&](const auto& value) { return concat(names.of(*value), ": ", spelling(value->type)); });
  }

  std::string operand(const Value* value) {
    if (!value) return "<missing>";
    if (!value->constant) return names.of(*value);
    std::string text = literal(value->type, *value->constant);
    return value->type == Scalar::Bool ? text : concat(spelling(value->type), " ", text);
  }

  /// A place in IR text is left out, since reading gives the op its place in the new text.
  void location(const Location& location) {
    if (!location.file || location.line < 1) return;
    size_t index = std::ranges::find(files, location.file) - files.begin();
    if (index == files.size()) {
      if (location.file == ir_text || is_ir_text(*location.file)) {
        ir_text = location.file;
        return;
      }
      files.push_back(location.file);
    }
    out += concat(" @", location.line, ":", location.column);
    if (index > 0) out += concat("#", index + 1);
  }

  std::string out;
  Names names;
  std::vector<const SourceFile*> files; // in order of first use
  const SourceFile* ir_text = nullptr;
};

} // namespace

std::string print(const Module& module) { return Printer().print(module); }

} // namespace sparsec::ir
