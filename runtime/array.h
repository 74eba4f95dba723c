// One array of a tensor: the caller's as it is, a staged copy of the caller's, or the runtime's own.
#pragma once
#include "runtime/context.h"

#pragma GCC visibility push(hidden)

typedef struct Array {
  void* data; // what kernels use; null for a staged array until its first call
  size_t bytes;
  Block* block; // holds `data`, unless that is the caller's
  void* caller; // null if the runtime made the array
  bool staged, on_host;
} Array;

/// Uses the caller's array of `bytes`, whose elements need this alignment. `what` names it in errors.
bool sparsec_array_borrow(sparsec_context* context, Array* array, const void* caller, size_t alignment,
                          const char* what);
/// Gives an array that has no block one of `bytes`, with any contents.
bool sparsec_array_allocate(sparsec_context* context, Array* array, Use use);
/// Gives a staged array its place on the device, and with `upload` the caller's contents.
bool sparsec_array_stage(sparsec_context* context, Array* array, bool upload);
void sparsec_array_copy_back(sparsec_context* context, const Array* array);
/// Makes the array independent of the caller's.
bool sparsec_array_detach(sparsec_context* context, Array* array);
void sparsec_array_clear(sparsec_context* context, Array* array);
bool sparsec_arrays_overlap(const Array* a, const Array* b);

#pragma GCC visibility pop
