// The report, messages and measurements as JSON.
#include "cli/report.h"

#include "cli/report_steps.h"

namespace sparsec::cli {
namespace {

using ir::Opcode;

/// Source text and paths need not be valid UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json located(Json json, const ir::Location& location, const std::string& message) {
  json["file"] = location.file ? location.file->path : "";
  json["line"] = location.line;
  json["column"] = location.column;
  json["message"] = message;
  return json;
}

Json describe(const ir::Diagnostic& diagnostic) {
  Json json = located({{"severity", diagnostic.severity == ir::Severity::Error ? "error" : "warning"}},
                      diagnostic.location, diagnostic.message);
  if (!diagnostic.suggestion.empty()) json["fix"] = diagnostic.suggestion;
  for (const ir::Diagnostic::Note& note : diagnostic.notes)
    json["notes"].push_back(located(Json::object(), note.location, note.message));
  return json;
}

Json describe(const ir::Remark& remark) {
  return located({{"severity", "remark"}, {"pass", remark.pass}}, remark.location, remark.message);
}

template <class Messages> Json describe_all(const Messages& messages) {
  Json list = Json::array();
  for (const auto& message : messages) list.push_back(describe(message));
  return list;
}

int64_t shared_bytes(const ir::Op& kernel) {
  int64_t bytes = 0;
  ir::walk(kernel.region(), [&](const ir::Op& op) {
    if (op.code == Opcode::Local && op.result()->type.space == ir::Space::Shared)
      bytes += op.attributes.integer("count") * ir::byte_size(op.result()->type.scalar);
  });
  return bytes;
}

Json describe_kernel(const ir::Op& kernel) {
  const ir::Attributes& attributes = kernel.attributes;
  auto mode = [&](std::string_view key) { return attributes.has(key) ? attributes.text(key) : "spmd"; };
  Json parameters = Json::array();
  for (const auto& parameter : kernel.region().arguments)
    parameters.push_back({{"name", parameter->name}, {"type", ir::spelling(parameter->type)}});
  return {{"name", attributes.text("name")},
          {"function", attributes.text("function")},
          {"line", kernel.location.line},
          {"classified", mode("classified")},
          {"mode", mode("mode")},
          {"trip_count", !attributes.has("trip_count") || attributes.integer("trip_count") != 0},
          {"schedule", attributes.text("schedule")},
          {"block", {attributes.integer("threads"), 1, 1}},
          {"shared_bytes", shared_bytes(kernel)},
          {"params", std::move(parameters)}};
}

Json describe_function(const ir::Module& module, const ir::Op& function) {
  const ir::Attributes& attributes = function.attributes;
  auto names = attributes.list("parameters"), roles = attributes.list("roles"), types = attributes.list("declarations");
  Json parameters = Json::array();
  for (size_t n = 0; n < names.size(); ++n)
    parameters.push_back({{"name", names[n]}, {"role", roles.at(n)}, {"type", n < types.size() ? types[n] : ""}});
  return {{"name", attributes.text("name")},
          {"line", function.location.line},
          {"params", std::move(parameters)},
          {"steps", host_steps(module, function)}};
}

Json describe_code(std::string_view target, const ir::Module& module) {
  Json code = {{"target", target}, {"kernels", Json::array()}, {"functions", Json::array()}};
  ir::walk(*module.body, [&](const ir::Op& op) {
    if (op.code == Opcode::Kernel) code["kernels"].push_back(describe_kernel(op));
    if (op.code == Opcode::Func) code["functions"].push_back(describe_function(module, op));
  });
  return code;
}

} // namespace

std::string report_json(std::string_view target, std::span<const ir::Module> modules,
                        const ir::Diagnostics& diagnostics) {
  Json report = {{"version", 1}, {"ok", !diagnostics.has_errors()}};
  report.update(modules.empty() ? describe_code(target, ir::Module()) : describe_code(target, modules[0]));
  report["other_targets"] = Json::array();
  for (size_t n = 1; n < modules.size(); ++n)
    report["other_targets"].push_back(describe_code(modules[n].target, modules[n]));
  report["library_calls"] = Json::array();
  report["remarks"] = describe_all(diagnostics.remarks());
  report["diagnostics"] = describe_all(diagnostics.all());
  return dump(report, 2);
}

std::string json_line(const ir::Diagnostic& diagnostic) { return dump(describe(diagnostic), -1); }
std::string json_line(const ir::Remark& remark) { return dump(describe(remark), -1); }

std::string measurement_json(const Measurement& measurement) {
  return dump({{"version", 1},
               {"kernel", measurement.kernel},
               {"device", measurement.device},
               {"target", measurement.target},
               {"median_us", measurement.times.median * 1e6},
               {"fastest_us", measurement.times.fastest * 1e6},
               {"slowest_us", measurement.times.slowest * 1e6},
               {"first_call_us", measurement.first_call * 1e6},
               {"samples", measurement.times.samples},
               {"calls_per_sample", measurement.times.calls_per_sample},
               {"scratch_bytes", measurement.scratch_bytes},
               {"pattern_bytes", measurement.pattern_bytes}},
              2);
}

} // namespace sparsec::cli
