// A context's state, and how the runtime reports errors.
#pragma once
#include "runtime/device.h"
#include "runtime/pool.h"

/// The generated function in progress.
typedef struct Call {
  const sparsec_abi_function* function; // null between calls
  sparsec_tensor* const* handles;       // null until they are accepted
  const sparsec_abi_variant* variant;
  Block* scratch;
  sparsec_tensor* temporaries;
  bool touches_host; // enqueued work uses the caller's host arrays
} Call;

struct sparsec_context {
  int32_t status;       // first, for generated code to read
  const Device* device; // null if none could be opened
  void* state;          // the device's own
  void* stream;
  int processors;
  char name[256], target[32];

  volatile int32_t* fault_word; // the host's view of `device_fault_word`
  int32_t* device_fault_word;
  char** fault_messages; // code - 1 indexes them
  int32_t fault_count;

  Call call;
  sparsec_tensor* tensors;
  Block* allocations; // the caller's
  Pool pool;
  char message[2048];
};

#pragma GCC visibility push(hidden)

/// Keeps the first error since `sparsec_begin`. Returns false, for use in conditions.
bool sparsec_raise(sparsec_context* context, sparsec_status status, const char* format, ...)
    __attribute__((format(printf, 3, 4)));
/// Zeroed host memory, or null after raising an error.
void* sparsec_new(sparsec_context* context, size_t bytes);

/// Every entry point that may fail starts with `begin` and, whatever that returns, ends with `end`.
bool sparsec_begin(sparsec_context* context);
sparsec_status sparsec_end(sparsec_context* context);
/// Closes the device of a context whose opening raised an error.
sparsec_status sparsec_finish_opening(sparsec_context* context);

void sparsec_wait(sparsec_context* context);
/// Waits, and raises the fault that a kernel left, if any. Returns whether all is well.
bool sparsec_settle(sparsec_context* context);

#pragma GCC visibility pop
