// The SIMT simulator: creating its contexts, and the hooks that GPU kernels compiled for the host call.
//
// A simulated kernel is a sparsec_abi_host_kernel that runs once for each thread. Its block, slice and grid are its
// own parameters. A hook that finds a fault does not return: the launch stops, and the call fails with
// SPARSEC_DEVICE_ERROR.
#ifndef SPARSEC_SIM_H
#define SPARSEC_SIM_H
#include "sparsec.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sparsec_sim_options {
  const char* target; // the variant to run; null takes a module's first simulated one
  int reverse;        // run blocks, warps and lanes from last to first
  int count_sectors;  // see sparsec_sim_traffic
  int processors;     // the multiprocessors that it claims to have; 0 for the default
} sparsec_sim_options;

/// What one global memory instruction has done.
typedef struct sparsec_sim_site_traffic {
  const char* kernel;
  const char* site;
  int64_t requests; // executions by a warp
  int64_t sectors;  // distinct 32-byte sectors in each request, summed
  int64_t bytes;    // that lanes asked for
} sparsec_sim_site_traffic;

/// Like sparsec_context_create; `options` may be null. Host arrays are staged, as on a GPU.
sparsec_status sparsec_sim_create(const sparsec_sim_options* options, sparsec_context** context);
/// The sites in the order of their first use. Valid until the next call on this context.
const sparsec_sim_site_traffic* sparsec_sim_traffic(sparsec_context* context, size_t* count);

// Hooks. A `site` is the text of a source location, such as "spmv.sk:4:12". Its address stands for the instruction,
// so each instruction needs a copy of its own.

typedef enum sparsec_sim_access { SPARSEC_SIM_READ, SPARSEC_SIM_WRITE, SPARSEC_SIM_ATOMIC } sparsec_sim_access;

int32_t sparsec_sim_thread(void);
/// Called before the kernel itself makes an access that is not masked off. `access` is a sparsec_sim_access.
void sparsec_sim_global(const void* address, int32_t bytes, int32_t alignment, int32_t access, const char* site);
void sparsec_sim_shared(const void* address, int32_t bytes, int32_t alignment, int32_t access, const char* site);
/// The block's array that this site declares, 16-byte aligned.
void* sparsec_sim_shared_array(int64_t bytes, const char* site);
/// Waits until `count` threads have reached barrier `id` (0 to 15). A count of 0 means the whole block, all at one
/// site; `gpu.barrier` is (0, 0).
void sparsec_sim_barrier(int32_t id, int32_t count, const char* site);

// Every lane of the warp must reach these at the same site.
void sparsec_sim_warp_barrier(const char* site);
/// The value that `lane` of this warp passed.
uint32_t sparsec_sim_shuffle(uint32_t value, int32_t lane, const char* site);
/// A bit for each lane whose predicate is not 0.
uint64_t sparsec_sim_ballot(int32_t predicate, const char* site);

/// Every hook, for a JIT's symbol table.
// clang-format off
#define SPARSEC_SIM_HOOKS(X) \
  X(sparsec_sim_thread) X(sparsec_sim_global) X(sparsec_sim_shared) X(sparsec_sim_shared_array) \
  X(sparsec_sim_barrier) X(sparsec_sim_warp_barrier) X(sparsec_sim_shuffle) X(sparsec_sim_ballot)
// clang-format on

#ifdef __cplusplus
}
#endif
#endif
