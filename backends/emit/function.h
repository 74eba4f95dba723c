// The emitter that all targets share: values, arithmetic and control flow. Host functions and kernels add their ops.
#pragma once
#include "backends/emit/unit.h"

namespace sparsec::backends {

class FunctionEmitter {
public:
  explicit FunctionEmitter(const Unit& unit) : unit(unit), b(unit.context()) {}
  virtual ~FunctionEmitter() = default;

protected:
  /// Emits any op, and gives its results.
  virtual Values emit_op(const ir::Op& op);
  /// Emits an op that is neither arithmetic nor control flow, and gives its results.
  virtual Values emit_other(const ir::Op& op) = 0;
  /// Advances a counted loop: gives the next index, and whether the body runs for it.
  virtual std::pair<llvm::Value*, llvm::Value*> advance(llvm::Value* index, llvm::Value* step, llvm::Value* high,
                                                        bool is_signed) = 0;

  /// Starts the function's first block.
  void begin(llvm::Function* function);
  /// Emits the region's ops, and gives what it yields.
  Values emit_region(const ir::Region& region, llvm::ArrayRef<llvm::Value*> arguments);

  llvm::Value* value(const ir::Value* value) const;
  Values values(std::span<ir::Value* const> values) const;
  llvm::Value* operand(const ir::Op& op, size_t n) const { return value(op.operands[n]); }
  /// An integer operand, extended to i64 as its type says.
  llvm::Value* wide_operand(const ir::Op& op, size_t n);

  /// The results of whichever side the condition chooses.
  Values choose(llvm::Value* condition, llvm::function_ref<Values()> yes, llvm::function_ref<Values()> no);
  /// Continues in the block, which goes to the function's end.
  void enter(llvm::BasicBlock* block);
  llvm::BasicBlock* new_block() const { return llvm::BasicBlock::Create(unit.context()); }
  llvm::AllocaInst* stack_slot(llvm::Type* type);

  const Unit& unit;
  Builder b;

private:
  using Phis = llvm::SmallVector<llvm::PHINode*, 4>;

  Values emit_for(const ir::Op& op);
  Values emit_while(const ir::Op& op);
  Phis begin_phis(llvm::ArrayRef<llvm::Value*> incoming, llvm::BasicBlock* from);
  void set_unrolling(llvm::Instruction* back_edge, int64_t count);

  llvm::Function* function = nullptr;
  llvm::DenseMap<const ir::Value*, llvm::Value*> emitted;
};

} // namespace sparsec::backends
