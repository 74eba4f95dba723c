// Puts each kind of output together from the emitters, LLVM and the linker.
#include "backends/backends.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>

#include "backends/externs.h"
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

/// `is_final`: no linker will see the code again.
std::string compile_for_gpu(const ir::Module& source, Output output, const Options& options, bool is_final) {
  const ir::Target& target = target_of(source);
  llvm::LLVMContext context;
  Compilation device(context, machine_for(target), Effort::Full);
  const auto emitter = (target.family == ir::Family::Nvidia ? nvptx_emitter : amdgpu_emitter)(device.unit, target);
  for (const ir::Op* kernel : symbols(source, ir::Opcode::Kernel)) emitter->emit(*kernel);
  link_externs(device.unit, source, options.links, is_final);
  device.complete();
  tidy_for_gpu(*device.module, device.generator);
  return output == Output::CodeObject ? link_code_object(device.write(output)) : device.write(output);
}

/// The kernels of a CPU or simulated variant. They are a module apart, since their processor and their optimizations
/// are not those of host code.
std::unique_ptr<llvm::Module> compile_host_kernels(const Unit& host, Variant& variant, const Options& options,
                                                   bool is_final) {
  const ir::Target& target = *variant.target;
  Compilation kernels(host.context(), machine_for(variant.simulated ? native_cpu_target() : target), Effort::Full);
  const auto emitter = (variant.simulated ? simulator_emitter : cpu_emitter)(kernels.unit, target);
  for (const ir::Op* kernel : symbols(*variant.module, ir::Opcode::Kernel)) {
    const llvm::Function* entry = emitter->emit(*kernel);
    if (host.module.getFunction(entry->getName())) throw Failure{{}, concat(target.name, " is given twice")};
    variant.kernels.push_back(
        llvm::Function::Create(entry->getFunctionType(), entry->getLinkage(), entry->getName(), host.module));
  }
  link_externs(kernels.unit, *variant.module, options.links, is_final);
  kernels.complete();
  if (!variant.simulated) optimize_for_cpu(*kernels.module, kernels.generator);
  return std::move(kernels.module);
}

void absorb(llvm::Module& host, std::unique_ptr<llvm::Module> kernels) {
  const auto hide = [](llvm::Module& linked, const llvm::StringSet<>& arrived) {
    for (const auto& entry : arrived)
      if (llvm::Function* function = linked.getFunction(entry.getKey()); function && !function->isDeclaration())
        function->setLinkage(llvm::GlobalValue::InternalLinkage);
  };
  if (llvm::Linker::linkModules(host, std::move(kernels), llvm::Linker::None, hide))
    throw Failure{{}, "cannot link the kernels"};
}

std::string compile_for_host(std::span<const ir::Module> modules, const Options& options, Interface interface,
                             Output output) {
  const bool has_cpu_kernels =
      llvm::any_of(modules, [](const ir::Module& module) { return !target_of(module).is_gpu(); });
  llvm::LLVMContext context;
  Compilation host(context, baseline_machine(), has_cpu_kernels ? Effort::Full : Effort::Least);
  const bool is_final = interface == Interface::Packed || output == Output::Shared;
  std::vector<Variant> variants;
  std::vector<std::unique_ptr<llvm::Module>> kernels;
  for (const ir::Module& module : modules) {
    const ir::Target& target = target_of(module);
    Variant& variant = variants.emplace_back(Variant{&module, &target, options.simulate && target.is_gpu()});
    if (!target.is_gpu() || variant.simulated)
      kernels.push_back(compile_host_kernels(host.unit, variant, options, is_final));
    else
      variant.image = compile_for_gpu(module, target.family == ir::Family::Nvidia ? Output::Ptx : Output::CodeObject,
                                      options, true);
  }
  emit_exports(host.unit, variants, interface);
  host.complete();
  for (auto& module : kernels) absorb(*host.module, std::move(module));
  return host.write(output);
}

std::string compile(Output output, std::span<const ir::Module> modules, const Options& options) {
  if (modules.empty()) throw Failure{{}, "there is no target to compile for"};
  if (output == Output::Object) return compile_host_object(modules, options, Interface::C);
  if (output == Output::Shared)
    return link_shared_library(compile_for_host(modules, options, Interface::C, output), options.runtime_directory);

  if (modules.size() > 1) throw Failure{{}, "only an object or a shared library can hold several targets"};
  const ir::Target& target = target_of(modules[0]);
  if (output == Output::Ptx && target.family != ir::Family::Nvidia)
    throw Failure{{}, concat("PTX is for NVIDIA targets, not for ", target.name)};
  if ((output == Output::DeviceObject || output == Output::CodeObject) && target.family != ir::Family::Amd)
    throw Failure{{}, concat("a code object is for AMD targets, not for ", target.name)};
  const bool is_for_reading = output == Output::Llvm || output == Output::Assembly;
  if (is_for_reading && (!target.is_gpu() || options.simulate))
    return compile_for_host(modules, options, Interface::C, output);
  return compile_for_gpu(modules[0], output, options, output == Output::CodeObject);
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
