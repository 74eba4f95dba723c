// Links the embedded bitcode of libclc (Apache 2.0 with LLVM exceptions), and stands in for libm on old processors.
#include "backends/math_library.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Linker/Linker.h>

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "sparsec_math_begin: .incbin \"" SPARSEC_MATH_BITCODE "\"\n"
    "sparsec_math_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char sparsec_math_begin[], sparsec_math_end[];

namespace sparsec::backends {
namespace {

using llvm::Value;

void link_libclc(const Unit& unit) {
  std::vector<std::string> wanted;
  for (const llvm::Function& function : unit.module)
    if (function.isDeclaration() && function.getName().starts_with("_Z")) wanted.emplace_back(function.getName());
  if (wanted.empty()) return;

  const llvm::StringRef bitcode(sparsec_math_begin, sparsec_math_end - sparsec_math_begin);
  auto library = llvm::cantFail(llvm::getLazyBitcodeModule({bitcode, "libclc"}, unit.context()));
  llvm::cantFail(library->materializeMetadata());
  while (!library->named_metadata_empty()) library->eraseNamedMetadata(&*library->named_metadata_begin());
  library->setTargetTriple(unit.module.getTargetTriple());
  library->setDataLayout(unit.module.getDataLayout());
  if (llvm::Linker::linkModules(unit.module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    throw Failure{{}, "cannot link the math library"};

  for (const std::string& name : wanted) {
    llvm::Function& function = *unit.module.getFunction(name);
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.removeFnAttr("target-features");
    function.removeFnAttr("frame-pointer");
    set_machine(function, unit.machine);
  }
}

Value* real(Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }
Value* magnitude(Builder& b, Value* x) { return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }

Value* round_to_integer(Builder& b, llvm::Intrinsic::ID kind, Value* x) {
  // Every float from here up is an integer, so adding this rounds.
  Value* integral = real(x, x->getType()->getScalarType()->isFloatTy() ? 0x1p23 : 0x1p52);
  Value* size = magnitude(b, x);
  Value* rounded = b.CreateFSub(b.CreateFAdd(size, integral), integral);
  Value* original = size;
  if (kind == llvm::Intrinsic::floor || kind == llvm::Intrinsic::ceil) {
    rounded = b.CreateCopySign(rounded, x);
    original = x;
  }
  if (kind != llvm::Intrinsic::rint) {
    const bool up = kind == llvm::Intrinsic::ceil;
    Value* wrong_side = up ? b.CreateFCmpOLT(rounded, original) : b.CreateFCmpOGT(rounded, original);
    rounded = b.CreateSelect(wrong_side, b.CreateFAdd(rounded, real(x, up ? 1 : -1)), rounded);
  }
  Value* is_small = b.CreateFCmpOLT(size, integral);
  return b.CreateSelect(is_small, b.CreateCopySign(rounded, x), x);
}

/// Two floats of half the precision whose sum is `x` (Veltkamp).
std::pair<Value*, Value*> split(Builder& b, Value* x) {
  Value* scaled = b.CreateFMul(x, real(x, 0x1p27 + 1));
  Value* head = b.CreateFSub(scaled, b.CreateFSub(scaled, x));
  return {head, b.CreateFSub(x, head)};
}

/// x y + z with the rounding errors of the product (Dekker) and of the sum (Knuth) added back. Not always the
/// correctly rounded result, but exact wherever libclc relies on cancellation.
Value* multiply_add(Builder& b, Value* x, Value* y, Value* z) {
  if (x->getType()->isFloatTy()) {
    const auto wide = [&](Value* narrow) { return b.CreateFPExt(narrow, b.getDoubleTy()); };
    Value* wide_x = wide(x);
    Value* product = b.CreateFMul(wide_x, wide(y));
    return b.CreateFPTrunc(b.CreateFAdd(product, wide(z)), x->getType());
  }
  Value* product = b.CreateFMul(x, y);
  const auto [x_head, x_tail] = split(b, x);
  const auto [y_head, y_tail] = split(b, y);
  Value* error = b.CreateFNeg(product);
  for (Value* x_part : {x_head, x_tail})
    for (Value* y_part : {y_head, y_tail}) error = b.CreateFAdd(error, b.CreateFMul(x_part, y_part));

  Value* sum = b.CreateFAdd(product, z);
  Value* z_taken = b.CreateFSub(sum, product);
  Value* product_lost = b.CreateFSub(product, b.CreateFSub(sum, z_taken));
  error = b.CreateFAdd(b.CreateFAdd(product_lost, b.CreateFSub(z, z_taken)), error);
  // Overflow makes the error NaN, and adding a zero error could lose the sign of a zero sum.
  Value* corrects = b.CreateFCmpONE(error, real(x, 0));
  return b.CreateSelect(corrects, b.CreateFAdd(sum, error), sum);
}

void expand_fusing_and_rounding(llvm::Module& module) {
  using namespace llvm::Intrinsic;
  for (llvm::Function& function : module) {
    const ID kind = function.getIntrinsicID();
    if (!llvm::is_contained<ID>({llvm::Intrinsic::fma, llvm::Intrinsic::floor, llvm::Intrinsic::ceil,
                                 llvm::Intrinsic::trunc, llvm::Intrinsic::rint},
                                kind))
      continue;
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      Builder b(call);
      Value* x = call->getArgOperand(0);
      call->replaceAllUsesWith(kind == llvm::Intrinsic::fma
                                   ? multiply_add(b, x, call->getArgOperand(1), call->getArgOperand(2))
                                   : round_to_integer(b, kind, x));
      call->eraseFromParent();
    }
  }
}

} // namespace

void link_math_library(const Unit& unit) {
  link_libclc(unit);
  if (!unit.machine.fuses_and_rounds) expand_fusing_and_rounding(unit.module);
}

} // namespace sparsec::backends
