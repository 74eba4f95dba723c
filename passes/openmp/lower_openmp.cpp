// Turns each target region, as share-work leaves it, into a launch. Variables that a `parallel` uses move to shared
// memory. Each reduction across teams gets a second launch, which folds the teams' results in a fixed order.
// Leaves no `omp` op.
#include <map>

#include "passes/indexing.h"
#include "passes/openmp/crew.h"
#include "passes/pipeline.h"

namespace sparsec::passes {
namespace {

constexpr int folding_threads = 256;

struct Instruction {
  std::string_view kind;
  Value* operand;
  bool negated = false;
};

/// The atomic instruction that does what the region of an `atomic.update` says, if there is one.
std::optional<Instruction> instruction_for(const Region& update) {
  using enum Opcode;
  const Value* old = update.argument(0);
  const Scalar type = old->type.scalar;
  Value* result = update.yielded()[0];
  if (type == Scalar::Bool) return {};
  if (!update.encloses(result->home()))
    return is_complex(type) ? std::nullopt : std::optional(Instruction{"exchange", result});
  // Wrapping arithmetic in a wider integer gives the same low bits.
  const bool widened = is_integer(type) && result->is(Convert) && is_integer(result->op->operands[0]->type.scalar);
  const Op* op = widened ? result->op->operands[0]->op : result->op;
  if (!op || op->operands.size() != 2) return {};
  auto is_old = [&](const Value* value) {
    return widened ? value->is(Convert) && value->op->operands[0] == old : value == old;
  };
  const size_t own = op->has(Commutes) && is_old(op->operands[1]);
  Value* operand = op->operands[1 - own];
  if (!is_old(op->operands[own]) || update.encloses(operand->home())) return {};
  if (op->code == Add || op->code == Sub) return Instruction{"add", operand, op->code == Sub};
  const bool exists =
      op->code == And || op->code == Or || op->code == Xor || (!widened && (op->code == Min || op->code == Max));
  return exists ? std::optional(Instruction{info(op->code).spelling, operand}) : std::nullopt;
}

bool lower_update(Rewriter& rewriter, const Op& op) {
  Builder& b = rewriter.b;
  const Val pointer = rewriter(op.operands[0]), index = rewriter(op.operands[1]);
  if (pointer.type().space == Space::Private) {
    const Val old = b.load(pointer, index);
    b.store(pointer, index, rewriter.inline_region(op.region(), {old})[0]);
    rewriter.bind(op.result(), old);
    return true;
  }
  const std::optional<Instruction> instruction = instruction_for(op.region());
  // The two parts of a complex number are added one after the other, so there is no old value to give.
  if (!instruction || (is_complex(pointer.scalar()) && is_used(op.result(), *op.parent))) return false;
  const Val operand = instruction->negated ? -rewriter(instruction->operand) : rewriter(instruction->operand);
  rewriter.bind(op.result(), b.atomic(instruction->kind, pointer, index, operand.to(pointer.scalar())));
  return true;
}

class Lowering {
public:
  Lowering(Rewriter& host, const Op& target, const Target& machine)
      : host(host), b(host.b), target(target), machine(machine), teams(host(target.operands[0])),
        threads(int(target.attributes.integer("threads"))) {}

  void run() {
    const Ops across_teams =
        outermost(target, [](const Op& op) { return op.code == Opcode::Combine && op.attributes.has("teams"); });
    for (const Op* combine : across_teams)
      partials[combine] = b.alloc(combine->operands[1]->type.scalar, teams).named("partials");
    const std::string mode = target.attributes.text("mode");
    const bool has_main_warp = mode == "generic" && threads > 1;
    Attributes attributes{{"threads", threads + (has_main_warp ? machine.warp_size : 0)},
                          {"schedule", "target region"}};
    for (const char* key : {"classified", "mode", "trip_count"})
      if (const Attribute* value = target.attributes.find(key)) attributes.set(key, *value);
    const Body body = [&](const Vals&) {
      emit_kernel(has_main_warp);
      return Vals{};
    };
    b.create(Opcode::Launch, {teams, b.i64(1)}, attributes, {{{}, body}});
    for (const Op* combine : across_teams) fold_partials(*combine);
  }

private:
  Crew crew_of(int size) const {
    return {b, size, machine.warp_size, [this] { b.barrier(); }};
  }

  void emit_kernel(bool has_main_warp) {
    const Rewriter::Hook lower = [this](Rewriter& rewriter, const Op& op) { return lower_anywhere(rewriter, op); };
    const Crew crew = crew_of(threads);
    Rewriter device = host.nested([&](Rewriter& rewriter, const Op& op) {
      if (op.code != Opcode::Parallel && op.code != Opcode::Guard) return lower(rewriter, op);
      crew.barrier();
      if (op.code == Opcode::Guard) {
        rewriter.bind_results(
            op, crew.broadcast([&] { return rewriter.inline_region(op.region(), {}); }, yielded_types(op)));
      } else {
        crew.run_parallel(rewriter, op, lower);
        crew.barrier();
      }
      return true;
    });
    const Values shared = shared_variables(target);
    for (const Op* local : outermost(target, [](const Op& op) { return op.code == Opcode::Local; })) {
      b.location = local->location;
      const Space space = contains(shared, local->result()) ? Space::Shared : Space::Private;
      device.bind_results(*local, {b.local(local->result()->type.scalar, local->attributes.integer("count"), space)});
    }
    b.location = target.location;
    if (has_main_warp) emit_state_machine(device, target, threads, machine.warp_size, lower);
    else device.inline_region(target.region(), {});
  }

  bool lower_anywhere(Rewriter& rewriter, const Op& op) {
    if (op.code == Opcode::Update) return lower_update(rewriter, op);
    if (op.code == Opcode::Combine) b.store(partials.at(&op), b.block_id(), rewriter(op.operands[1]));
    return op.code == Opcode::Combine || op.code == Opcode::Local;
  }

  void fold_partials(const Op& combine) {
    const Val results = partials.at(&combine);
    const Crew crew = crew_of(machine.is_gpu() ? folding_threads : 1);
    b.location = combine.location;
    b.launch({b.i64(1), crew.size}, "reduction across teams", [&] {
      Rewriter device = host.nested();
      const Val first = machine.is_gpu() ? resize(b.thread_id(), Scalar::I64) : b.i64(0);
      const Vals own =
          b.for_(first, teams, b.i64(crew.size), {device(combine.operands[2])}, [&](Val team, const Vals& sum) {
            return device.inline_region(combine.region(), {sum[0], results[team]});
          });
      crew.reduce(device, combine, own[0]);
    });
    b.free(results);
  }

  Rewriter& host;
  Builder& b;
  const Op& target;
  const Target& machine;
  Val teams;
  int threads;
  std::map<const Op*, Val> partials; // for each reduction across teams
};

} // namespace

void lower_openmp(Module& module, Context& context) {
  if (!has_target_region(module)) return;
  rewrite(module, [&](Rewriter& host, const Op& op) {
    if (op.code != Opcode::Offload) return false;
    if (!op.attributes.has("threads") || holds(op, [](const Op& inner) { return inner.has(OnTensor); })) {
      context.diagnostics.error(op.location,
                                "lower-openmp needs the passes from resolve-elements to share-work before it");
      return false;
    }
    Lowering(host, op, context.target).run();
    return true;
  });
  walk(*module.body, [](Op& op) {
    if (op.code == Opcode::Launch && op.attributes.text("mode").ends_with("spmd")) remove_idle_barriers(op);
  });
}

} // namespace sparsec::passes
