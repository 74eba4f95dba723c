// Writes host IR as a list of steps. Arithmetic that is used once nests where it is used; every other value gets a
// name, so the list is no longer than the code, and what reads a tensor stays in order with what changes it.
#include "cli/report_steps.h"

#include <cmath>
#include <set>
#include <unordered_map>

#include "ir/text.h"

namespace sparsec::cli {
namespace {

using ir::Opcode;

struct StepForm {
  Opcode code;
  const char* name;
  std::vector<const char*> operands; // the keys of the first ones
  const char* rest = nullptr;        // the key for a list of the others
  std::vector<const char*> regions;
};

/// Any other op is a `let`.
const StepForm step_forms[] = {
    {Opcode::Alloc, "alloc", {"count"}},
    {Opcode::Free, "free", {"pointer"}},
    {Opcode::Zero, "zero", {"pointer", "count"}},
    {Opcode::Copy, "copy", {"to", "from", "count"}},
    {Opcode::Fetch, "fetch", {"pointer", "index"}},
    {Opcode::Dispatch, "launch", {}, "arguments"},
    {Opcode::Fail, "fail", {}, "values"},
    {Opcode::If, "if", {"condition"}, nullptr, {"then", "else"}},
    {Opcode::Memo, "memo", {"tensor"}, "parameters", {"steps"}},
    {Opcode::Yield, "yield", {}, "values"},
    {Opcode::Temporary, "temporary"},
    {Opcode::Release, "release", {"tensor"}},
    {Opcode::Shape, "shape", {"tensor"}, "sizes"},
    {Opcode::Share, "share", {"tensor", "source"}},
    {Opcode::Move, "move", {"tensor", "source"}},
    {Opcode::Adopt, "adopt", {"tensor"}, "parts"},
};

Json real_json(double value) {
  if (std::isfinite(value)) return value;
  return {{"op", std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf"}};
}

Json constant_json(const ir::Value& value) {
  const ir::Constant& constant = *value.constant;
  ir::Scalar scalar = value.type.scalar;
  if (value.type.is_pointer()) return nullptr;
  if (scalar == ir::Scalar::Bool) return constant.integer != 0;
  if (ir::is_signed(scalar)) return constant.integer;
  if (ir::is_unsigned(scalar)) return static_cast<uint64_t>(constant.integer);
  if (ir::is_float(scalar)) return real_json(constant.number.real());
  return {{"op", "complex"},
          {"type", ir::spelling(scalar)},
          {"operands", Json::array({real_json(constant.number.real()), real_json(constant.number.imag())})}};
}

void add_attributes(Json& json, const ir::Op& op) {
  for (const auto& [key, attribute] : op.attributes)
    json[key] = std::visit([](const auto& value) { return Json(value); }, attribute);
}

class StepWriter {
public:
  StepWriter(const ir::Module& module, const ir::Op& function) : module(module) {
    ir::walk(function.region(), [&](const ir::Op& op) {
      for (const ir::Value* operand : op.operands) ++uses[operand];
    });
    std::vector<std::string> parameters = function.attributes.list("parameters");
    for (size_t n = 0; n < parameters.size(); ++n) bind(function.region().argument(n), parameters[n]);
  }

  Json steps(const ir::Region& region) {
    Json list = Json::array();
    for (const auto& op : region.ops)
      if (!nests(*op) && !(op->code == Opcode::Yield && op->operands.empty())) list.push_back(step(*op));
    return list;
  }

private:
  bool nests(const ir::Op& op) { return op.has(ir::Pure) && uses[op.result()] == 1; }

  std::string bind(const ir::Value* value, const std::string& hint) {
    std::string name = hint;
    while (name.empty() || !taken.insert(name).second) name = concat(hint, '%', next_number++);
    return names[value] = name;
  }

  /// A query of a tensor is named after it, as in `A.positions1`.
  std::string name_hint(const ir::Value& value) {
    const ir::Op& op = *value.op;
    std::string_view spelling = ir::info(op.code).spelling;
    if (!spelling.starts_with("tensor.") || op.operands.empty()) return value.name;
    std::string hint = concat(names.at(op.operands[0]), spelling.substr(spelling.find('.')));
    for (const char* key : {"dimension", "level"})
      if (op.attributes.has(key)) hint += std::to_string(op.attributes.integer(key));
    return hint;
  }

  Json expression(const ir::Value* value) {
    if (value->constant) return constant_json(*value);
    return value->op && nests(*value->op) ? operation(*value->op) : Json(names.at(value));
  }

  Json expressions(const ir::Op& op, size_t first) {
    Json list = Json::array();
    for (size_t n = first; n < op.operands.size(); ++n) list.push_back(expression(op.operands[n]));
    return list;
  }

  Json operation(const ir::Op& op) {
    Json json = {{"op", ir::info(op.code).spelling}};
    if (!op.results.empty()) json["type"] = ir::spelling(op.result()->type);
    json["operands"] = expressions(op, 0);
    add_attributes(json, op);
    return json;
  }

  Json step(const ir::Op& op) {
    const StepForm* form = std::ranges::find(step_forms, op.code, &StepForm::code);
    bool is_let = form == std::end(step_forms);
    Json json = {{"step", is_let ? "let" : form->name}};
    for (const auto& result : op.results)
      json["results"].push_back(
          {{"name", bind(result.get(), name_hint(*result))}, {"type", ir::spelling(result->type)}});
    if (is_let) {
      json["value"] = operation(op);
      return json;
    }
    add_attributes(json, op);
    size_t next = 0;
    if (op.code == Opcode::Dispatch) {
      json["grid"] = Json::array({expression(op.operands[0]), expression(op.operands[1]), 1});
      json["block"] = {module.find_symbol(op.attributes.text("kernel"))->attributes.integer("threads"), 1, 1};
      next = 2;
    }
    if (op.code == Opcode::Zero || op.code == Opcode::Copy) json["element_bytes"] = element_bytes(op.operands[0]);
    if (op.code == Opcode::Alloc) json["element_bytes"] = element_bytes(op.result());
    for (const char* key : form->operands) json[key] = expression(op.operands[next++]);
    if (form->rest) json[form->rest] = expressions(op, next);
    for (size_t n = 0; n < form->regions.size(); ++n) json[form->regions[n]] = steps(op.region(n));
    return json;
  }

  static int element_bytes(const ir::Value* pointer) { return ir::byte_size(pointer->type.scalar); }

  const ir::Module& module;
  std::unordered_map<const ir::Value*, int> uses;
  std::unordered_map<const ir::Value*, std::string> names;
  std::set<std::string> taken;
  int next_number = 0;
};

} // namespace

Json host_steps(const ir::Module& module, const ir::Op& function) {
  bool has_loop = false;
  ir::walk(function.region(),
           [&](const ir::Op& op) { has_loop |= op.code == Opcode::For || op.code == Opcode::While; });
  return has_loop ? Json(nullptr) : StepWriter(module, function).steps(function.region());
}

} // namespace sparsec::cli
