// The emitter of kernels. A target supplies the hooks at the end of the class, and may replace their defaults.
#pragma once
#include "backends/emit/function.h"

namespace sparsec::backends {

class KernelEmitter : public FunctionEmitter {
public:
  /// `target` is what the kernels were scheduled for. In the simulator that is not the unit's machine.
  KernelEmitter(const Unit& unit, const ir::Target& target) : FunctionEmitter(unit), target(target) {}

  /// Gives the function that the runtime launches.
  llvm::Function* emit(const ir::Op& kernel);

protected:
  /// A load, store or atomic.
  struct Access {
    const ir::Op& op;
    llvm::Value* address;
    llvm::Value* mask; // null: always
    llvm::Type* type;  // in memory
    int bytes;
    llvm::Align alignment;
    ir::Space space;
    bool constant, streaming;
  };

  /// A function whose first parameters are `parameters`, the kernel's own.
  virtual llvm::Function* declare(const ir::Op& kernel, llvm::ArrayRef<llvm::Type*> parameters) = 0;
  /// The entry point of the finished function.
  virtual llvm::Function* entry_point(const ir::Op&, llvm::Function* function) { return function; }

  virtual llvm::Value* thread_id() = 0;
  virtual llvm::Value* block_id(int axis) = 0;
  virtual llvm::Value* grid_size(int axis) = 0;
  virtual void barrier(const ir::Op& op) = 0;
  virtual void warp_barrier(const ir::Op& op) = 0;
  /// An integer with a bit for each lane of the warp.
  virtual llvm::Value* ballot(const ir::Op& op, llvm::Value* condition) = 0;
  virtual llvm::Value* any(const ir::Op& op, llvm::Value* condition) {
    return b.CreateIsNotNull(ballot(op, condition));
  }
  /// One i32 of a `gpu.shuffle` or `gpu.shuffle_xor`.
  virtual llvm::Value* shuffle_word(const ir::Op& op, llvm::Value* word) = 0;

  /// By default a mask is a branch.
  virtual llvm::Value* load(const Access& access);
  virtual void store(const Access& access, llvm::Value* value);
  /// The threads of one device.
  virtual llvm::SyncScope::ID atomic_scope() { return llvm::SyncScope::System; }
  virtual void annotate(llvm::AtomicRMWInst&) {}
  /// Runs just before an access that is not masked off.
  virtual void before_access(const Access&) {}
  /// What a load gives where its mask is false.
  virtual llvm::Value* unloaded(llvm::Type* type) { return llvm::Constant::getNullValue(type); }
  virtual void prefetch(llvm::Value*) {}
  /// By default a variable of the module.
  virtual llvm::Value* shared_array(const ir::Op& op, int64_t bytes);

  /// The lane of the warp that a shuffle reads.
  llvm::Value* source_lane(const ir::Op& shuffle);
  llvm::Value* private_array(int64_t bytes);
  /// The bits of a value as integers of `bits` each, the last padded with zeros.
  Values to_words(llvm::Value* value, unsigned bits);
  llvm::Value* from_words(llvm::ArrayRef<llvm::Value*> words, llvm::Type* type);

  const ir::Target& target;

private:
  Values emit_other(const ir::Op& op) final;
  std::pair<llvm::Value*, llvm::Value*> advance(llvm::Value* index, llvm::Value* step, llvm::Value* high,
                                                bool is_signed) final;

  llvm::Value* address(const ir::Op& op, llvm::GEPNoWrapFlags flags = llvm::GEPNoWrapFlags::none());
  Access access(const ir::Op& op, const ir::Type& type, llvm::Value* mask);
  llvm::Value* emit_atomic(const ir::Op& op);
  llvm::Value* emit_update(const ir::Op& op);
  llvm::Value* retry(const Access& place, llvm::function_ref<llvm::Value*(llvm::Value*)> updated);
  Values emit_call(const ir::Op& op);
  llvm::Value* emit_local(const ir::Op& op);
  llvm::Value* emit_shuffle(const ir::Op& op);

  int64_t shared_bytes = 0;
};

} // namespace sparsec::backends
