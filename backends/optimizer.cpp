// The pipelines of LLVM's optimizer.
#include "backends/optimizer.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/BypassSlowDivision.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace sparsec::backends {
namespace {

void run_pipeline(llvm::Module& module, const CodeGenerator& generator, llvm::StringRef pipeline) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = false; // but for loops that ask
  llvm::PassBuilder builder(&generator.target_machine(), tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

/// Inlines the math functions that are short or called once. Copies of the long ones would only fill the caches.
void inline_math(llvm::Module& module) {
  constexpr unsigned short_function = 200;
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!function.hasLocalLinkage() || function.hasFnAttribute(llvm::Attribute::NoInline)) continue;
    if (!function.hasOneUse() && function.getInstructionCount() > short_function) continue;
    for (llvm::User* call : llvm::make_early_inc_range(function.users())) {
      llvm::InlineFunctionInfo info;
      llvm::InlineFunction(*llvm::cast<llvm::CallBase>(call), info);
    }
    if (function.use_empty()) function.eraseFromParent();
  }
}

/// Most 64-bit divisions are of indices that fit in 32 bits, where dividing is several times cheaper.
void bypass_wide_divisions(llvm::Function& function) {
  const llvm::DenseMap<unsigned, unsigned> widths = {{64, 32}};
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) llvm::bypassSlowDivision(&block, widths);
}

bool needs_restructuring(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::AllocaInst>(instruction)) return true;
  llvm::MDNode* loop = instruction.getMetadata(llvm::LLVMContext::MD_loop);
  return loop && llvm::GetUnrollMetadata(loop, "llvm.loop.unroll.count");
}

} // namespace

void optimize_for_cpu(llvm::Module& module, const CodeGenerator& generator) {
  inline_math(module);
  run_pipeline(module, generator, "default<O2>");
}

void tidy_for_gpu(llvm::Module& module, const CodeGenerator& generator) {
  inline_math(module);
  const auto has_work = [](llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function), needs_restructuring);
  };
  if (llvm::any_of(module, has_work))
    run_pipeline(module, generator, "function(loop-unroll<O2>,early-cse,sroa<preserve-cfg>)");
  // The AMDGPU back end does this by itself.
  if (module.getTargetTriple().isNVPTX()) llvm::for_each(module, bypass_wide_divisions);
}

} // namespace sparsec::backends
