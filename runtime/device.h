// The table of functions behind which every device sits. They report errors with `sparsec_raise`.
#pragma once
#include <stdbool.h>

#include "sparsec_abi.h"

typedef struct Launch {
  const sparsec_abi_variant* variant;
  int64_t kernel;
  int32_t blocks, slices; // positive, and within the target's limits
  void** arguments;
} Launch;

typedef struct Device {
  sparsec_device kind;
  bool exact;       // allocations are neither rounded up nor reused, so that the device can check accesses
  bool synchronous; // work is complete when the function that starts it returns

  /// 256-byte aligned. Running out of memory gives null and raises nothing.
  void* (*allocate)(sparsec_context*, size_t bytes);
  void (*release)(sparsec_context*, void* pointer);
  /// Whether the pointer is into this device's own memory.
  bool (*holds)(sparsec_context*, const void* pointer);
  void (*copy)(sparsec_context*, void* to, const void* from, size_t bytes);
  void (*fill)(sparsec_context*, void* to, uint8_t byte, size_t bytes);
  /// 0 if this variant, which is for this kind of device, cannot run; else higher for a better fit.
  int (*fit)(const sparsec_context*, const sparsec_abi_variant*);
  void (*launch)(sparsec_context*, const Launch*);
  /// Also frees a device that opened only in part.
  void (*close)(sparsec_context*);

  // The rest may be null.
  void (*bind)(sparsec_context*); // makes the device current on this thread, until `unbind`
  void (*unbind)(sparsec_context*);
  void (*load)(sparsec_context*, const sparsec_abi_variant*); // before a call launches its kernels
  void (*wait)(sparsec_context*);
  bool (*is_capturing)(sparsec_context*); // whether work is being recorded into a graph
  void (*set_threads)(sparsec_context*, int threads);
} Device;

#pragma GCC visibility push(hidden)

/// These fill in the context's device, state, names, processors and fault word.
void sparsec_open_cpu(sparsec_context* context);
void sparsec_open_gpu(sparsec_context* context, sparsec_device kind, int ordinal);

#pragma GCC visibility pop
