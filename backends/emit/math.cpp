// The math functions. Most are calls that math_library.cpp resolves to libclc; here are the ones where libclc is
// inexact or slow.
#include <numbers>

#include "backends/emit/arithmetic.h"

namespace sparsec::backends {
namespace {

using ir::Opcode;
using llvm::Value;
using Operands = llvm::ArrayRef<Value*>;

Value* real(Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }

Value* multiply_add(Builder& b, Value* x, Value* y, Value* z) {
  return b.CreateIntrinsic(x->getType(), llvm::Intrinsic::fmuladd, {x, y, z});
}

/// NaN stays NaN.
Value* clamp(const Unit& unit, Builder& b, Value* x, double low, double high) {
  if (unit.machine.has_nan_minimum && x->getType()->getScalarType()->isFloatTy())
    return b.CreateMinimum(b.CreateMaximum(x, real(x, low)), real(x, high));
  x = b.CreateSelect(b.CreateFCmpOGT(real(x, low), x), real(x, low), x);
  return b.CreateSelect(b.CreateFCmpOLT(real(x, high), x), real(x, high), x);
}

Value* call_libclc(const Unit& unit, Builder& b, std::string_view name, Operands operands) {
  llvm::Type* type = operands[0]->getType()->getScalarType();
  const std::string symbol =
      concat("_Z", name.size(), name, std::string(operands.size(), type->isFloatTy() ? 'f' : 'd'));
  const llvm::SmallVector<llvm::Type*> parameters(operands.size(), type);
  const auto function = unit.module.getOrInsertFunction(symbol, llvm::FunctionType::get(type, parameters, false));
  return lane_by_lane(b, operands, [&](Operands scalars) { return b.CreateCall(function, scalars); });
}

/// x - n ln 2. The first part of the constant is short, so that its product with a small integer is exact.
Value* subtract_ln2_times(Builder& b, Value* x, Value* n) {
  constexpr double head = 0x1.62ep-1;
  return multiply_add(b, n, real(x, head - std::numbers::ln2), multiply_add(b, n, real(x, -head), x));
}

/// Beyond these, e^x in f32 is 0 or infinite.
Value* clamp_exp_argument(const Unit& unit, Builder& b, Value* x) { return clamp(unit, b, x, -105, 90); }

/// e^x or 2^x as 2^n e^r, with |r| <= ln 2 / 2. Unlike libclc's it has no division, and keeps subnormal results.
Value* exponential_f32(const Unit& unit, Builder& b, Value* x, bool base_two) {
  // Adding this rounds to an integer, and leaves it in the low bits.
  Value* shifter = real(x, 0x1.8p23);
  x = base_two ? clamp(unit, b, x, -152, 130) : clamp_exp_argument(unit, b, x);
  Value* shifted = base_two ? b.CreateFAdd(x, shifter) : multiply_add(b, x, real(x, std::numbers::log2e), shifter);
  Value* n = b.CreateFSub(shifted, shifter);
  Value* r = base_two ? b.CreateFMul(b.CreateFSub(x, n), real(x, std::numbers::ln2)) : subtract_ln2_times(b, x, n);

  Value* power = real(x, 1.0 / 5040);
  for (const int factorial : {720, 120, 24, 6, 2, 1, 1}) power = multiply_add(b, power, r, real(x, 1.0 / factorial));

  // 2^n may be beyond f32 where the result is not, so it goes in as two factors.
  llvm::Type* words = x->getType()->getWithNewType(b.getInt32Ty());
  Value* exponent = b.CreateSub(b.CreateBitCast(shifted, words), b.CreateBitCast(shifter, words));
  Value* half = b.CreateAShr(exponent, 1);
  for (Value* part : {half, b.CreateSub(exponent, half)}) {
    Value* biased = b.CreateAdd(part, llvm::ConstantInt::get(words, 127));
    power = b.CreateFMul(power, b.CreateBitCast(b.CreateShl(biased, 23), x->getType()));
  }
  return power;
}

/// By the hardware's 2^t, which is good to 2 ulp. For e^x, the rounding error of t = x / ln 2 is a last factor.
Value* nvidia_exponential_f32(const Unit& unit, Builder& b, Value* x, bool base_two) {
  const auto power_of_two = [&](Value* t) {
    return lane_by_lane(b, t, [&](Operands lane) { return b.CreateUnaryIntrinsic(llvm::Intrinsic::exp2, lane[0]); });
  };
  if (base_two) return power_of_two(x);
  x = clamp_exp_argument(unit, b, x);
  Value* t = b.CreateFMul(x, real(x, std::numbers::log2e));
  Value* correction = b.CreateFAdd(subtract_ln2_times(b, x, t), real(x, 1));
  return b.CreateFMul(power_of_two(t), correction);
}

/// The exact remainder of f64s by long division, one bit a step. LLVM's is approximate on GPUs, and so is libclc's
/// for subnormal or distant operands.
llvm::Function* remainder_function(const Unit& unit) {
  constexpr llvm::StringLiteral name = "sparsec.remainder";
  if (llvm::Function* known = unit.module.getFunction(name)) return known;
  llvm::Type* f64 = unit.type(ir::Scalar::F64);
  llvm::Function* function = unit.add_function(name, f64, {f64, f64});
  const auto block = [&] { return llvm::BasicBlock::Create(unit.context(), "", function); };
  llvm::BasicBlock *entry = block(), *scale_up = block(), *subtract = block(), *done = block(), *invalid = block();

  Builder b(entry);
  Value* x = function->getArg(0);
  Value* dividend = b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
  Value* divisor = b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, function->getArg(1));
  Value* is_finite = b.CreateFCmpOLT(dividend, llvm::ConstantFP::getInfinity(f64));
  b.CreateCondBr(b.CreateAnd(is_finite, b.CreateFCmpOGT(divisor, real(x, 0))), scale_up, invalid);

  b.SetInsertPoint(scale_up);
  llvm::PHINode* largest = b.CreatePHI(f64, 2);
  Value* doubled = b.CreateFAdd(largest, largest);
  largest->addIncoming(divisor, entry);
  largest->addIncoming(doubled, scale_up);
  b.CreateCondBr(b.CreateFCmpOLE(doubled, dividend), scale_up, subtract);

  // The rest is always under twice the multiple, so each subtraction is exact.
  b.SetInsertPoint(subtract);
  llvm::PHINode* rest = b.CreatePHI(f64, 2);
  llvm::PHINode* multiple = b.CreatePHI(f64, 2);
  Value* fits = b.CreateFCmpOGE(rest, multiple);
  Value* reduced = b.CreateSelect(fits, b.CreateFSub(rest, multiple), rest);
  rest->addIncoming(dividend, scale_up);
  rest->addIncoming(reduced, subtract);
  multiple->addIncoming(largest, scale_up);
  multiple->addIncoming(b.CreateFMul(multiple, real(x, 0.5)), subtract);
  b.CreateCondBr(b.CreateFCmpOGT(multiple, divisor), subtract, done);

  b.SetInsertPoint(done);
  b.CreateRet(b.CreateCopySign(reduced, x));
  b.SetInsertPoint(invalid);
  b.CreateRet(llvm::ConstantFP::getNaN(f64));
  return function;
}

Value* remainder(const Unit& unit, Builder& b, Operands operands) {
  llvm::Function* function = remainder_function(unit);
  return lane_by_lane(b, operands, [&](Operands x) {
    Value* wide =
        b.CreateCall(function, {b.CreateFPCast(x[0], b.getDoubleTy()), b.CreateFPCast(x[1], b.getDoubleTy())});
    return b.CreateFPCast(wide, x[0]->getType());
  });
}

} // namespace

Value* emit_math(const Unit& unit, Builder& b, Opcode code, Operands x) {
  const bool is_f32 = x[0]->getType()->getScalarType()->isFloatTy();
  switch (code) {
  case Opcode::Sqrt: return b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x[0]);
  case Opcode::Rsqrt: return b.CreateFDiv(real(x[0], 1), b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x[0]));
  case Opcode::Floor: return b.CreateUnaryIntrinsic(llvm::Intrinsic::floor, x[0]);
  case Opcode::Ceil: return b.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, x[0]);
  case Opcode::Rem: return remainder(unit, b, x);
  case Opcode::Pow:
    // libclc overflows on the largest exponents. From 2^64 on, all give the same: 0, 1 or infinity.
    return call_libclc(unit, b, "pow", {x[0], clamp(unit, b, x[1], -0x1p64, 0x1p64)});
  case Opcode::Exp:
  case Opcode::Exp2:
    if (!is_f32) break;
    if (unit.machine.family == ir::Family::Nvidia) return nvidia_exponential_f32(unit, b, x[0], code == Opcode::Exp2);
    return exponential_f32(unit, b, x[0], code == Opcode::Exp2);
  default: break;
  }
  return call_libclc(unit, b, ir::info(code).spelling, x);
}

} // namespace sparsec::backends
