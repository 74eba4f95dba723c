// The strategy for independent points. A body whose accesses all run along the points is emitted for vectors too, and
// one scalar copy takes what is left. A GPU thread takes one vector; a CPU task takes a run of them.
#include "passes/schedule/strategies.h"

namespace sparsec::passes {
namespace {

constexpr int gpu_threads = 256;
constexpr int64_t most_gpu_blocks = 1 << 22, most_cpu_tasks = 256;

/// The points that are worth a task of their own.
int64_t cpu_grain(const Op& map) {
  bool loops = false;
  walk(map.region(), [&](const Op& op) { loops |= op.code == Opcode::For || op.code == Opcode::While; });
  return loops ? 512 : 16384;
}

} // namespace

void emit_map(Rewriter& host, const Op& map, const Context& context) {
  Builder& b = host.b;
  const bool on_gpu = context.target.is_gpu();
  const Anatomy anatomy(map, on_gpu);
  const Val count = host(map.operands[0]);
  const int lanes = anatomy.has_scattered_lanes || count.is(1) ? 1 : anatomy.vector_lanes(context.target.vector_bytes);
  auto run_point = [&](Val point) { host.nested().inline_region(map.region(), {point}); };
  auto run_points = [&](Val first, Val last) { b.for_(first, last, b.i64(1), run_point); };
  auto run_vector = [&](Val first) {
    Lanes run = Lanes::at(first, lanes);
    run.aligned = on_gpu;
    Instance(anatomy, host, run, b.boolean(true)).run(map.region());
  };
  const std::string schedule = "map: " + map.attributes.text("purpose");

  if (count.is(1)) return b.launch({count, 1}, schedule, [&] { run_point(b.i64(0)); });
  if (!on_gpu) {
    const Val share = max(ceil_div(count, most_cpu_tasks * 64) * 64, cpu_grain(map));
    return b.launch({ceil_div(count, share), 1}, schedule, [&] {
      const Val first = resize(b.block_id(), Scalar::I64) * share, last = min(first + share, count);
      const Val rest = lanes > 1 ? last - ((last - first) & (lanes - 1)) : first;
      if (lanes > 1) b.for_(first, rest, b.i64(lanes), run_vector);
      run_points(rest, last);
    });
  }
  const Val aligned = Instance::is_aligned(anatomy, host, lanes);
  const Val blocks = min(ceil_div(count, gpu_threads * lanes), most_gpu_blocks);
  b.launch({blocks, gpu_threads}, schedule, [&] {
    const Val block = b.block_id() * gpu_threads, thread = resize(block + b.thread_id(), Scalar::I64);
    b.for_(thread * lanes, count, blocks * (gpu_threads * lanes), [&](Val first) {
      if (lanes == 1) return run_point(first);
      const Val last = first + lanes;
      b.if_(aligned & (last <= count), [&] { run_vector(first); }, [&] { run_points(first, min(last, count)); });
    });
  });
}

} // namespace sparsec::passes
