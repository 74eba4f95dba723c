// The hooks for GPU kernels that run on the host: the simulator is told of each access, and does what threads do
// together.
#include <llvm/Support/Path.h>

#include "backends/emit/runtime_call.h"
#include "backends/targets/cpu.h"
#include "backends/targets/targets.h"
#include "sparsec_sim.h"

namespace sparsec::backends {
namespace {

using llvm::Value;

class SimulatorEmitter final : public CpuEmitter {
public:
  using CpuEmitter::CpuEmitter;

private:
  /// The simulator tells instructions apart by the address of this text.
  Value* site(const ir::Op& op) {
    const ir::Location& at = op.location;
    if (!at.file) return unit.add_string(ir::info(op.code).spelling);
    return unit.add_string(concat(llvm::sys::path::filename(at.file->path).str(), ':', at.line, ':', at.column));
  }

  Value* thread_id() override { return SPARSEC_CALL(b, sparsec_sim_thread); }
  void barrier(const ir::Op& op) override {
    const int64_t threads = op.attributes.integer("threads");
    SPARSEC_CALL(b, sparsec_sim_barrier, b.getInt32(threads > 0), b.getInt32(threads), site(op));
  }
  void warp_barrier(const ir::Op& op) override { SPARSEC_CALL(b, sparsec_sim_warp_barrier, site(op)); }
  Value* ballot(const ir::Op& op, Value* condition) override {
    return SPARSEC_CALL(b, sparsec_sim_ballot, b.CreateZExt(condition, b.getInt32Ty()), site(op));
  }
  Value* shuffle_word(const ir::Op& op, Value* word) override {
    return SPARSEC_CALL(b, sparsec_sim_shuffle, word, source_lane(op), site(op));
  }
  Value* shared_array(const ir::Op& op, int64_t bytes) override {
    return SPARSEC_CALL(b, sparsec_sim_shared_array, b.getInt64(bytes), site(op));
  }

  void before_access(const Access& access) override {
    if (access.space == ir::Space::Private) return;
    const ir::Opcode code = access.op.code;
    Value* kind = b.getInt32(code == ir::Opcode::Load    ? SPARSEC_SIM_READ
                             : code == ir::Opcode::Store ? SPARSEC_SIM_WRITE
                                                         : SPARSEC_SIM_ATOMIC);
    Value* bytes = b.getInt32(access.bytes);
    Value* alignment = b.getInt32(access.alignment.value());
    if (access.space == ir::Space::Shared)
      SPARSEC_CALL(b, sparsec_sim_shared, access.address, bytes, alignment, kind, site(access.op));
    else SPARSEC_CALL(b, sparsec_sim_global, access.address, bytes, alignment, kind, site(access.op));
  }

  // A GPU leaves garbage there. NaN, or an index out of range, shows any code that counts on 0.
  Value* unloaded(llvm::Type* type) override { return llvm::Constant::getAllOnesValue(type); }
  void prefetch(Value*) override {}
};

} // namespace

std::unique_ptr<KernelEmitter> simulator_emitter(const Unit& unit, const ir::Target& target) {
  return std::make_unique<SimulatorEmitter>(unit, target);
}

} // namespace sparsec::backends
