// Sums and scans by the threads of one block, in device code. Every thread of the block must reach them.
#pragma once
#include "ir/builder.h"
#include "ir/target.h"

namespace sparsec::passes {

constexpr int scan_threads = 512;                    // of a GPU block that calls these functions
constexpr int scan_items = 4;                        // that a thread has in flight
constexpr int scan_step = scan_threads * scan_items; // integers that a block takes at a time

struct Prefix {
  ir::Val before; // the sum over lower threads
  ir::Val total;  // the sum over all
};

ir::Val is_first_thread(ir::Builder& b, const ir::Target& target);

/// Scans one integer of each thread, on a GPU. In a loop, a barrier must follow it.
Prefix scan_threads_of_block(ir::Builder& b, const ir::Target& target, ir::Val integer, int threads = scan_threads);

/// The sum of `count` integers that the kernel does not write. `count` is an i64, below 2^30 on a GPU.
ir::Val sum_range(ir::Builder& b, const ir::Target& target, ir::Val integers, ir::Val count);

/// Replaces `count` integers with their exclusive sums, starting from `start`, and gives the sum after the last.
ir::Val scan_range(ir::Builder& b, const ir::Target& target, ir::Val integers, ir::Val count, ir::Val start);

} // namespace sparsec::passes
