// Regions and structured control flow as basic blocks.
#include "backends/emit/function.h"

#include "backends/emit/arithmetic.h"

namespace sparsec::backends {
namespace {

using llvm::BasicBlock;
using llvm::Value;

void add_incoming(llvm::ArrayRef<llvm::PHINode*> phis, llvm::ArrayRef<Value*> incoming, BasicBlock* from) {
  for (auto [phi, value] : llvm::zip_equal(phis, incoming)) phi->addIncoming(value, from);
}

Values as_values(llvm::ArrayRef<llvm::PHINode*> phis) { return {phis.begin(), phis.end()}; }

} // namespace

void FunctionEmitter::begin(llvm::Function* started) {
  function = started;
  emitted.clear();
  enter(new_block());
}

void FunctionEmitter::enter(BasicBlock* block) {
  block->insertInto(function);
  b.SetInsertPoint(block);
}

llvm::AllocaInst* FunctionEmitter::stack_slot(llvm::Type* type) {
  BasicBlock& entry = function->getEntryBlock();
  return Builder(&entry, entry.begin()).CreateAlloca(type);
}

Value* FunctionEmitter::value(const ir::Value* value) const {
  return value->constant ? unit.constant(*value) : emitted.lookup(value);
}

Values FunctionEmitter::values(std::span<ir::Value* const> values) const {
  Values found;
  for (const ir::Value* each : values) found.push_back(value(each));
  return found;
}

Value* FunctionEmitter::wide_operand(const ir::Op& op, size_t n) {
  return b.CreateIntCast(operand(op, n), b.getInt64Ty(), ir::is_signed(op.operands[n]->type.scalar));
}

Values FunctionEmitter::emit_region(const ir::Region& region, llvm::ArrayRef<Value*> arguments) {
  for (auto [argument, given] : llvm::zip_equal(region.arguments, arguments)) emitted[argument.get()] = given;
  for (const auto& op : region.ops) {
    if (op->code == ir::Opcode::Yield) break;
    const Values results = emit_op(*op);
    for (auto [result, made] : llvm::zip_equal(op->results, results)) emitted[result.get()] = made;
  }
  return values(region.yielded());
}

Values FunctionEmitter::emit_op(const ir::Op& op) {
  switch (op.code) {
  case ir::Opcode::If:
    return choose(
        operand(op, 0), [&] { return emit_region(op.region(0), {}); }, [&] { return emit_region(op.region(1), {}); });
  case ir::Opcode::For: return emit_for(op);
  case ir::Opcode::While: return emit_while(op);
  default: break;
  }
  if (Value* result = emit_arithmetic(unit, b, op, values(op.operands))) return {result};
  return emit_other(op);
}

FunctionEmitter::Phis FunctionEmitter::begin_phis(llvm::ArrayRef<Value*> incoming, BasicBlock* from) {
  Phis phis;
  for (Value* value : incoming) phis.push_back(b.CreatePHI(value->getType(), 2));
  add_incoming(phis, incoming, from);
  return phis;
}

Values FunctionEmitter::choose(Value* condition, llvm::function_ref<Values()> yes, llvm::function_ref<Values()> no) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) return known->isOne() ? yes() : no();
  BasicBlock* before = b.GetInsertBlock();
  BasicBlock* yes_begin = new_block();
  enter(yes_begin);
  const Values yes_results = yes();
  BasicBlock* yes_end = b.GetInsertBlock();

  BasicBlock* no_begin = new_block();
  enter(no_begin);
  const Values no_results = no();
  // An empty second side is the place where the two meet.
  BasicBlock* no_end = no_begin->empty() ? before : b.GetInsertBlock();
  if (no_end != before) {
    enter(new_block());
    Builder(no_end).CreateBr(b.GetInsertBlock());
  }
  Builder(before).CreateCondBr(condition, yes_begin, no_begin);
  Builder(yes_end).CreateBr(b.GetInsertBlock());

  const Phis results = begin_phis(yes_results, yes_end);
  add_incoming(results, no_results, no_end);
  return as_values(results);
}

// The test comes once before the loop and then at its end, so that a trip takes one branch.
Values FunctionEmitter::emit_for(const ir::Op& op) {
  const bool is_signed = ir::is_signed(op.operands[0]->type.scalar);
  Value *low = operand(op, 0), *high = operand(op, 1), *step = operand(op, 2);
  Values initial = values(std::span(op.operands).subspan(3));
  const auto loop = [&] {
    BasicBlock *before = b.GetInsertBlock(), *body = new_block();
    b.CreateBr(body);
    enter(body);
    Values state = {low};
    state.append(initial);
    const Phis carried = begin_phis(state, before);
    Values results = emit_region(op.region(), as_values(carried));

    const auto [next, again] = advance(carried[0], step, high, is_signed);
    state = {next};
    state.append(results);
    add_incoming(carried, state, b.GetInsertBlock());
    BasicBlock* after = new_block();
    set_unrolling(b.CreateCondBr(again, body, after), op.attributes.integer("unroll"));
    enter(after);
    return results;
  };
  return choose(is_signed ? b.CreateICmpSLT(low, high) : b.CreateICmpULT(low, high), loop, [&] { return initial; });
}

Values FunctionEmitter::emit_while(const ir::Op& op) {
  BasicBlock *before = b.GetInsertBlock(), *test = new_block();
  b.CreateBr(test);
  enter(test);
  const Phis carried = begin_phis(values(op.operands), before);
  Value* again = emit_region(op.region(0), as_values(carried))[0];
  BasicBlock *tested = b.GetInsertBlock(), *body = new_block();

  enter(body);
  const Values next = emit_region(op.region(1), as_values(carried));
  add_incoming(carried, next, b.GetInsertBlock());
  set_unrolling(b.CreateBr(test), 0);

  enter(new_block());
  Builder(tested).CreateCondBr(again, body, b.GetInsertBlock());
  return as_values(carried);
}

// The passes have unrolled what should be. On a GPU the mark also holds back the driver's own compiler; on a CPU it
// would keep the vectorizer from interleaving, and the optimizer unrolls only on request anyway.
void FunctionEmitter::set_unrolling(llvm::Instruction* back_edge, int64_t count) {
  if (count <= 1 && !unit.machine.is_gpu()) return;
  llvm::LLVMContext& context = unit.context();
  llvm::MDNode* hint = count <= 1 ? llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.disable"))
                                  : llvm::MDNode::get(context, {llvm::MDString::get(context, "llvm.loop.unroll.count"),
                                                                llvm::ConstantAsMetadata::get(b.getInt32(count))});
  llvm::MDNode* loop = llvm::MDNode::getDistinct(context, {nullptr, hint});
  loop->replaceOperandWith(0, loop);
  back_edge->setMetadata(llvm::LLVMContext::MD_loop, loop);
}

} // namespace sparsec::backends
