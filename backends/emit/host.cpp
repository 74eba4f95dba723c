// Host code: each host-side op is a call into the runtime.
#include "backends/emit/host.h"

#include "backends/emit/function.h"
#include "backends/emit/runtime_call.h"
#include "sparsec_abi.h"

namespace sparsec::backends {
namespace {

using ir::Opcode;
using llvm::Value;

class HostEmitter final : public FunctionEmitter {
public:
  HostEmitter(const Unit& unit, const ir::Module& module) : FunctionEmitter(unit), module(module) {
    for (const ir::Op* kernel : symbols(module, Opcode::Kernel))
      kernel_numbers.try_emplace(kernel->attributes.text("name"), kernel_numbers.size());
  }

  llvm::Function* emit(const ir::Op& func) {
    llvm::SmallVector<llvm::Type*> types = {b.getPtrTy()};
    for (const auto& parameter : func.region().arguments) types.push_back(unit.type(parameter->type));
    llvm::Function* function =
        unit.add_function(concat(func.attributes.text("name"), '.', module.target), b.getVoidTy(), types);
    // Its time goes to the runtime and the kernels.
    function->addFnAttr(llvm::Attribute::OptimizeNone);
    function->addFnAttr(llvm::Attribute::NoInline);
    begin(function);
    exit = llvm::BasicBlock::Create(unit.context(), "", function);
    llvm::ReturnInst::Create(unit.context(), exit);

    context = function->getArg(0);
    Values arguments;
    for (llvm::Argument& argument : llvm::drop_begin(function->args())) arguments.push_back(&argument);
    emit_region(func.region(), arguments);
    b.CreateBr(exit);
    return function;
  }

private:
  Values emit_other(const ir::Op& op) override {
    const auto number = [&](std::string_view attribute) { return b.getInt64(op.attributes.integer(attribute)); };
    switch (op.code) {
    case Opcode::Size: return {SPARSEC_CALL(b, sparsec_abi_size, operand(op, 0), number("dimension"))};
    case Opcode::Count: return {SPARSEC_CALL(b, sparsec_abi_count, operand(op, 0), number("level"))};
    case Opcode::Positions: return {SPARSEC_CALL(b, sparsec_abi_positions, operand(op, 0), number("level"))};
    case Opcode::Coordinates: return {SPARSEC_CALL(b, sparsec_abi_coordinates, operand(op, 0), number("level"))};
    case Opcode::Values: return {SPARSEC_CALL(b, sparsec_abi_values, operand(op, 0))};
    case Opcode::Processors: return {SPARSEC_CALL(b, sparsec_abi_processors, context)};
    case Opcode::FaultWord: return {SPARSEC_CALL(b, sparsec_abi_fault_word, context)};
    case Opcode::Release: SPARSEC_CALL(b, sparsec_abi_release, context, operand(op, 0)); return {};
    case Opcode::Free: SPARSEC_CALL(b, sparsec_abi_free, context, operand(op, 0)); return {};
    case Opcode::Offset: return {element(op)};
    case Opcode::Memo: return memo(op);
    case Opcode::Fetch: return {fetch(op)};
    default: break;
    }
    Value* result = fallible_call(op);
    leave_if_failed();
    return op.results.empty() ? Values{} : Values{result};
  }

  Value* fallible_call(const ir::Op& op) {
    const auto operands_from = [&](size_t first) { return values(std::span(op.operands).subspan(first)); };
    const auto message = [&] { return unit.add_string(op.attributes.text("message")); };
    switch (op.code) {
    case Opcode::Fail:
      return SPARSEC_CALL(b, sparsec_abi_fail, context, message(), words(operands_from(0)),
                          b.getInt64(op.operands.size()));
    case Opcode::FaultCode: return SPARSEC_CALL(b, sparsec_abi_fault_code, context, message());
    case Opcode::Temporary:
      return SPARSEC_CALL(b, sparsec_abi_temporary, context, describe_tensor_type(unit, op.result()->type));
    case Opcode::Shape: return SPARSEC_CALL(b, sparsec_abi_shape, context, operand(op, 0), words(operands_from(1)));
    case Opcode::Share: return SPARSEC_CALL(b, sparsec_abi_share, context, operand(op, 0), operand(op, 1));
    case Opcode::Move: return SPARSEC_CALL(b, sparsec_abi_move, context, operand(op, 0), operand(op, 1));
    case Opcode::Adopt: {
      const Values rest = operands_from(1);
      const size_t rank = op.operands[0]->type.format->rank;
      const llvm::ArrayRef<Value*> arrays = llvm::ArrayRef(rest).drop_back();
      return SPARSEC_CALL(b, sparsec_abi_adopt, context, operand(op, 0), words(arrays.take_front(rank)),
                          words(arrays.drop_front(rank)), rest.back());
    }
    case Opcode::Alloc: return SPARSEC_CALL(b, sparsec_abi_alloc, context, operand(op, 0), element_bytes(*op.result()));
    case Opcode::Zero: return SPARSEC_CALL(b, sparsec_abi_zero, context, operand(op, 0), bytes(op, 1));
    case Opcode::Copy: return SPARSEC_CALL(b, sparsec_abi_copy, context, operand(op, 0), operand(op, 1), bytes(op, 2));
    case Opcode::Dispatch: {
      Values places;
      for (Value* argument : operands_from(2)) {
        Value* stored = to_memory(b, argument);
        places.push_back(stack_slot(stored->getType()));
        b.CreateStore(stored, places.back());
      }
      return SPARSEC_CALL(b, sparsec_abi_dispatch, context,
                          b.getInt64(kernel_numbers.lookup(op.attributes.text("kernel"))), operand(op, 0),
                          operand(op, 1), words(places));
    }
    default: refuse(op, "in host code; it must be lowered first");
    }
  }

  // The bounds are the user's, so the index may be within a step of overflow.
  std::pair<Value*, Value*> advance(Value* index, Value* step, Value* high, bool) override {
    Value* next = b.CreateAdd(index, step);
    return {next, b.CreateICmpUGT(b.CreateSub(high, index), step)};
  }

  void leave_if_failed() {
    llvm::BasicBlock* next = new_block();
    b.CreateCondBr(b.CreateIsNull(b.CreateLoad(b.getInt32Ty(), context)), next, exit);
    enter(next);
  }

  Value* word_at(Value* array, size_t n) { return b.CreateConstGEP1_64(b.getInt64Ty(), array, n); }

  /// An array on the stack of these i64s and pointers.
  Value* words(llvm::ArrayRef<Value*> contents) {
    Value* array = stack_slot(llvm::ArrayType::get(b.getInt64Ty(), std::max<size_t>(contents.size(), 1)));
    for (size_t n = 0; n < contents.size(); ++n) b.CreateStore(contents[n], word_at(array, n));
    return array;
  }

  Value* element_bytes(const ir::Value& pointer) { return b.getInt64(ir::byte_size(pointer.type.scalar)); }
  /// Of as many elements of the op's first operand as operand `count` says.
  Value* bytes(const ir::Op& op, size_t count) {
    return b.CreateMul(wide_operand(op, count), element_bytes(*op.operands[0]));
  }
  Value* element(const ir::Op& op) {
    return b.CreatePtrAdd(operand(op, 0), op.attributes.has("bytes") ? wide_operand(op, 1) : bytes(op, 1));
  }

  Value* fetch(const ir::Op& op) {
    const ir::Type& type = op.result()->type;
    llvm::AllocaInst* place = stack_slot(unit.memory_type(type));
    SPARSEC_CALL(b, sparsec_abi_fetch, context, place, element(op), element_bytes(*op.operands[0]));
    leave_if_failed();
    return from_memory(b, b.CreateLoad(place->getAllocatedType(), place), type);
  }

  Values memo(const ir::Op& op) {
    if (op.results.size() > 64) refuse(op, "with more than 64 results");
    Value* tensor = operand(op, 0);
    Value* key = unit.add_string(op.attributes.text("key"));
    Value* parameters = words(values(std::span(op.operands).subspan(1)));
    Value* parameter_count = b.getInt64(op.operands.size() - 1);
    const auto compute = [&]() -> Values {
      const Values computed = emit_region(op.region(), {});
      uint64_t allocations = 0;
      for (const auto& result : op.results) allocations |= uint64_t(result->type.is_pointer()) << result->index;
      Value* kept = SPARSEC_CALL(b, sparsec_abi_remember, context, tensor, key, parameters, parameter_count,
                                 words(computed), b.getInt64(computed.size()), b.getInt64(allocations));
      leave_if_failed();
      return {kept};
    };
    Value* recalled = SPARSEC_CALL(b, sparsec_abi_recall, tensor, key, parameters, parameter_count);
    Value* kept = choose(b.CreateIsNull(recalled), compute, [&] { return Values{recalled}; })[0];
    Values results;
    for (const auto& result : op.results)
      results.push_back(b.CreateLoad(unit.type(result->type), word_at(kept, result->index)));
    return results;
  }

  const ir::Module& module;
  llvm::StringMap<size_t> kernel_numbers;
  Value* context = nullptr;
  llvm::BasicBlock* exit = nullptr;
};

} // namespace

std::vector<const ir::Op*> symbols(const ir::Module& module, Opcode code) {
  std::vector<const ir::Op*> found;
  if (const ir::Region* table = code == Opcode::Kernel ? module.kernels() : module.body.get())
    for (const auto& op : table->ops)
      if (op->code == code) found.push_back(op.get());
  return found;
}

llvm::Function* emit_host_function(const Unit& unit, const ir::Module& module, const ir::Op& func) {
  return HostEmitter(unit, module).emit(func);
}

} // namespace sparsec::backends
