// Conversions between real types. Each rounds once, to nearest even, and none calls a helper library.
#include "backends/emit/arithmetic.h"

namespace sparsec::backends {
namespace {

using ir::Scalar;
using llvm::Value;

constexpr uint32_t f32_sign = 0x8000'0000, f32_infinity = 0x7f80'0000;
constexpr uint32_t f16_infinity = 0x7c00, f16_nan = 0x7e00, bf16_nan = 0x7fc0;
constexpr int f16_dropped_bits = 13;
constexpr uint32_t f16_rebias = (127 - 15) << 23;

/// Works on scalars, or on vectors of the lanes of `shape`.
class Converter {
public:
  Converter(const Machine& machine, Builder& b, llvm::Type* shape) : machine(machine), b(b), shape(shape) {}

  Value* widen_bf16(Value* bits) { return as_float(b.CreateShl(b.CreateZExt(bits, integers(32)), 16)); }

  Value* widen_f16(Value* bits) {
    if (machine.converts_f16) return b.CreateFPExt(b.CreateBitCast(bits, shaped(b.getHalfTy())), floats());
    Value* wide = b.CreateZExt(bits, integers(32));
    Value* sign = b.CreateShl(b.CreateAnd(wide, 0x8000), 16);
    Value* magnitude = b.CreateAnd(wide, 0x7fff);
    Value* placed = b.CreateShl(magnitude, f16_dropped_bits);
    // Scaling, unlike adding to the exponent, is right for subnormal numbers too.
    Value* finite = as_bits(b.CreateFMul(as_float(placed), real(0x1p112)));
    Value* is_special = b.CreateICmpUGE(magnitude, word(f16_infinity));
    return as_float(b.CreateOr(sign, b.CreateSelect(is_special, b.CreateOr(placed, f32_infinity), finite)));
  }

  Value* narrow_to_bf16(Value* x) {
    if (machine.converts_bf16) return b.CreateBitCast(b.CreateFPTrunc(x, shaped(b.getBFloatTy())), integers(16));
    Value* rounded = drop_bits(as_bits(x), 16);
    return b.CreateTrunc(b.CreateSelect(b.CreateFCmpUNO(x, x), word(bf16_nan), rounded), integers(16));
  }

  Value* narrow_to_f16(Value* x) {
    if (machine.converts_f16) return b.CreateBitCast(b.CreateFPTrunc(x, shaped(b.getHalfTy())), integers(16));
    Value* sign = b.CreateLShr(b.CreateAnd(as_bits(x), f32_sign), 16);
    Value* magnitude = b.CreateAnd(as_bits(x), ~f32_sign);
    Value* normal = drop_bits(b.CreateSub(magnitude, word(f16_rebias)), f16_dropped_bits);
    normal = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, normal, word(f16_infinity));
    // The last place of 0.5 in f32 is that of a subnormal f16, so the addition does the rounding.
    Value* subnormal = b.CreateSub(as_bits(b.CreateFAdd(as_float(magnitude), real(0.5))), as_bits(real(0.5)));
    Value* bits = b.CreateSelect(b.CreateICmpULT(magnitude, as_bits(real(0x1p-14))), subnormal, normal);
    bits = b.CreateSelect(b.CreateFCmpUNO(x, x), word(f16_nan), bits);
    return b.CreateTrunc(b.CreateOr(sign, bits), integers(16));
  }

  /// The f32 toward zero from an f64, made odd if inexact. Narrowing that gives what narrowing the f64 would.
  Value* round_to_odd(Value* x) {
    Value* nearest = b.CreateFPTrunc(x, floats());
    Value* back = b.CreateFPExt(nearest, x->getType());
    Value* back_size = b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, back);
    Value* overshot = b.CreateFCmpOGT(back_size, b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x));
    Value* toward_zero = b.CreateSub(as_bits(nearest), b.CreateZExt(overshot, integers(32)));
    return as_float(b.CreateOr(toward_zero, b.CreateZExt(b.CreateFCmpONE(back, x), integers(32))));
  }

  /// An integer as an f64 that narrows to 16 bits as the integer would.
  Value* to_sticky_f64(Value* integer, bool is_signed) {
    llvm::Type* type = integer->getType();
    if (type->getScalarSizeInBits() == 64) {
      // Above 2^52 an f64 may round, so the low bits fold into one that it keeps.
      constexpr uint64_t low = 0xfff;
      Value* sticky = b.CreateAdd(b.CreateAnd(integer, low), llvm::ConstantInt::get(type, low));
      Value* folded = b.CreateAnd(b.CreateOr(integer, sticky), ~low);
      Value* size = is_signed ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, integer, b.getFalse()) : integer;
      integer = b.CreateSelect(b.CreateIsNotNull(b.CreateLShr(size, 52)), folded, integer);
    }
    llvm::Type* doubles = shaped(b.getDoubleTy());
    return is_signed ? b.CreateSIToFP(integer, doubles) : b.CreateUIToFP(integer, doubles);
  }

  llvm::Type* shaped(llvm::Type* element) const { return shape->getWithNewType(element); }

private:
  /// Shifts right, rounding to nearest even.
  Value* drop_bits(Value* bits, int count) {
    Value* odd = b.CreateAnd(b.CreateLShr(bits, count), 1);
    return b.CreateLShr(b.CreateAdd(bits, b.CreateAdd(odd, word((1 << (count - 1)) - 1))), count);
  }

  llvm::Type* integers(unsigned bits) const { return shaped(b.getIntNTy(bits)); }
  llvm::Type* floats() const { return shaped(b.getFloatTy()); }
  Value* word(uint32_t value) const { return llvm::ConstantInt::get(integers(32), value); }
  Value* real(double value) const { return llvm::ConstantFP::get(floats(), value); }
  Value* as_bits(Value* x) { return b.CreateBitCast(x, integers(32)); }
  Value* as_float(Value* bits) { return b.CreateBitCast(bits, floats()); }

  const Machine& machine;
  Builder& b;
  llvm::Type* shape;
};

} // namespace

Value* emit_conversion(const Unit& unit, Builder& b, Value* value, Scalar from, Scalar to) {
  if (from == to) return value;
  Converter converter(unit.machine, b, value->getType());
  if (from == Scalar::F16) return emit_conversion(unit, b, converter.widen_f16(value), Scalar::F32, to);
  if (from == Scalar::BF16) return emit_conversion(unit, b, converter.widen_bf16(value), Scalar::F32, to);

  if (to == Scalar::F16 || to == Scalar::BF16) {
    if (from == Scalar::F64) value = converter.round_to_odd(value);
    else if (from == Scalar::F32 || ir::byte_size(from) < 4) value = emit_conversion(unit, b, value, from, Scalar::F32);
    else value = converter.round_to_odd(converter.to_sticky_f64(value, ir::is_signed(from)));
    return to == Scalar::F16 ? converter.narrow_to_f16(value) : converter.narrow_to_bf16(value);
  }

  llvm::Type* type = converter.shaped(unit.type(to));
  if (!ir::is_float(from)) {
    if (to == Scalar::Bool) return b.CreateIsNotNull(value);
    if (!ir::is_float(to)) return b.CreateIntCast(value, type, ir::is_signed(from));
    return ir::is_signed(from) ? b.CreateSIToFP(value, type) : b.CreateUIToFP(value, type);
  }
  if (to == Scalar::Bool) return b.CreateFCmpUNE(value, llvm::Constant::getNullValue(value->getType()));
  if (ir::is_float(to)) return b.CreateFPCast(value, type);
  return b.CreateIntrinsic(type, ir::is_signed(to) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat, value);
}

} // namespace sparsec::backends
