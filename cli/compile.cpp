// The compile command: which targets an output is for, and which stages make it.
#include "backends/backends.h"
#include "cli/commands.h"
#include "ir/printer.h"
#include "ir/text.h"

namespace sparsec::cli {
namespace {

bool holds_host_code(Emit emit) { return emit == Emit::Object || emit == Emit::Shared; }
bool is_for_amd(Emit emit) { return emit == Emit::CodeObject || emit == Emit::DeviceObject; }

Targets default_targets(Emit emit) {
  if (holds_host_code(emit)) return {ir::find_target("sm_80"), ir::find_target("cpu")};
  return {ir::find_target(is_for_amd(emit) ? "gfx942" : "sm_80")};
}

void check_targets(Emit emit, const Targets& targets) {
  if (targets.size() > 1 && !holds_host_code(emit) && emit != Emit::Header && emit != Emit::Nothing)
    throw UsageError("this kind of output is for one target; only .o and .so hold several");
  const ir::Target& target = *targets.front();
  if (emit == Emit::Ptx && target.family != ir::Family::Nvidia)
    throw UsageError(concat("PTX is for sm_ targets; for ", target.name, " write ", target.is_gpu() ? ".hsaco" : ".o"));
  if (is_for_amd(emit) && target.family != ir::Family::Amd)
    throw UsageError(
        concat("a code object is for gfx targets; for ", target.name, " write ", target.is_gpu() ? ".ptx" : ".o"));
}

backends::Output backend_output(Emit emit) {
  switch (emit) {
  case Emit::Ptx: return backends::Output::Ptx;
  case Emit::CodeObject: return backends::Output::CodeObject;
  case Emit::DeviceObject: return backends::Output::DeviceObject;
  case Emit::Object: return backends::Output::Object;
  case Emit::Shared: return backends::Output::Shared;
  case Emit::Llvm: return backends::Output::Llvm;
  default: return backends::Output::Assembly;
  }
}

} // namespace

void compile_command(const Options& options, Compilation& compilation, Outputs& outputs) {
  Emit emit = options.emit;
  compilation.targets = options.targets.empty() ? default_targets(emit) : options.targets;
  check_targets(emit, compilation.targets);
  if (!compilation.read_source()) return;
  if (const ir::Target* committed = compilation.committed_target(); committed && options.targets.empty()) {
    compilation.targets = {committed};
    check_targets(emit, compilation.targets);
  }
  auto add = [&](const std::string& path, const std::optional<std::string>& contents) {
    if (contents) outputs.add(path, *contents);
  };
  auto header = [&] { return backends::emit_header(compilation.source(), compilation.diagnostics); };

  if (!options.header.empty()) add(options.header, header());
  if (emit == Emit::Header) add(options.output, header());
  if (emit == Emit::Ir) {
    if (options.passes.empty()) add(options.output, ir::print(compilation.source()));
    else if (compilation.run_chosen_passes()) add(options.output, ir::print(compilation.modules().front()));
    return;
  }
  if (emit == Emit::Header && options.report.empty()) return;
  if (!compilation.lower() || emit == Emit::Header || emit == Emit::Nothing) return;
  backends::Options backend{.runtime_directory = options.runtime_directory, .links = options.links};
  add(options.output, compilation.timed("back end", [&] {
    return backends::emit(backend_output(emit), compilation.modules(), backend, compilation.diagnostics);
  }));
}

} // namespace sparsec::cli
