// The hooks for NVIDIA GPUs.
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "backends/targets/targets.h"

namespace sparsec::backends {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

/// How an access splits into instructions, each of which moves `registers` words.
struct Pieces {
  int count, bytes, word_bytes, registers;

  Pieces(int total_bytes, int alignment, int element_bytes)
      : count(total_bytes / alignment), bytes(total_bytes / count),
        word_bytes(std::min(bytes, std::max(element_bytes, 4))), registers(bytes / word_bytes) {}

  /// PTX has no register narrower than 16 bits.
  int register_bits() const { return std::max(8 * word_bytes, 16); }
  std::string constraint() const { return word_bytes == 8 ? "l" : word_bytes == 4 ? "r" : "h"; }
  std::string suffix() const { return concat(registers > 1 ? concat(".v", registers) : "", ".b", 8 * word_bytes); }

  /// "{$1, $2}", or "$1" for one register.
  std::string operands(int first) const {
    const std::string list = join(llvm::seq(first, first + registers), ", ", [](int n) { return concat('$', n); });
    return registers > 1 ? concat('{', list, '}') : list;
  }
};

class NvptxEmitter final : public KernelEmitter {
public:
  using KernelEmitter::KernelEmitter;

private:
  llvm::Function* declare(const ir::Op& kernel, llvm::ArrayRef<llvm::Type*> parameters) override {
    llvm::Function* function = unit.add_function(kernel.attributes.text("name"), b.getVoidTy(), parameters);
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    function->setCallingConv(llvm::CallingConv::PTX_Kernel);
    function->setConvergent();
    function->addFnAttr("nvvm.reqntid", concat(kernel.attributes.integer("threads")));
    // With no figure, ptxas picks an occupancy itself and spills to reach it.
    function->addFnAttr("nvvm.minctasm", concat(std::max<int64_t>(kernel.attributes.integer("min_blocks"), 1)));
    return function;
  }

  Values emit_op(const ir::Op& op) override {
    if (op.code == ir::Opcode::Mul && unit.type(op.result()->type)->isIntegerTy(64))
      if (Value* product = widening_product(operand(op, 0), operand(op, 1))) return {product};
    return KernelEmitter::emit_op(op);
  }

  /// The i32 that was extended to give this i64, if there is one.
  Value* narrow(Value* wide, bool is_signed) {
    if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(wide)) {
      const bool fits = is_signed ? known->getValue().isSignedIntN(32) : known->getValue().isIntN(32);
      return fits ? b.CreateTrunc(wide, b.getInt32Ty()) : nullptr;
    }
    const auto* cast = llvm::dyn_cast<llvm::CastInst>(wide);
    const auto extension = is_signed ? llvm::Instruction::SExt : llvm::Instruction::ZExt;
    return cast && cast->getOpcode() == extension && cast->getSrcTy()->isIntegerTy(32) ? cast->getOperand(0) : nullptr;
  }

  // One instruction with the addition that follows, where a 64-bit product takes four. LLVM misses it if an operand
  // was extended in another block, or by its load.
  Value* widening_product(Value* x, Value* y) {
    for (const bool is_signed : {false, true}) {
      Value *narrow_x = narrow(x, is_signed), *narrow_y = narrow(y, is_signed);
      if (!narrow_x || !narrow_y) continue;
      auto* type = llvm::FunctionType::get(b.getInt64Ty(), {b.getInt32Ty(), b.getInt32Ty()}, false);
      const char* text = is_signed ? "mul.wide.s32 $0, $1, $2;" : "mul.wide.u32 $0, $1, $2;";
      return b.CreateCall(llvm::InlineAsm::get(type, text, "=l,r,r", /*hasSideEffects=*/false), {narrow_x, narrow_y});
    }
    return nullptr;
  }

  Value* thread_id() override { return b.CreateIntrinsic(intrinsic::nvvm_read_ptx_sreg_tid_x, {}); }
  Value* block_id(int axis) override {
    return b.CreateIntrinsic(axis == 0 ? intrinsic::nvvm_read_ptx_sreg_ctaid_x : intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                             {});
  }
  Value* grid_size(int axis) override {
    return b.CreateIntrinsic(
        axis == 0 ? intrinsic::nvvm_read_ptx_sreg_nctaid_x : intrinsic::nvvm_read_ptx_sreg_nctaid_y, {});
  }

  Value* all_lanes() { return b.getInt32(~0U); }
  void barrier(const ir::Op& op) override {
    const int64_t threads = op.attributes.integer("threads");
    if (threads > 0) b.CreateIntrinsic(intrinsic::nvvm_barrier_cta_sync_count, {b.getInt32(1), b.getInt32(threads)});
    else b.CreateIntrinsic(intrinsic::nvvm_barrier_cta_sync_aligned_all, {b.getInt32(0)});
  }
  void warp_barrier(const ir::Op&) override { b.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, {all_lanes()}); }
  Value* ballot(const ir::Op&, Value* condition) override {
    return b.CreateIntrinsic(intrinsic::nvvm_vote_ballot_sync, {all_lanes(), condition});
  }
  Value* any(const ir::Op&, Value* condition) override {
    return b.CreateIntrinsic(intrinsic::nvvm_vote_any_sync, {all_lanes(), condition});
  }

  Value* shuffle_word(const ir::Op& op, Value* word) override {
    constexpr int last_lane = 31;
    if (op.code == ir::Opcode::ShuffleXor)
      return b.CreateIntrinsic(intrinsic::nvvm_shfl_sync_bfly_i32,
                               {all_lanes(), word, operand(op, 1), b.getInt32(last_lane)});
    // The second byte holds the bits of the lane number that stay this thread's own.
    Value* segments = b.CreateOr(b.CreateShl(b.CreateSub(b.getInt32(32), operand(op, 2)), 8), last_lane);
    return b.CreateIntrinsic(intrinsic::nvvm_shfl_sync_idx_i32, {all_lanes(), word, operand(op, 1), segments});
  }

  // LLVM has no cache hints, and makes a branch of a mask. A branch keeps ptxas from issuing several loads together.
  static bool needs_assembly(const Access& access) {
    return access.space != ir::Space::Private && (access.mask || access.streaming);
  }

  static Pieces pieces_of(const Access& access) {
    return {access.bytes, int(access.alignment.value()), int(access.type->getScalarSizeInBits() / 8)};
  }

  static std::string qualifiers(const Access& access) {
    return concat(access.space == ir::Space::Shared ? ".shared" : ".global", access.streaming ? ".cs" : "");
  }

  Value* assembly(llvm::Type* result, const std::string& text, const std::string& constraints,
                  llvm::ArrayRef<Value*> inputs) {
    llvm::SmallVector<llvm::Type*> types;
    for (Value* input : inputs) types.push_back(input->getType());
    auto* type = llvm::FunctionType::get(result, types, false);
    return b.CreateCall(llvm::InlineAsm::get(type, text, constraints, /*hasSideEffects=*/true), inputs);
  }

  Value* load(const Access& access) override {
    if (!needs_assembly(access)) return KernelEmitter::load(access);
    const Pieces pieces = pieces_of(access);
    const int address = pieces.registers, mask = address + 1;
    std::string before, after, constraints;
    Values inputs = {access.address};
    for (int n = 0; n < pieces.registers; ++n) constraints += concat('=', pieces.constraint(), ',');
    constraints += 'l';
    if (access.mask) {
      // A predicated load leaves its registers' old contents alive, around the whole enclosing loop. Copying from a
      // register that was never written ends that, and ptxas drops the copy.
      before = concat("{ .reg .b", pieces.register_bits(), " any;");
      for (int n = 0; n < pieces.registers; ++n) before += concat(" mov.b", pieces.register_bits(), " $", n, ", any;");
      before += concat(" @$", mask, ' ');
      after = " }";
      constraints += ",b";
      inputs.push_back(access.mask);
    }

    llvm::Type* word = b.getIntNTy(pieces.register_bits());
    llvm::Type* result =
        pieces.registers == 1
            ? word
            : llvm::StructType::get(b.getContext(), llvm::SmallVector<llvm::Type*>(pieces.registers, word));
    Values words;
    for (int piece = 0; piece < pieces.count; ++piece) {
      const std::string text = concat(before, "ld", qualifiers(access), access.constant ? ".nc" : "", pieces.suffix(),
                                      ' ', pieces.operands(0), ", [$", address, '+', piece * pieces.bytes, "];", after);
      Value* loaded = assembly(result, text, constraints, inputs);
      if (pieces.registers == 1) words.push_back(b.CreateTrunc(loaded, b.getIntNTy(8 * pieces.word_bytes)));
      else
        for (int n = 0; n < pieces.registers; ++n) words.push_back(b.CreateExtractValue(loaded, n));
    }
    return from_words(words, access.type);
  }

  void store(const Access& access, Value* value) override {
    if (!needs_assembly(access)) return KernelEmitter::store(access, value);
    const Pieces pieces = pieces_of(access);
    const Values words = to_words(value, 8 * pieces.word_bytes);
    for (int piece = 0; piece < pieces.count; ++piece) {
      Values inputs = {access.address};
      std::string constraints = "l", predicate;
      for (Value* word : llvm::ArrayRef(words).slice(piece * pieces.registers, pieces.registers)) {
        inputs.push_back(b.CreateZExt(word, b.getIntNTy(pieces.register_bits())));
        constraints += concat(',', pieces.constraint());
      }
      if (access.mask) {
        predicate = concat("@$", inputs.size(), ' ');
        inputs.push_back(access.mask);
        constraints += ",b";
      }
      const std::string text = concat(predicate, "st", qualifiers(access), pieces.suffix(), " [$0+",
                                      piece * pieces.bytes, "], ", pieces.operands(1), ';');
      assembly(b.getVoidTy(), text, constraints + ",~{memory}", inputs);
    }
  }

  llvm::SyncScope::ID atomic_scope() override { return b.getContext().getOrInsertSyncScopeID("device"); }
  void prefetch(Value* address) override { assembly(b.getVoidTy(), "prefetch.global.L2 [$0];", "l", address); }
};

} // namespace

std::unique_ptr<KernelEmitter> nvptx_emitter(const Unit& unit, const ir::Target& target) {
  return std::make_unique<NvptxEmitter>(unit, target);
}

} // namespace sparsec::backends
