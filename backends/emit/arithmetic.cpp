// Arithmetic that never traps and is never undefined, on scalars and vectors.
#include "backends/emit/arithmetic.h"

#include <llvm/IR/PatternMatch.h>

namespace sparsec::backends {
namespace {

using ir::Opcode;
using llvm::Value;
using Operands = llvm::ArrayRef<Value*>;

llvm::Constant* like(Value* value, int64_t integer) { return llvm::ConstantInt::getSigned(value->getType(), integer); }

Value* divide(Builder& b, Opcode code, bool is_signed, Value* dividend, Value* divisor) {
  // The hardware traps on these two divisors. With a constant divisor the builder folds the tests away.
  Value* by_zero = b.CreateIsNull(divisor);
  Value* negates =
      is_signed ? b.CreateICmpEQ(divisor, like(divisor, -1)) : llvm::ConstantInt::getFalse(by_zero->getType());
  Value* special = is_signed ? b.CreateOr(by_zero, negates) : by_zero;
  Value* safe = b.CreateSelect(special, like(divisor, 1), divisor);
  if (code == Opcode::Rem) return is_signed ? b.CreateSRem(dividend, safe) : b.CreateURem(dividend, safe);
  Value* quotient = is_signed ? b.CreateSDiv(dividend, safe) : b.CreateUDiv(dividend, safe);
  if (llvm::PatternMatch::match(special, llvm::PatternMatch::m_Zero())) return quotient;
  if (is_signed) quotient = b.CreateSelect(negates, b.CreateNeg(dividend), quotient);
  return b.CreateSelect(by_zero, like(dividend, 0), quotient);
}

Value* integer_op(Builder& b, Opcode code, bool is_signed, Operands x) {
  using namespace llvm::Intrinsic;
  const auto shift_count = [&] { return b.CreateAnd(x[1], x[1]->getType()->getScalarSizeInBits() - 1); };
  switch (code) {
  case Opcode::Add: return b.CreateAdd(x[0], x[1]);
  case Opcode::Sub: return b.CreateSub(x[0], x[1]);
  case Opcode::Mul: return b.CreateMul(x[0], x[1]);
  case Opcode::Div:
  case Opcode::Rem: return divide(b, code, is_signed, x[0], x[1]);
  case Opcode::Neg: return b.CreateNeg(x[0]);
  case Opcode::Abs: return is_signed ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x[0], b.getFalse()) : x[0];
  case Opcode::Min: return b.CreateBinaryIntrinsic(is_signed ? smin : umin, x[0], x[1]);
  case Opcode::Max: return b.CreateBinaryIntrinsic(is_signed ? smax : umax, x[0], x[1]);
  case Opcode::And: return b.CreateAnd(x[0], x[1]);
  case Opcode::Or: return b.CreateOr(x[0], x[1]);
  case Opcode::Xor: return b.CreateXor(x[0], x[1]);
  case Opcode::Not: return b.CreateNot(x[0]);
  case Opcode::Shl: return b.CreateShl(x[0], shift_count());
  case Opcode::Shr: return is_signed ? b.CreateAShr(x[0], shift_count()) : b.CreateLShr(x[0], shift_count());
  case Opcode::Popcount: return b.CreateUnaryIntrinsic(ctpop, x[0]);
  case Opcode::Clz: return b.CreateBinaryIntrinsic(ctlz, x[0], b.getFalse());
  case Opcode::Eq: return b.CreateICmpEQ(x[0], x[1]);
  case Opcode::Ne: return b.CreateICmpNE(x[0], x[1]);
  case Opcode::Lt: return is_signed ? b.CreateICmpSLT(x[0], x[1]) : b.CreateICmpULT(x[0], x[1]);
  case Opcode::Le: return is_signed ? b.CreateICmpSLE(x[0], x[1]) : b.CreateICmpULE(x[0], x[1]);
  default: return nullptr;
  }
}

/// Of two zeros it gives either, which costs half of what ordering them does.
Value* extreme(const Unit& unit, Builder& b, bool least, Value* x, Value* y) {
  if (unit.machine.has_nan_minimum && x->getType()->getScalarType()->isFloatTy())
    return least ? b.CreateMinimum(x, y) : b.CreateMaximum(x, y);
  Value* wins = least ? b.CreateFCmpOLT(x, y) : b.CreateFCmpOGT(x, y);
  Value* is_nan = b.CreateFCmpUNO(x, x);
  // A GPU joins two comparisons for free; a CPU has one instruction for the first comparison and its select.
  if (unit.machine.is_gpu()) return b.CreateSelect(b.CreateOr(wins, is_nan), x, y);
  return b.CreateSelect(is_nan, x, b.CreateSelect(wins, x, y));
}

Value* float_op(const Unit& unit, Builder& b, Opcode code, Operands x) {
  llvm::FastMathFlags fusable;
  fusable.setAllowContract();
  switch (code) {
  case Opcode::Add: return b.CreateFAddFMF(x[0], x[1], fusable);
  case Opcode::Sub: return b.CreateFSubFMF(x[0], x[1], fusable);
  case Opcode::Mul: return b.CreateFMulFMF(x[0], x[1], fusable);
  case Opcode::Div: return b.CreateFDiv(x[0], x[1]);
  case Opcode::Neg: return b.CreateFNeg(x[0]);
  case Opcode::Abs: return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x[0]);
  case Opcode::Min:
  case Opcode::Max: return extreme(unit, b, code == Opcode::Min, x[0], x[1]);
  case Opcode::Eq: return b.CreateFCmpOEQ(x[0], x[1]);
  case Opcode::Ne: return b.CreateFCmpUNE(x[0], x[1]);
  case Opcode::Lt: return b.CreateFCmpOLT(x[0], x[1]);
  case Opcode::Le: return b.CreateFCmpOLE(x[0], x[1]);
  default: return code == Opcode::Rem || (ir::info(code).traits & ir::Function) ? emit_math(unit, b, code, x) : nullptr;
  }
}

Value* bitcast(const Unit& unit, Builder& b, Value* value, const ir::Type& to) {
  llvm::Type* type = unit.memory_type(to);
  if (value->getType() == type) return value;
  value = value->getType()->isPointerTy() ? b.CreatePtrToInt(value, b.getInt64Ty()) : to_memory(b, value);
  if (type->isPointerTy()) return b.CreateIntToPtr(b.CreateBitCast(value, b.getInt64Ty()), type);
  return from_memory(b, b.CreateBitCast(value, type), to);
}

Value* gather_lanes(Builder& b, llvm::Type* type, Operands lanes) {
  const auto* shape = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (!shape) return lanes[0];
  if (lanes.size() == 1) return b.CreateVectorSplat(shape->getNumElements(), lanes[0]);
  Value* vector = llvm::PoisonValue::get(type);
  for (size_t lane = 0; lane < lanes.size(); ++lane) vector = b.CreateInsertElement(vector, lanes[lane], lane);
  return vector;
}

Value* extract(Builder& b, Value* vector, int at, int lanes) {
  if (lanes == 1) return b.CreateExtractElement(vector, at);
  return b.CreateShuffleVector(vector, llvm::to_vector(llvm::seq(at, at + lanes)));
}

} // namespace

Value* emit_arithmetic(const Unit& unit, Builder& b, const ir::Op& op, Operands x) {
  if (!op.has(ir::Pure) || x.empty()) return nullptr;
  const ir::Type& operand = op.operands[0]->type;
  const ir::Type& result = op.result()->type;
  switch (op.code) {
  case Opcode::Select: return b.CreateSelect(x[0], x[1], x[2]);
  case Opcode::Bitcast: return bitcast(unit, b, x[0], result);
  case Opcode::Complex:
  case Opcode::Vector: return gather_lanes(b, unit.type(result), x);
  case Opcode::Re: return extract(b, x[0], 0, 1);
  case Opcode::Im: return extract(b, x[0], 1, 1);
  case Opcode::Extract: return extract(b, x[0], op.attributes.integer("at"), result.lanes);
  default: break;
  }
  if (!operand.is_number()) {
    const bool compares = op.code == Opcode::Eq || op.code == Opcode::Ne;
    return compares ? integer_op(b, op.code, false, x) : nullptr;
  }
  if (ir::is_complex(operand.scalar) || ir::is_complex(result.scalar))
    refuse(op, "on complex numbers, which must be expanded first");
  if (op.code == Opcode::Convert) return emit_conversion(unit, b, x[0], operand.scalar, result.scalar);
  if (!ir::is_float(operand.scalar)) return integer_op(b, op.code, ir::is_signed(operand.scalar), x);
  if (ir::byte_size(operand.scalar) == 2) refuse(op, concat("on ", ir::spelling(operand.scalar), "; convert to f32"));
  return float_op(unit, b, op.code, x);
}

} // namespace sparsec::backends
