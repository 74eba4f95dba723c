// Runs the threads of a launch, and serves the hooks that they call.
//
// Blocks run one at a time. In a block each warp runs for as long as it can, lane by lane from one meeting of the warp
// to the next, so warps drift as far apart as their barriers allow. A thread holds a fiber only while it is unfinished.
#pragma once
#include <memory>
#include <vector>

#include "runtime/sim/fiber.h"
#include "runtime/sim/global_memory.h"
#include "runtime/sim/traffic.h"

extern "C" {
#include "runtime/context.h"
}

namespace sparsec::sim {

/// What lasts from launch to launch.
struct Machine {
  std::string target; // empty for any
  bool reverse = false, count_sectors = false;
  GlobalMemory memory;
  Traffic traffic;
  std::vector<std::unique_ptr<Fiber>> fibers;
};

/// Raises the first fault on the context, and stops there.
void simulate(sparsec_context* context, Machine& machine, const Launch& launch);

} // namespace sparsec::sim
