// Sets up the one LLVM back end that a machine needs, and runs it.
#include "backends/code_generator.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "backends/failure.h"

namespace sparsec::backends {
namespace {

void register_back_end(ir::Family family) {
  switch (family) {
  case ir::Family::Nvidia:
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    break;
  case ir::Family::Amd:
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    break;
  case ir::Family::Cpu:
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    break;
  }
}

/// Keeps LLVM's errors, which would otherwise end the process.
void collect_error(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

/// The optional passes of the NVPTX back end. ptxas does their work again, and some would undo the schedule: they sink
/// loads, or trade address arithmetic for registers.
constexpr llvm::StringRef left_to_ptxas =
    "sroa nvptx-tag-invariant-loads separate-const-offset-from-gep speculative-execution slsr early-cse "
    "nary-reassociate "
    "canon-freeze loop-reduce mergeicmps expand-memcmp consthoist replace-with-veclib partially-inline-libcalls "
    "load-store-vectorizer nvptx-ir-peephole codegenprepare objc-arc-contract early-tailduplication opt-phis "
    "stack-coloring early-machinelicm machine-cse machine-sink peephole-opt register-coalescer machine-scheduler "
    "stack-slot-coloring branch-folder block-placement";

class SelectedPasses final : public llvm::legacy::PassManager {
public:
  explicit SelectedPasses(llvm::StringRef skipped) : skipped(skipped) {}

  void add(llvm::Pass* pass) override {
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info && !skipped.empty() && llvm::is_contained(llvm::split(skipped, ' '), info->getPassArgument())) delete pass;
    else PassManager::add(pass);
  }

private:
  llvm::StringRef skipped;
};

} // namespace

std::unique_lock<std::mutex> lock_llvm_globals() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

CodeGenerator::CodeGenerator(const Machine& machine, Effort effort) {
  const auto lock = lock_llvm_globals();
  register_back_end(machine.family);
  const llvm::Triple triple(machine.triple);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) throw Failure{{}, error};
  const auto level = effort == Effort::Full ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None;
  generator.reset(
      target->createTargetMachine(triple, machine.processor, machine.features, {}, llvm::Reloc::PIC_, {}, level));
}

CodeGenerator::~CodeGenerator() = default;

void CodeGenerator::adopt(llvm::Module& module) const {
  module.setTargetTriple(generator->getTargetTriple());
  module.setDataLayout(generator->createDataLayout());
}

std::string CodeGenerator::generate(llvm::Module& module, File file) {
  std::string errors;
  module.getContext().setDiagnosticHandlerCallBack(collect_error, &errors);
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  {
    SelectedPasses passes(generator->getTargetTriple().isNVPTX() ? left_to_ptxas : llvm::StringRef());
    const auto type = file == File::Object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    if (generator->addPassesToEmitFile(passes, stream, nullptr, type)) errors = "no such kind of file for this target";
    else passes.run(module);
  }
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!errors.empty()) throw Failure{{}, "LLVM cannot generate this code: " + errors};
  return std::string(bytes);
}

} // namespace sparsec::backends
