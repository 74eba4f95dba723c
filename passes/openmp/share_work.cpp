// Sizes each target region for the machine, and shares its loops among teams and threads. Afterwards the region's first
// number is its teams and `threads` their size, and a `parallel`'s operand is how many of those threads it uses.
// Whatever one thread runs alone (a CPU's team, a nested `parallel`) is plain code. Leaves no `omp.loop` or
// `omp.query`.
#include "passes/indexing.h"
#include "passes/openmp/region.h"
#include "passes/pipeline.h"

namespace sparsec::passes {
namespace {

constexpr int most_threads = 1024, spmd_threads = 256, generic_threads = 128;
constexpr int64_t most_gpu_teams = 1 << 22, most_cpu_teams = 256;
constexpr int teams_per_processor = 8; // where a trip count does not decide, or each team ends in a reduction
constexpr int cpu_grain = 4096;        // trips that are worth a team, if they hold no loop

class Sharer {
public:
  Sharer(Rewriter& host, const Op& target, const Target& machine)
      : host(host), b(host.b), target(target), machine(machine), limit(host(target.operands.back())),
        threads(block_size()) {}

  void run() {
    Attributes attributes = target.attributes;
    attributes.set("threads", threads);
    const Val teams = team_count().named("teams");
    Rewriter device = host.nested([this](Rewriter& rewriter, const Op& op) { return lower(rewriter, op); });
    b.create(Opcode::Offload, {teams, limit}, attributes, {device.region_like(target.region())});
  }

private:
  /// Whole warps: what the largest `parallel` asks for, within the limit.
  int block_size() const {
    const Ops parallels = outermost(target, is_parallel);
    if (!machine.is_gpu() || parallels.empty()) return 1;
    const int64_t stated = limit.known().value_or(0);
    const int64_t usual = stated ? stated : target.attributes.text("mode") == "spmd" ? spmd_threads : generic_threads;
    int64_t wanted = 1;
    for (const Op* parallel : parallels) {
      const int64_t asked = host(parallel->operands[0]).known().value_or(0);
      wanted = std::max(wanted, asked > 0 ? asked : usual);
    }
    const int room = most_threads - (target.attributes.text("mode") == "generic" ? machine.warp_size : 0);
    wanted = std::min<int64_t>({wanted, stated ? stated : room, room});
    return int((wanted + machine.warp_size - 1) / machine.warp_size * machine.warp_size);
  }

  Val team_count() const {
    const Val asked = host(target.operands[target.operands.size() - 2]);
    if (!asked.is(0)) return min(asked, most_gpu_teams);
    if (!target.attributes.has("teams")) return b.i64(1);
    auto resident = [&] { return b.create_one(Opcode::Processors, {}, Scalar::I64) * teams_per_processor; };
    const Op* loop = grid_loop(target);
    if (!loop || target.region().encloses(loop->operands[0]->home()))
      return machine.is_gpu() ? resident() : b.i64(most_cpu_teams);
    const Val trips = host(loop->operands[0]);
    if (!machine.is_gpu()) {
      auto repeats = [](const Op& op) {
        return op.code == Opcode::For || op.code == Opcode::While || op.code == Opcode::Trips;
      };
      return clamp(ceil_div(trips, outermost(*loop, repeats).empty() ? cpu_grain : 1), 1, most_cpu_teams);
    }
    const Val teams = clamp(ceil_div(trips, loop->attributes.has("threads") ? threads : 1), 1, most_gpu_teams);
    const bool reduces =
        holds(target, [](const Op& op) { return op.code == Opcode::Combine && op.attributes.has("teams"); });
    return reduces ? min(teams, resident()) : teams;
  }

  bool lower(Rewriter& rewriter, const Op& op) {
    const bool in_team = threads > 1 && enclosing_parallels(op) == 1;
    const Val thread = in_team ? b.thread_id() : b.i32(0), team_size = in_team ? active : b.i64(1);
    switch (op.code) {
    case Opcode::Parallel: lower_parallel(rewriter, op); return true;
    case Opcode::Trips: share_trips(rewriter, op, {resize(thread, Scalar::I64), team_size}); return true;
    case Opcode::TeamBarrier: return !in_team;
    case Opcode::Guard:
      if (threads == 1) rewriter.bind_results(op, rewriter.inline_region(op.region(), {}));
      return threads == 1;
    case Opcode::Query: {
      const std::string what = op.attributes.text("what");
      rewriter.bind(op.result(), what == "team"     ? b.block_id()
                                 : what == "teams"  ? b.grid_size()
                                 : what == "thread" ? thread
                                                    : team_size.to(Scalar::I32));
      return true;
    }
    case Opcode::Combine:
      if (in_team || op.attributes.has("teams")) return false;
      fold_into(rewriter, op, rewriter(op.operands[1]));
      return true;
    default: return false;
    }
  }

  void lower_parallel(Rewriter& rewriter, const Op& op) {
    if (threads == 1 || enclosing_parallels(op) > 0) {
      rewriter.inline_region(op.region(), {});
      return;
    }
    active = b.i64(threads);
    for (const Val most : {limit, rewriter(op.operands[0])})
      if (!most.is(0)) active = min(active, most);
    b.create(Opcode::Parallel, {active}, {}, {rewriter.region_like(op.region())});
  }

  struct Worker {
    Val number, of;
  };

  /// Calls `body` for each of the worker's chunks of `first..last`.
  void share_chunks(Val first, Val last, Worker worker, Val chunk, const std::function<void(Val, Val)>& body) {
    if (worker.of.is(1)) return body(first, last);
    const Val length = last - first;
    if (chunk.known().value_or(1) <= 0) {
      const Val share = ceil_div(length, worker.of), start = first + min(worker.number * share, length);
      return body(start, min(start + share, last));
    }
    chunk = min(chunk, max(length, 1));
    const Val start = first + worker.number * chunk;
    b.for_(start, last, worker.of * chunk, [&](Val at) { body(at, min(at + chunk, last)); });
  }

  /// With no chunk given, neighbours take neighbouring trips on a GPU, and a CPU's team takes one stretch of them.
  void share_trips(Rewriter& rewriter, const Op& loop, Worker thread) {
    const Vals operands = rewriter(loop.operands);
    const Val count = operands[0], team_chunk = operands[1], thread_chunk = operands[2];
    const Worker alone{b.i64(0), b.i64(1)};
    const Worker team = loop.attributes.has("teams")
                            ? Worker{resize(b.block_id(), Scalar::I64), resize(b.grid_size(), Scalar::I64)}
                            : alone;
    if (!loop.attributes.has("threads")) thread = alone;
    auto run = [&](Val first, Val last, Val step) {
      b.for_(first, last, step,
             [&](Val trip) { rewriter.inline_region(loop.region(), {trip.named(loop.region().argument(0)->name)}); });
    };
    if (machine.is_gpu() && team_chunk.is(0) && thread_chunk.is(0)) {
      const Val first = team.number * thread.of + thread.number;
      return run(first, count, team.of * thread.of);
    }
    share_chunks(b.i64(0), count, team, team_chunk, [&](Val first, Val last) {
      if (thread_chunk.is(0) || thread_chunk.is(1)) return run(first + thread.number, last, thread.of);
      share_chunks(first, last, thread, thread_chunk, [&](Val from, Val to) { run(from, to, b.i64(1)); });
    });
  }

  Rewriter& host;
  Builder& b;
  const Op& target;
  const Target& machine;
  Val limit;
  int threads;
  Val active; // the threads of the `parallel` at hand
};

} // namespace

void share_work(Module& module, Context& context) {
  if (!has_target_region(module)) return;
  module.target = context.target.name;
  rewrite(module, [&](Rewriter& host, const Op& op) {
    const bool is_next = op.code == Opcode::Offload && op.attributes.has("mode") && !op.attributes.has("threads");
    if (is_next) Sharer(host, op, context.target).run();
    return is_next;
  });
}

} // namespace sparsec::passes
