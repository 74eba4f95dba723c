// Kernels as functions that the runtime's thread pool calls, once for each block.
#include "backends/targets/cpu.h"

#include "backends/targets/targets.h"

namespace sparsec::backends {

using llvm::Value;

llvm::Function* CpuEmitter::declare(const ir::Op& kernel, llvm::ArrayRef<llvm::Type*> parameters) {
  llvm::SmallVector<llvm::Type*> types(parameters);
  types.append(grid_parameters, b.getInt32Ty());
  llvm::Function* function =
      unit.add_function(concat(kernel.attributes.text("name"), '.', target.name), b.getVoidTy(), types);
  // Two parameters overlap only if neither is written. Inlining would turn that into weaker facts.
  function->addFnAttr(llvm::Attribute::NoInline);
  for (llvm::Argument& argument : function->args())
    if (argument.getType()->isPointerTy()) argument.addAttr(llvm::Attribute::NoAlias);
  return function;
}

// A `sparsec_abi_host_kernel`, which finds the arguments through an array of pointers.
llvm::Function* CpuEmitter::entry_point(const ir::Op&, llvm::Function* function) {
  llvm::SmallVector<llvm::Type*> types = {b.getPtrTy()};
  types.append(grid_parameters, b.getInt32Ty());
  llvm::Function* entry = unit.add_function(function->getName() + ".entry", b.getVoidTy(), types);
  entry->setLinkage(llvm::GlobalValue::ExternalLinkage);
  begin(entry);
  Values arguments;
  for (unsigned n = 0; n < function->arg_size() - grid_parameters; ++n) {
    Value* place = b.CreateLoad(b.getPtrTy(), b.CreateConstGEP1_32(b.getPtrTy(), entry->getArg(0), n));
    arguments.push_back(b.CreateAlignedLoad(function->getArg(n)->getType(), place, llvm::Align(1)));
  }
  for (unsigned n = 0; n < grid_parameters; ++n) arguments.push_back(grid_parameter(n));
  b.CreateCall(function, arguments);
  b.CreateRetVoid();
  return entry;
}

Value* CpuEmitter::grid_parameter(unsigned n) {
  llvm::Function* function = b.GetInsertBlock()->getParent();
  return function->getArg(function->arg_size() - grid_parameters + n);
}

Value* CpuEmitter::load(const Access& access) {
  if (!access.mask || !access.mask->getType()->isVectorTy()) return KernelEmitter::load(access);
  return b.CreateMaskedLoad(access.type, access.address, access.alignment, access.mask, unloaded(access.type));
}

void CpuEmitter::store(const Access& access, Value* value) {
  if (!access.mask || !access.mask->getType()->isVectorTy()) return KernelEmitter::store(access, value);
  b.CreateMaskedStore(value, access.address, access.alignment, access.mask);
}

void CpuEmitter::prefetch(Value* address) {
  Value *for_reading = b.getInt32(0), *into_every_cache = b.getInt32(3), *data = b.getInt32(1);
  b.CreateIntrinsic(b.getVoidTy(), llvm::Intrinsic::prefetch, {address, for_reading, into_every_cache, data});
}

std::unique_ptr<KernelEmitter> cpu_emitter(const Unit& unit, const ir::Target& target) {
  return std::make_unique<CpuEmitter>(unit, target);
}

} // namespace sparsec::backends
