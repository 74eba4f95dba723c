// Puts each kind of output together from the emitters, LLVM and the linker.
#include "backends/backends.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>

#include "backends/c_names.h"
#include "backends/host_object.h"
#include "backends/linker.h"
#include "backends/math_library.h"
#include "backends/optimizer.h"
#include "backends/targets/targets.h"

namespace sparsec::backends {
namespace {

using Effort = CodeGenerator::Effort;
using File = CodeGenerator::File;

const ir::Target& target_of(const ir::Module& module) {
  const ir::Target* target = ir::find_target(module.target);
  if (!target) throw Failure{{}, "the module has not been lowered for a target; run the passes first"};
  return *target;
}

/// An LLVM module for one machine, from its creation to its file.
class Compilation {
public:
  Compilation(llvm::LLVMContext& context, Machine for_machine, Effort effort)
      : machine(std::move(for_machine)), generator(machine, effort),
        module(std::make_unique<llvm::Module>("sparsec", context)), unit{*module, machine} {
    context.setDiscardValueNames(true);
    generator.adopt(*module);
  }

  /// Ends emission.
  void complete() const {
    link_math_library(unit);
    std::string problems;
    llvm::raw_string_ostream stream(problems);
    if (llvm::verifyModule(*module, &stream)) throw Failure{{}, "internal error: invalid LLVM IR: " + problems};
  }

  std::string write(Output output) {
    if (output == Output::Llvm) {
      std::string text;
      llvm::raw_string_ostream(text) << *module;
      return text;
    }
    return generator.generate(*module,
                              output == Output::Ptx || output == Output::Assembly ? File::Assembly : File::Object);
  }

  Machine machine;
  CodeGenerator generator;
  std::unique_ptr<llvm::Module> module;
  Unit unit;
};

std::string compile_for_gpu(const ir::Module& source, Output output) {
  const ir::Target& target = target_of(source);
  llvm::LLVMContext context;
  Compilation device(context, machine_for(target), Effort::Full);
  const auto emitter = (target.family == ir::Family::Nvidia ? nvptx_emitter : amdgpu_emitter)(device.unit, target);
  for (const ir::Op* kernel : symbols(source, ir::Opcode::Kernel)) {
    const std::string name = kernel->attributes.text("name");
    if (!is_c_identifier(name))
      throw Failure{kernel->location,
                    concat("'", name, "' cannot name a GPU kernel: use ASCII letters, digits and '_'")};
    emitter->emit(*kernel);
  }
  device.complete();
  tidy_for_gpu(*device.module, device.generator);
  return output == Output::CodeObject ? link_code_object(device.write(output)) : device.write(output);
}

/// Compiles the kernels apart, since their math and optimizations are their own, and moves them into `host`.
std::vector<llvm::Function*> add_host_kernels(Compilation& host, const ir::Module& source) {
  const ir::Target& target = target_of(source);
  const bool simulated = target.is_gpu();
  Compilation kernels(host.unit.context(), machine_for(simulated ? native_cpu_target() : target), Effort::Full);
  const auto emitter = (simulated ? simulator_emitter : cpu_emitter)(kernels.unit, target);
  std::vector<std::string> names;
  for (const ir::Op* kernel : symbols(source, ir::Opcode::Kernel))
    names.emplace_back(emitter->emit(*kernel)->getName());
  kernels.complete();
  if (!simulated) optimize_for_cpu(*kernels.module, kernels.generator);

  if (llvm::Linker::linkModules(*host.module, std::move(kernels.module))) throw Failure{{}, "cannot link the kernels"};
  std::vector<llvm::Function*> entries;
  for (const std::string& name : names) {
    entries.push_back(host.module->getFunction(name));
    entries.back()->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  // Their copies of the math library must not answer the calls of code for another processor.
  for (llvm::Function& function : *host.module)
    if (function.getName().starts_with("_Z") || function.getName().starts_with("sparsec.remainder"))
      function.setName(concat(target.name, '.', function.getName().str()));
  return entries;
}

std::string compile_for_host(std::span<const ir::Module> modules, const Options& options, Interface interface,
                             Output output) {
  const bool has_cpu_kernels =
      llvm::any_of(modules, [](const ir::Module& module) { return !target_of(module).is_gpu(); });
  llvm::LLVMContext context;
  Compilation host(context, baseline_machine(), has_cpu_kernels ? Effort::Full : Effort::Least);
  std::vector<Variant> variants;
  for (const ir::Module& module : modules) {
    const ir::Target& target = target_of(module);
    Variant& variant = variants.emplace_back(Variant{&module, &target, options.simulate && target.is_gpu()});
    if (!target.is_gpu() || variant.simulated) variant.kernels = add_host_kernels(host, module);
    else
      variant.image = compile_for_gpu(module, target.family == ir::Family::Nvidia ? Output::Ptx : Output::CodeObject);
  }
  emit_exports(host.unit, variants, interface);
  host.complete();
  return host.write(output);
}

std::string compile(Output output, std::span<const ir::Module> modules, const Options& options) {
  if (modules.empty()) throw Failure{{}, "there is no target to compile for"};
  if (output == Output::Object) return compile_host_object(modules, options, Interface::C);
  if (output == Output::Shared)
    return link_shared_library(compile_host_object(modules, options, Interface::C), options.runtime_directory);

  if (modules.size() > 1) throw Failure{{}, "only an object or a shared library can hold several targets"};
  const ir::Target& target = target_of(modules[0]);
  if (output == Output::Ptx && target.family != ir::Family::Nvidia)
    throw Failure{{}, concat("PTX is for NVIDIA targets, not for ", target.name)};
  if ((output == Output::DeviceObject || output == Output::CodeObject) && target.family != ir::Family::Amd)
    throw Failure{{}, concat("a code object is for AMD targets, not for ", target.name)};
  const bool is_for_reading = output == Output::Llvm || output == Output::Assembly;
  if (is_for_reading && (!target.is_gpu() || options.simulate))
    return compile_for_host(modules, options, Interface::C, output);
  return compile_for_gpu(modules[0], output);
}

} // namespace

std::string compile_host_object(std::span<const ir::Module> modules, const Options& options, Interface interface) {
  return compile_for_host(modules, options, interface, Output::Object);
}

std::optional<std::string> emit(Output output, std::span<const ir::Module> modules, const Options& options,
                                ir::Diagnostics& diagnostics) {
  return reporting_failure<std::optional<std::string>>(diagnostics, [&] { return compile(output, modules, options); });
}

} // namespace sparsec::backends
