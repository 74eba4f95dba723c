// The run and bench commands: binds files to a kernel's parameters, and calls it.
#include <algorithm>

#include "backends/c_names.h"
#include "cli/commands.h"
#include "cli/data/io.h"
#include "cli/data/pack.h"
#include "cli/data/preview.h"
#include "cli/report.h"
#include "cli/session.h"
#include "ir/text.h"

namespace sparsec::cli {
namespace {

struct Parameter {
  std::string name, declaration;
  ir::Type type;
  bool is_read = false, is_written = false;
  std::string input, output; // from -i and -o

  data::Tensor host;                // a scalar input is passed from here
  sparsec_tensor* handle = nullptr; // any other parameter is passed as this

  int rank() const { return type.is_tensor() ? type.format->rank : 0; }
};

using Parameters = std::vector<Parameter>;

/// The one that `--kernel` names, or else the only one that was not imported.
const ir::Op& choose_function(const ir::Module& module, const Options& options) {
  std::vector<const ir::Op*> all, own;
  for (const auto& op : module.body->ops) {
    if (op->code != ir::Opcode::Func) continue;
    if (op->attributes.text("name") == options.kernel) return *op;
    all.push_back(op.get());
    if (op->location.file && op->location.file->path == options.source) own.push_back(op.get());
  }
  if (all.empty()) throw data::Error(concat("'", options.source, "' has no kernel"));
  if (options.kernel.empty() && all.size() == 1) return *all.front();
  if (options.kernel.empty() && own.size() == 1) return *own.front();
  throw UsageError(concat("'", options.source, "' has ",
                          options.kernel.empty() ? "several kernels" : concat("no kernel '", options.kernel, "'"),
                          "; give --kernel one of ",
                          join(all, ", ", [](const ir::Op* op) { return op->attributes.text("name"); })));
}

Parameters parameters_of(const ir::Op& function) {
  auto names = function.attributes.list("parameters"), roles = function.attributes.list("roles"),
       declarations = function.attributes.list("declarations");
  Parameters parameters;
  for (size_t n = 0; n < names.size(); ++n) {
    const ir::Type& type = function.region().argument(n)->type;
    parameters.push_back({.name = names[n],
                          .declaration = n < declarations.size() ? declarations[n] : ir::spelling(type),
                          .type = type,
                          .is_read = roles.at(n) != "out",
                          .is_written = roles.at(n) != "in"});
  }
  return parameters;
}

/// Stores each binding's value in the `slot` of its parameter, which must be `eligible`.
void bind_files(Parameters& parameters, const std::vector<Binding>& bindings, bool Parameter::* eligible,
                std::string Parameter::* slot, std::string_view kernel, std::string_view noun) {
  std::vector<std::string> choices;
  for (const Parameter& parameter : parameters)
    if (parameter.*eligible) choices.push_back(parameter.name);
  for (const auto& [name, value] : bindings) {
    if (!std::ranges::count(choices, name))
      throw UsageError(concat("'", kernel, "' has no ", noun, " '", name, "'",
                              choices.empty() ? "" : concat("; it has ", join(choices, ", "))));
    std::string& bound = (*std::ranges::find(parameters, name, &Parameter::name)).*slot;
    if (!bound.empty()) throw UsageError(concat("the ", noun, " '", name, "' is given twice"));
    bound = value;
  }
}

Parameters bind_parameters(const ir::Op& function, const Options& options) {
  Parameters parameters = parameters_of(function);
  std::string kernel = function.attributes.text("name");
  bind_files(parameters, options.inputs, &Parameter::is_read, &Parameter::input, kernel, "input");
  bind_files(parameters, options.results, &Parameter::is_written, &Parameter::output, kernel, "result");
  for (const Parameter& parameter : parameters) {
    if (parameter.is_read && parameter.input.empty())
      throw UsageError(concat("the input '", parameter.name, ": ", parameter.declaration, "' is missing; add -i ",
                              parameter.name, parameter.rank() == 0 ? "=VALUE" : "=FILE"));
    std::string problem = parameter.output.empty() ? "" : data::save_problem(parameter.output, parameter.rank());
    if (!problem.empty()) throw UsageError(concat("cannot write '", parameter.output, "': ", problem));
  }
  return parameters;
}

data::Tensor load_input(const Parameter& parameter) {
  ir::Scalar scalar = parameter.type.scalar;
  if (parameter.rank() > 0) return data::load(parameter.input, scalar, *parameter.type.format);
  if (data::is_data_file(parameter.input)) return data::load(parameter.input, scalar, ir::dense_format(0));
  return data::parse_scalar(parameter.input, scalar);
}

/// Puts the inputs on the device, and gives the arguments of the call.
std::vector<void*> place_arguments(Parameters& parameters, Session& session) {
  std::vector<void*> arguments;
  for (Parameter& parameter : parameters) {
    try {
      if (!parameter.is_read) parameter.handle = session.empty_handle();
      else if (parameter.type.is_tensor()) parameter.handle = session.upload(load_input(parameter));
      else
        parameter.host =
            data::convert(load_input(parameter), backends::c_scalar(parameter.type.scalar), ir::dense_format(0));
    } catch (const data::Error& error) {
      throw data::Error(concat("input '", parameter.name, "': ", error.what()));
    }
    arguments.push_back(parameter.handle ? static_cast<void*>(&parameter.handle) : parameter.host.values.data());
  }
  return arguments;
}

void deliver_results(const Parameters& parameters, Session& session, bool prints, Outputs& outputs) {
  for (const Parameter& parameter : parameters) {
    if (!parameter.is_written || (parameter.output.empty() && !prints)) continue;
    data::Tensor result = session.download(parameter.handle, parameter.type);
    if (parameter.output.empty()) outputs.print(concat(parameter.name, ": ", data::preview(result)));
    else outputs.add(data::save(result, parameter.output));
  }
}

} // namespace

void run_command(const Options& options, Compilation& compilation, Outputs& outputs) {
  compilation.targets = options.targets;
  if (!compilation.read_source()) return;
  const ir::Op& function = choose_function(compilation.source(), options);
  std::string kernel = function.attributes.text("name");
  Parameters parameters = bind_parameters(function, options);

  Options device = options;
  if (options.targets.empty() && compilation.committed_target()) device.targets = {compilation.committed_target()};
  Session session(device);
  compilation.targets = {&session.target()};
  compilation.keep_only(function);
  auto load = [&] {
    return session.load(compilation.modules().front(), kernel, options.links, compilation.diagnostics);
  };
  if (!compilation.lower() || !compilation.timed("back end", load)) return;

  std::vector<void*> arguments =
      compilation.timed("reading data", [&] { return place_arguments(parameters, session); });
  auto time_calls = [&](int64_t calls) {
    Stopwatch stopwatch;
    for (int64_t n = 0; n < calls; ++n) session.call(arguments.data());
    session.wait();
    return stopwatch.seconds();
  };
  double first_call = compilation.timed("first call", [&] { return time_calls(1); });
  deliver_results(parameters, session, options.command == Command::Run, outputs);
  if (options.count_sectors) outputs.print(session.traffic_table());
  if (options.command == Command::Run) return;

  Measurement measurement{.kernel = kernel,
                          .device = session.device_name(),
                          .target = std::string(session.target().name),
                          .times = measure(time_calls, options.seconds),
                          .first_call = first_call,
                          .scratch_bytes = session.memory().peak_scratch,
                          .pattern_bytes = session.memory().memos};
  if (options.json != standard_output) outputs.print(summary(measurement));
  if (!options.json.empty()) outputs.add(options.json, measurement_json(measurement));
}

} // namespace sparsec::cli
