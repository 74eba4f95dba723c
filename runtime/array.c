// One array of a tensor: the caller's as it is, a staged copy of the caller's, or the runtime's own.
#include "runtime/array.h"

/// GPU kernels load 16 bytes at a time, so a device array that starts elsewhere is staged like a host array.
enum { GPU_ALIGNMENT = 16 };

bool sparsec_array_borrow(sparsec_context* context, Array* array, const void* caller, size_t alignment,
                          const char* what) {
  if (array->bytes == 0) return true;
  if (!caller)
    return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "cannot create a tensor: the array of %s is null", what);
  if ((uintptr_t)caller % alignment)
    return sparsec_raise(context, SPARSEC_INVALID_ARGUMENT,
                         "cannot create a tensor: the array of %s is not aligned to %zu bytes", what, alignment);
  array->caller = (void*)caller;
  array->on_host = !context->device->holds(context, caller);
  array->staged = array->on_host || (context->device->kind != SPARSEC_DEVICE_CPU && (uintptr_t)caller % GPU_ALIGNMENT);
  if (!array->staged) array->data = array->caller;
  return true;
}

bool sparsec_array_allocate(sparsec_context* context, Array* array, Use use) {
  array->block = sparsec_pool_take(context, array->bytes, use);
  if (array->block) array->data = array->block->pointer;
  return array->block;
}

bool sparsec_array_stage(sparsec_context* context, Array* array, bool upload) {
  if (!array->staged) return true;
  if (!array->block && !sparsec_array_allocate(context, array, USE_TENSOR)) return false;
  if (upload) context->device->copy(context, array->data, array->caller, array->bytes);
  context->call.touches_host |= array->on_host;
  return context->status == SPARSEC_OK;
}

void sparsec_array_copy_back(sparsec_context* context, const Array* array) {
  if (array->staged) context->device->copy(context, array->caller, array->data, array->bytes);
}

bool sparsec_array_detach(sparsec_context* context, Array* array) {
  if (array->caller && !array->block) {
    if (!sparsec_array_allocate(context, array, USE_TENSOR)) return false;
    context->device->copy(context, array->data, array->caller, array->bytes);
  }
  array->caller = NULL;
  array->staged = array->on_host = false;
  return true;
}

void sparsec_array_clear(sparsec_context* context, Array* array) {
  sparsec_pool_give(context, array->block);
  *array = (Array){0};
}

static uintptr_t address(const Array* array) { return (uintptr_t)(array->caller ? array->caller : array->data); }

bool sparsec_arrays_overlap(const Array* a, const Array* b) {
  return a->bytes && b->bytes && address(a) < address(b) + b->bytes && address(b) < address(a) + a->bytes;
}
