// The CPU as a device: host memory, and blocks as the tasks of a thread pool.
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/context.h"
#include "runtime/threads.h"

enum { ALIGNMENT = 256, HUGE_PAGE = 2 << 20, TRANSFER_CHUNK = 256 << 10, MAX_THREADS = 4096 };

typedef struct Cpu {
  Threads* threads;
  int level; // of x86-64, from 1 to 4; elsewhere the baseline of `cpu`
  int32_t fault_word;
} Cpu;

enum { BASELINE_LEVEL = 3 };
static const char* const level_names[] = {"", "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};

static Cpu* cpu_of(const sparsec_context* context) { return context->state; }

static void identify(sparsec_context* context) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  bool v2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  bool v3 = v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  bool v4 = v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
            __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512vl");
  cpu_of(context)->level = 1 + v2 + v3 + v4;
  snprintf(context->name, sizeof context->name, "%s CPU", level_names[cpu_of(context)->level]);
#else
  cpu_of(context)->level = BASELINE_LEVEL;
  snprintf(context->name, sizeof context->name, "CPU");
#endif
  snprintf(context->target, sizeof context->target, "cpu");
}

static int fit(const sparsec_context* context, const sparsec_abi_variant* variant) {
  for (int level = cpu_of(context)->level; level > 0; --level)
    if (strcmp(variant->target, level_names[level]) == 0 ||
        (level == BASELINE_LEVEL && strcmp(variant->target, "cpu") == 0))
      return level;
  return 0;
}

static void* allocate(sparsec_context* context, size_t bytes) {
  (void)context;
  bool is_large = bytes >= 2 * (size_t)HUGE_PAGE;
  void* pointer = NULL;
  if (posix_memalign(&pointer, is_large ? HUGE_PAGE : ALIGNMENT, bytes ? bytes : 1)) return NULL;
  if (is_large) madvise(pointer, bytes, MADV_HUGEPAGE);
  return pointer;
}

static void release(sparsec_context* context, void* pointer) {
  (void)context;
  free(pointer);
}

static bool holds(sparsec_context* context, const void* pointer) {
  (void)context, (void)pointer;
  return true;
}

/// A copy, or with no source a fill.
typedef struct Transfer {
  char* to;
  const char* from;
  size_t bytes;
  uint8_t byte;
} Transfer;

static void transfer_chunk(const void* job, int64_t index) {
  const Transfer* transfer = job;
  size_t start = index * TRANSFER_CHUNK, left = transfer->bytes - start;
  size_t bytes = left < TRANSFER_CHUNK ? left : TRANSFER_CHUNK;
  if (transfer->from) memcpy(transfer->to + start, transfer->from + start, bytes);
  else memset(transfer->to + start, transfer->byte, bytes);
}

static void run_transfer(sparsec_context* context, Transfer transfer) {
  int64_t chunks = (int64_t)((transfer.bytes + TRANSFER_CHUNK - 1) / TRANSFER_CHUNK);
  sparsec_threads_run(cpu_of(context)->threads, transfer_chunk, &transfer, chunks);
}

static void copy(sparsec_context* context, void* to, const void* from, size_t bytes) {
  run_transfer(context, (Transfer){.to = to, .from = from, .bytes = bytes});
}

static void fill(sparsec_context* context, void* to, uint8_t byte, size_t bytes) {
  run_transfer(context, (Transfer){.to = to, .bytes = bytes, .byte = byte});
}

static void run_block(const void* job, int64_t index) {
  const Launch* grid = job;
  grid->variant->kernels[grid->kernel].function(grid->arguments, (int32_t)(index % grid->blocks),
                                                (int32_t)(index / grid->blocks), grid->blocks, grid->slices);
}

static void launch(sparsec_context* context, const Launch* grid) {
  sparsec_threads_run(cpu_of(context)->threads, run_block, grid, (int64_t)grid->blocks * grid->slices);
}

/// 0 after raising an error.
static int default_threads(sparsec_context* context) {
  const char* setting = getenv("SPARSEC_THREADS");
  if (!setting || !*setting) {
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : (int)sysconf(_SC_NPROCESSORS_ONLN);
  }
  char* rest = NULL;
  long count = strtol(setting, &rest, 10);
  if (!*rest && count >= 1 && count <= MAX_THREADS) return (int)count;
  sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "SPARSEC_THREADS is '%s', not a number from 1 to %d", setting,
                MAX_THREADS);
  return 0;
}

static void set_threads(sparsec_context* context, int count) {
  if (count == 0) count = default_threads(context);
  if (count < 1 || count > MAX_THREADS) {
    sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "%d is not a number of threads from 1 to %d", count, MAX_THREADS);
    return;
  }
  Threads* threads = sparsec_threads_new(count);
  if (!threads) {
    sparsec_raise(context, SPARSEC_OUT_OF_MEMORY, "out of host memory");
    return;
  }
  sparsec_threads_delete(cpu_of(context)->threads);
  cpu_of(context)->threads = threads;
  context->processors = count;
}

static void close_cpu(sparsec_context* context) {
  sparsec_threads_delete(cpu_of(context)->threads);
  free(context->state);
}

static const Device cpu_device = {.kind = SPARSEC_DEVICE_CPU,
                                  .synchronous = true,
                                  .allocate = allocate,
                                  .release = release,
                                  .holds = holds,
                                  .copy = copy,
                                  .fill = fill,
                                  .fit = fit,
                                  .launch = launch,
                                  .close = close_cpu,
                                  .set_threads = set_threads};

void sparsec_open_cpu(sparsec_context* context) {
  context->state = sparsec_new(context, sizeof(Cpu));
  if (!context->state) return;
  context->device = &cpu_device;
  context->fault_word = context->device_fault_word = &cpu_of(context)->fault_word;
  identify(context);
  set_threads(context, 0);
}
