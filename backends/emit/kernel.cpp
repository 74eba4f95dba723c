// Memory and thread ops, in terms of a target's hooks.
#include "backends/emit/kernel.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "backends/emit/arithmetic.h"

namespace sparsec::backends {
namespace {

using ir::Opcode;
using llvm::Value;

constexpr int local_alignment = 16;
constexpr llvm::AtomicOrdering relaxed = llvm::AtomicOrdering::Monotonic;

using Rmw = llvm::AtomicRMWInst;

Rmw::BinOp atomic_operation(llvm::StringRef kind, ir::Scalar scalar) {
  const bool is_float = ir::is_float(ir::real_part(scalar)), is_signed = ir::is_signed(scalar);
  return llvm::StringSwitch<Rmw::BinOp>(kind)
      .Case("add", is_float ? Rmw::FAdd : Rmw::Add)
      .Case("min", is_float    ? Rmw::FMinimum
                   : is_signed ? Rmw::Min
                               : Rmw::UMin)
      .Case("max", is_float    ? Rmw::FMaximum
                   : is_signed ? Rmw::Max
                               : Rmw::UMax)
      .Case("and", Rmw::And)
      .Case("or", Rmw::Or)
      .Case("xor", Rmw::Xor)
      .Default(Rmw::Xchg);
}

} // namespace

llvm::Function* KernelEmitter::emit(const ir::Op& kernel) {
  const auto& parameters = kernel.region().arguments;
  llvm::SmallVector<llvm::Type*> types;
  for (const auto& parameter : parameters) types.push_back(unit.memory_type(parameter->type));
  llvm::Function* function = declare(kernel, types);
  begin(function);
  shared_bytes = 0;

  Values arguments;
  for (const auto& parameter : parameters)
    arguments.push_back(from_memory(b, function->getArg(arguments.size()), parameter->type));
  emit_region(kernel.region(), arguments);
  b.CreateRetVoid();
  return entry_point(kernel, function);
}

Values KernelEmitter::emit_other(const ir::Op& op) {
  switch (op.code) {
  case Opcode::Offset: return {address(op)};
  case Opcode::Load: {
    const ir::Type& type = op.result()->type;
    return {from_memory(b, load(access(op, type, operand(op, 2))), type)};
  }
  case Opcode::Store: {
    Value* stored = to_memory(b, operand(op, 3));
    store(access(op, op.operands[3]->type, operand(op, 2)), stored);
    return {};
  }
  case Opcode::Atomic: return {emit_atomic(op)};
  case Opcode::Update: return {emit_update(op)};
  case Opcode::Call: return emit_call(op);
  case Opcode::Prefetch:
    if (op.operands[0]->type.space == ir::Space::Global) prefetch(address(op));
    return {};
  case Opcode::Local: return {emit_local(op)};
  case Opcode::ThreadId: return {thread_id()};
  case Opcode::BlockId: return {block_id(op.attributes.integer("axis"))};
  case Opcode::GridSize: return {grid_size(op.attributes.integer("axis"))};
  case Opcode::Barrier: barrier(op); return {};
  case Opcode::WarpBarrier: warp_barrier(op); return {};
  case Opcode::Shuffle:
  case Opcode::ShuffleXor: return {emit_shuffle(op)};
  case Opcode::Any: return {any(op, operand(op, 0))};
  case Opcode::Ballot: return {b.CreateZExtOrTrunc(ballot(op, operand(op, 0)), unit.type(op.result()->type))};
  default: refuse(op, "in a kernel");
  }
}

// Schedules keep their indices a step short of overflow, and saying so lets LLVM widen and vectorize the loop.
std::pair<Value*, Value*> KernelEmitter::advance(Value* index, Value* step, Value* high, bool is_signed) {
  Value* next = b.CreateAdd(index, step, "", !is_signed, is_signed);
  return {next, is_signed ? b.CreateICmpSLT(next, high) : b.CreateICmpULT(next, high)};
}

Value* KernelEmitter::address(const ir::Op& op, llvm::GEPNoWrapFlags flags) {
  Value* index = wide_operand(op, 1);
  if (index == b.getInt64(0)) return operand(op, 0);
  llvm::Type* element = op.attributes.has("bytes") ? b.getInt8Ty() : unit.memory_type(op.operands[0]->type.scalar);
  return b.CreateGEP(element, operand(op, 0), index, "", flags);
}

KernelEmitter::Access KernelEmitter::access(const ir::Op& op, const ir::Type& type, Value* mask) {
  if (const auto* known = llvm::dyn_cast<llvm::Constant>(mask); known && known->isAllOnesValue()) mask = nullptr;
  if (mask && mask->getType()->isVectorTy() && target.is_gpu()) refuse(op, "with a vector mask on a GPU");
  const int bytes = ir::byte_size(type.scalar) * type.lanes;
  // A CPU moves unaligned vectors with the same instructions, and a GPU needs no more than its widest load.
  const int aligned_to = op.attributes.has("aligned") && target.is_gpu() ? std::min(bytes & -bytes, target.vector_bytes)
                                                                         : ir::byte_size(ir::real_part(type.scalar));
  // Under a false mask the index may be anything.
  const auto flags = mask ? llvm::GEPNoWrapFlags::none() : llvm::GEPNoWrapFlags::noUnsignedSignedWrap();
  return {.op = op,
          .address = address(op, flags),
          .mask = mask,
          .type = unit.memory_type(type),
          .bytes = bytes,
          .alignment = llvm::Align(aligned_to),
          .space = op.operands[0]->type.space,
          .constant = op.attributes.has("constant") && op.operands[0]->type.space == ir::Space::Global,
          .streaming = op.attributes.has("streaming") && op.operands[0]->type.space == ir::Space::Global};
}

Value* KernelEmitter::load(const Access& access) {
  const auto perform = [&]() -> Values {
    before_access(access);
    llvm::LoadInst* loaded = b.CreateAlignedLoad(access.type, access.address, access.alignment);
    if (access.constant)
      loaded->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b.getContext(), {}));
    return {loaded};
  };
  return choose(access.mask ? access.mask : b.getTrue(), perform, [&] { return Values{unloaded(access.type)}; })[0];
}

void KernelEmitter::store(const Access& access, Value* value) {
  const auto perform = [&]() -> Values {
    before_access(access);
    b.CreateAlignedStore(value, access.address, access.alignment);
    return {};
  };
  choose(access.mask ? access.mask : b.getTrue(), perform, [] { return Values{}; });
}

Value* KernelEmitter::emit_atomic(const ir::Op& op) {
  if (op.operands[0]->type.space == ir::Space::Private) refuse(op, "on a private array");
  const ir::Scalar scalar = op.result()->type.scalar;
  const Rmw::BinOp operation = atomic_operation(op.attributes.text("kind"), scalar);
  const Access place = access(op, scalar, b.getTrue());
  before_access(place);
  const auto apply = [&](Value* address, Value* term) {
    Rmw* update = b.CreateAtomicRMW(operation, address, term, place.alignment, relaxed, atomic_scope());
    annotate(*update);
    return update;
  };
  Value* term = operand(op, 2);
  if (ir::is_complex(scalar)) {
    Value* old = term;
    for (unsigned part : {0, 1}) {
      Value* address = b.CreateConstGEP1_32(place.type->getScalarType(), place.address, part);
      old = b.CreateInsertElement(old, apply(address, b.CreateExtractElement(term, part)), part);
    }
    return old;
  }
  if (!Rmw::isFPOperation(operation) || place.bytes != 2) return apply(place.address, term);
  // In f32, like all arithmetic on f16 and bf16.
  term = emit_conversion(unit, b, term, scalar, ir::Scalar::F32);
  return retry(place, [&](Value* old) {
    Value* updated =
        llvm::buildAtomicRMWValue(operation, b, emit_conversion(unit, b, old, scalar, ir::Scalar::F32), term);
    return emit_conversion(unit, b, updated, ir::Scalar::F32, scalar);
  });
}

Value* KernelEmitter::emit_update(const ir::Op& op) {
  const ir::Type& type = op.result()->type;
  const Access place = access(op, type, b.getTrue());
  if (place.space == ir::Space::Private || place.bytes > 8) refuse(op, "on a private array or on more than 8 bytes");
  before_access(place);
  Value* replaced =
      retry(place, [&](Value* old) { return to_memory(b, emit_region(op.region(), {from_memory(b, old, type)})[0]); });
  return from_memory(b, replaced, type);
}

// Swaps in the updated value, until no other thread came between. Gives the value that it replaced.
Value* KernelEmitter::retry(const Access& place, llvm::function_ref<Value*(Value*)> updated) {
  llvm::IntegerType* bits = b.getIntNTy(8 * place.bytes);
  llvm::BasicBlock *before = b.GetInsertBlock(), *attempt = new_block(), *done = new_block();
  b.CreateBr(attempt);
  enter(attempt);
  llvm::PHINode* guess = b.CreatePHI(bits, 2);
  Value* old = b.CreateBitCast(guess, place.type);
  Value* outcome = b.CreateAtomicCmpXchg(place.address, guess, b.CreateBitCast(updated(old), bits),
                                         llvm::Align(place.bytes), relaxed, relaxed, atomic_scope());
  guess->addIncoming(llvm::ConstantInt::get(bits, 0), before);
  guess->addIncoming(b.CreateExtractValue(outcome, 0), b.GetInsertBlock());
  b.CreateCondBr(b.CreateExtractValue(outcome, 1), done, attempt);
  enter(done);
  return old;
}

// As C would call it: pointers are generic, and small integers are extended.
Values KernelEmitter::emit_call(const ir::Op& op) {
  Values arguments = values(op.operands);
  llvm::SmallVector<llvm::Type*> types;
  for (Value*& argument : arguments) {
    if (argument->getType()->isPointerTy()) argument = b.CreatePointerBitCastOrAddrSpaceCast(argument, b.getPtrTy());
    types.push_back(argument->getType());
  }
  auto* type = llvm::FunctionType::get(op.results.empty() ? b.getVoidTy() : unit.type(op.result()->type), types, false);
  const std::string name = op.attributes.text("callee");
  auto* callee = llvm::cast<llvm::Function>(unit.module.getOrInsertFunction(name, type).getCallee());
  if (callee->getFunctionType() != type)
    throw Failure{op.location, concat("'", name, "' is declared with two signatures")};
  for (unsigned n = 0; n < types.size(); ++n)
    if (types[n]->isIntegerTy() && types[n]->getIntegerBitWidth() < 32)
      callee->addParamAttr(n,
                           ir::is_signed(op.operands[n]->type.scalar) ? llvm::Attribute::SExt : llvm::Attribute::ZExt);
  llvm::CallInst* call = b.CreateCall(callee, arguments);
  return op.results.empty() ? Values{} : Values{call};
}

Value* KernelEmitter::emit_local(const ir::Op& op) {
  const ir::Type& type = op.result()->type;
  const int64_t count = std::max<int64_t>(op.attributes.integer("count"), 1);
  const int64_t bytes = llvm::alignTo(count * ir::byte_size(type.scalar), local_alignment);
  if (type.space != ir::Space::Shared) return private_array(bytes);
  shared_bytes += bytes;
  if (target.is_gpu() && shared_bytes > target.shared_bytes)
    throw Failure{op.location, concat("this kernel needs ", shared_bytes, " bytes of shared memory, and ", target.name,
                                      " has ", target.shared_bytes)};
  return shared_array(op, bytes);
}

Value* KernelEmitter::private_array(int64_t bytes) {
  llvm::AllocaInst* array = stack_slot(llvm::ArrayType::get(b.getInt8Ty(), bytes));
  array->setAlignment(llvm::Align(local_alignment));
  return array;
}

Value* KernelEmitter::shared_array(const ir::Op&, int64_t bytes) {
  llvm::Type* type = llvm::ArrayType::get(b.getInt8Ty(), bytes);
  auto* array = new llvm::GlobalVariable(
      unit.module, type, false, llvm::GlobalValue::InternalLinkage, llvm::PoisonValue::get(type),
      b.GetInsertBlock()->getParent()->getName() + "_shared" + llvm::Twine(shared_bytes - bytes), nullptr,
      llvm::GlobalValue::NotThreadLocal, unit.address_space(ir::Space::Shared));
  array->setAlignment(llvm::Align(local_alignment));
  return array;
}

Value* KernelEmitter::source_lane(const ir::Op& shuffle) {
  Value* own = thread_id();
  if (shuffle.code == Opcode::ShuffleXor)
    return b.CreateAnd(b.CreateXor(own, operand(shuffle, 1)), target.warp_size - 1);
  Value* within_group = b.CreateSub(operand(shuffle, 2), b.getInt32(1));
  Value* group = b.CreateAnd(own, b.CreateAnd(b.CreateNot(within_group), target.warp_size - 1));
  return b.CreateOr(group, b.CreateAnd(operand(shuffle, 1), within_group));
}

Value* KernelEmitter::emit_shuffle(const ir::Op& op) {
  Value* value = operand(op, 0);
  Values words = to_words(to_memory(b, value), 32);
  for (Value*& word : words) word = shuffle_word(op, word);
  return from_memory(b, from_words(words, unit.memory_type(op.result()->type)), op.result()->type);
}

Values KernelEmitter::to_words(Value* value, unsigned bits) {
  const unsigned size = value->getType()->getPrimitiveSizeInBits();
  const unsigned count = llvm::divideCeil(size, bits);
  if (size % bits != 0) value = b.CreateZExt(b.CreateBitCast(value, b.getIntNTy(size)), b.getIntNTy(count * bits));
  if (count == 1) return {b.CreateBitCast(value, b.getIntNTy(bits))};
  value = b.CreateBitCast(value, llvm::FixedVectorType::get(b.getIntNTy(bits), count));
  Values words;
  for (unsigned n = 0; n < count; ++n) words.push_back(b.CreateExtractElement(value, n));
  return words;
}

Value* KernelEmitter::from_words(llvm::ArrayRef<Value*> words, llvm::Type* type) {
  Value* value = words[0];
  if (words.size() > 1) {
    value = llvm::PoisonValue::get(llvm::FixedVectorType::get(words[0]->getType(), words.size()));
    for (size_t n = 0; n < words.size(); ++n) value = b.CreateInsertElement(value, words[n], n);
  }
  const unsigned size = type->getPrimitiveSizeInBits(), padded = value->getType()->getPrimitiveSizeInBits();
  if (size != padded) value = b.CreateTrunc(b.CreateBitCast(value, b.getIntNTy(padded)), b.getIntNTy(size));
  return b.CreateBitCast(value, type);
}

} // namespace sparsec::backends
