// The hooks for AMD GPUs.
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "backends/targets/targets.h"

namespace sparsec::backends {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

class AmdgpuEmitter final : public KernelEmitter {
public:
  AmdgpuEmitter(const Unit& unit, const ir::Target& target) : KernelEmitter(unit, target) {
    // Version 5 loads from ROCm 5.3 on; LLVM's default needs ROCm 6.3.
    unit.module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", 500);
  }

private:
  llvm::Function* declare(const ir::Op& kernel, llvm::ArrayRef<llvm::Type*> parameters) override {
    llvm::Function* function = unit.add_function(kernel.attributes.text("name"), b.getVoidTy(), parameters);
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    function->setVisibility(llvm::GlobalValue::ProtectedVisibility);
    function->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    function->setConvergent();
    const int64_t threads = kernel.attributes.integer("threads");
    function->addFnAttr("amdgpu-flat-work-group-size", concat(threads, ',', threads));
    function->addFnAttr("uniform-work-group-size", "true");
    // Unless told otherwise, a kernel reserves registers for each of these and asks the driver to provide it.
    for (const char* input :
         {"dispatch-ptr", "dispatch-id", "queue-ptr", "hostcall-ptr", "heap-ptr", "default-queue", "completion-action",
          "multigrid-sync-arg", "workitem-id-y", "workitem-id-z", "workgroup-id-z"})
      function->addFnAttr(concat("amdgpu-no-", input));
    return function;
  }

  Value* thread_id() override { return b.CreateIntrinsic(intrinsic::amdgcn_workitem_id_x, {}); }
  Value* block_id(int axis) override {
    return b.CreateIntrinsic(axis == 0 ? intrinsic::amdgcn_workgroup_id_x : intrinsic::amdgcn_workgroup_id_y, {});
  }
  // The hidden arguments start with the number of blocks along each axis.
  Value* grid_size(int axis) override {
    Value* hidden = b.CreateIntrinsic(intrinsic::amdgcn_implicitarg_ptr, {});
    return b.CreateLoad(b.getInt32Ty(), b.CreateConstInBoundsGEP1_32(b.getInt32Ty(), hidden, axis));
  }

  void fenced(llvm::StringRef scope, intrinsic::ID barrier) {
    const llvm::SyncScope::ID id = b.getContext().getOrInsertSyncScopeID(scope);
    b.CreateFence(llvm::AtomicOrdering::Release, id);
    b.CreateIntrinsic(barrier, {});
    b.CreateFence(llvm::AtomicOrdering::Acquire, id);
  }
  void barrier(const ir::Op&) override { fenced("workgroup", intrinsic::amdgcn_s_barrier); }
  void warp_barrier(const ir::Op&) override { fenced("wavefront", intrinsic::amdgcn_wave_barrier); }

  Value* ballot(const ir::Op&, Value* condition) override {
    return b.CreateIntrinsic(b.getIntNTy(target.warp_size), intrinsic::amdgcn_ballot, {condition});
  }
  Value* shuffle_word(const ir::Op& op, Value* word) override {
    return b.CreateIntrinsic(intrinsic::amdgcn_ds_bpermute, {b.CreateShl(source_lane(op), 2), word});
  }

  llvm::SyncScope::ID atomic_scope() override { return b.getContext().getOrInsertSyncScopeID("agent"); }
  // Without these promises a float addition is a compare-and-swap loop.
  void annotate(llvm::AtomicRMWInst& update) override {
    for (const char* promise : {"amdgpu.no.fine.grained.memory", "amdgpu.ignore.denormal.mode"})
      update.setMetadata(promise, llvm::MDNode::get(b.getContext(), {}));
  }
};

} // namespace

std::unique_ptr<KernelEmitter> amdgpu_emitter(const Unit& unit, const ir::Target& target) {
  return std::make_unique<AmdgpuEmitter>(unit, target);
}

} // namespace sparsec::backends
