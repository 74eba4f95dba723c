// An LLVM module in the making, and how the IR's types and constants look in it.
//
// A bool is an i1, and a byte in memory. An f16 or bf16 is its bits, an i16, since nothing computes in them. A complex
// number is a vector of its two parts. A tensor is a pointer to its handle.
#pragma once
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "backends/failure.h"
#include "backends/machine.h"
#include "ir/ir.h"
#include "ir/text.h"

namespace sparsec::backends {

using Builder = llvm::IRBuilder<>;
using Values = llvm::SmallVector<llvm::Value*, 4>;

struct Unit {
  llvm::Module& module;
  const Machine& machine;

  llvm::LLVMContext& context() const { return module.getContext(); }
  llvm::Type* type(const ir::Type& type) const;
  llvm::Type* memory_type(const ir::Type& type) const;
  unsigned address_space(ir::Space space) const;
  llvm::Constant* constant(const ir::Value& value) const;

  /// A function that only this module sees.
  llvm::Function* add_function(const llvm::Twine& name, llvm::Type* result,
                               llvm::ArrayRef<llvm::Type*> parameters) const;
  /// Read-only data with an address of its own.
  llvm::GlobalVariable* add_data(llvm::Constant* contents) const;
  llvm::GlobalVariable* add_string(llvm::StringRef text) const;
};

/// Makes LLVM compile the function for this machine, whatever the rest of its module is for.
void set_machine(llvm::Function& function, const Machine& machine);

llvm::Value* to_memory(Builder& b, llvm::Value* value);
llvm::Value* from_memory(Builder& b, llvm::Value* stored, const ir::Type& type);

/// The vector of what `compute` gives for each lane of the operands. Scalars are one lane.
llvm::Value* lane_by_lane(Builder& b, llvm::ArrayRef<llvm::Value*> operands,
                          llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*>)> compute);

/// Fails with "cannot generate code for 'OP' `why`".
[[noreturn]] void refuse(const ir::Op& op, std::string_view why);

} // namespace sparsec::backends
