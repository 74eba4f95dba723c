// The hooks for the host's processor, where a block is one thread. The simulator builds on them.
#pragma once
#include "backends/emit/kernel.h"

namespace sparsec::backends {

class CpuEmitter : public KernelEmitter {
public:
  using KernelEmitter::KernelEmitter;

protected:
  llvm::Function* declare(const ir::Op& kernel, llvm::ArrayRef<llvm::Type*> parameters) override;
  llvm::Function* entry_point(const ir::Op& kernel, llvm::Function* function) override;

  llvm::Value* thread_id() override { return b.getInt32(0); }
  llvm::Value* block_id(int axis) override { return grid_parameter(axis); }
  llvm::Value* grid_size(int axis) override { return grid_parameter(2 + axis); }
  void barrier(const ir::Op&) override {}
  void warp_barrier(const ir::Op&) override {}
  llvm::Value* ballot(const ir::Op&, llvm::Value* condition) override { return condition; }
  llvm::Value* shuffle_word(const ir::Op&, llvm::Value* word) override { return word; }

  llvm::Value* load(const Access& access) override;
  void store(const Access& access, llvm::Value* value) override;
  void prefetch(llvm::Value* address) override;
  llvm::Value* shared_array(const ir::Op&, int64_t bytes) override { return private_array(bytes); }

private:
  /// Block, slice, blocks and slices follow the kernel's own parameters.
  static constexpr unsigned grid_parameters = 4;

  llvm::Value* grid_parameter(unsigned n);
};

} // namespace sparsec::backends
