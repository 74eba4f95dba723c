// A scan in two launches: reduce, then scan (Merrill and Grimshaw, "Parallel Scan for Stream Architectures", 2009).
//
// The array is cut into a bounded number of chunks. The first launch sums each chunk but the last. In the second, a
// block adds up the sums before its chunk and scans the chunk from there. A short array is one chunk, so the first
// launch is empty. An array beyond the cache is read twice, where a scan that looks back would read it once; in return
// no block ever waits for another.
#include "passes/schedule/scan.h"

#include "passes/schedule/scan_block.h"

namespace sparsec::passes {
namespace {

using namespace ir;

constexpr int64_t most_gpu_chunks = 2048;                // several waves of blocks, whose sums one step adds up
constexpr int64_t longest_single_chunk = 4 * scan_step;  // takes about as long as another launch
constexpr int64_t shortest_cpu_chunk = int64_t{1} << 16; // pays for waking a thread

Val chunk_size(Builder& b, const Target& target, Val count) {
  if (!target.is_gpu())
    return max(ceil_div(count, b.create_one(Opcode::Processors, {}, Scalar::I64)), shortest_cpu_chunk);
  Val balanced = ceil_div(count, most_gpu_chunks * scan_step) * scan_step;
  return b.select(count <= longest_single_chunk, b.i64(longest_single_chunk), balanced);
}

} // namespace

void emit_scan(Builder& b, const Target& target, Val integers, Val count) {
  int threads = target.is_gpu() ? scan_threads : 1;
  Val chunk = chunk_size(b, target, count).named("chunk");
  Val last = quotient(max(count, 1) - 1, chunk).named("last_chunk");
  Val sums = b.alloc(integers.scalar(), last).named("chunk_sums");

  b.launch({last, threads}, "scan: sum chunks", [&] {
    Val block = resize(b.block_id(), Scalar::I64);
    Val sum = sum_range(b, target, b.offset(integers, block * chunk), chunk);
    b.store(sums, block, sum, {.mask = is_first_thread(b, target)});
  });
  b.launch({last + 1, threads}, "scan: scan chunks", [&] {
    Val block = resize(b.block_id(), Scalar::I64), begin = block * chunk;
    Val before = sum_range(b, target, sums, block), size = min(count - begin, chunk);
    Val total = scan_range(b, target, b.offset(integers, begin), size, before);
    Val is_last = block == last;
    b.store(integers, count, total, {.mask = is_last & is_first_thread(b, target)});
  });
  b.free(sums);
}

} // namespace sparsec::passes
