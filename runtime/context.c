// Contexts: their life, errors, synchronization and the caller's allocations.
#include "runtime/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/tensor.h"

bool sparsec_raise(sparsec_context* context, sparsec_status status, const char* format, ...) {
  if (context->status != SPARSEC_OK) return false;
  context->status = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(context->message, sizeof context->message, format, arguments);
  va_end(arguments);
  return false;
}

void* sparsec_new(sparsec_context* context, size_t bytes) {
  void* memory = calloc(1, bytes);
  if (!memory) sparsec_raise(context, SPARSEC_OUT_OF_MEMORY, "out of host memory");
  return memory;
}

bool sparsec_begin(sparsec_context* context) {
  if (!context || !context->device) return false; // one that failed to open keeps that error
  context->status = SPARSEC_OK;
  if (context->device->bind) context->device->bind(context);
  return context->status == SPARSEC_OK;
}

sparsec_status sparsec_end(sparsec_context* context) {
  if (!context) return SPARSEC_INVALID_ARGUMENT;
  if (context->device && context->device->unbind) context->device->unbind(context);
  return (sparsec_status)context->status;
}

void sparsec_wait(sparsec_context* context) {
  if (context->device->wait) context->device->wait(context);
}

bool sparsec_settle(sparsec_context* context) {
  sparsec_wait(context);
  if (context->status != SPARSEC_OK) return false;
  int32_t code = *context->fault_word;
  if (code == 0) return true;
  *context->fault_word = 0;
  if (code < 0 || code > context->fault_count)
    return sparsec_raise(context, SPARSEC_FAILED, "a kernel failed with the unknown code %d", code);
  return sparsec_raise(context, SPARSEC_FAILED, "%s", context->fault_messages[code - 1]);
}

sparsec_status sparsec_finish_opening(sparsec_context* context) {
  if (context->status != SPARSEC_OK && context->device) {
    context->device->close(context);
    context->device = NULL;
    context->stream = NULL;
  }
  return (sparsec_status)context->status;
}

static sparsec_status open_device(sparsec_context* context, sparsec_device device, int ordinal) {
  context->status = SPARSEC_OK;
  context->message[0] = 0;
  if (device == SPARSEC_DEVICE_CPU) sparsec_open_cpu(context);
  else if (device == SPARSEC_DEVICE_CUDA || device == SPARSEC_DEVICE_HIP) sparsec_open_gpu(context, device, ordinal);
  else sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "the device must be auto, cpu, cuda or hip");
  return sparsec_finish_opening(context);
}

sparsec_status sparsec_context_create(sparsec_device device, int ordinal, sparsec_context** context) {
  if (!context) return SPARSEC_INVALID_ARGUMENT;
  *context = calloc(1, sizeof(sparsec_context));
  if (!*context) return SPARSEC_OUT_OF_MEMORY;
  if (device != SPARSEC_DEVICE_AUTO) return open_device(*context, device, ordinal);
  sparsec_status status = open_device(*context, SPARSEC_DEVICE_CUDA, ordinal);
  if (status == SPARSEC_NO_DEVICE) status = open_device(*context, SPARSEC_DEVICE_HIP, ordinal);
  if (status == SPARSEC_NO_DEVICE) status = open_device(*context, SPARSEC_DEVICE_CPU, ordinal);
  return status;
}

void sparsec_context_destroy(sparsec_context* context) {
  if (!context) return;
  if (context->device) {
    sparsec_begin(context);
    sparsec_wait(context);
    while (context->tensors) sparsec_tensor_delete(context->tensors);
    sparsec_pool_give_all(context, &context->allocations);
    sparsec_pool_close(context);
    sparsec_end(context);
    context->device->close(context);
  }
  for (int32_t i = 0; i < context->fault_count; ++i) free(context->fault_messages[i]);
  free((void*)context->fault_messages);
  free(context);
}

const char* sparsec_error(const sparsec_context* context) { return context ? context->message : "the context is null"; }

const char* sparsec_status_name(sparsec_status status) {
  switch (status) {
  case SPARSEC_OK: return "ok";
  case SPARSEC_INVALID_ARGUMENT: return "invalid argument";
  case SPARSEC_OUT_OF_MEMORY: return "out of memory";
  case SPARSEC_NO_DEVICE: return "no device";
  case SPARSEC_UNSUPPORTED: return "unsupported";
  case SPARSEC_DEVICE_ERROR: return "device error";
  case SPARSEC_FAILED: return "failed";
  }
  return "unknown status";
}

static bool is_open(const sparsec_context* context) { return context && context->device; }

sparsec_device sparsec_context_device(const sparsec_context* context) {
  return is_open(context) ? context->device->kind : SPARSEC_DEVICE_AUTO;
}

const char* sparsec_device_name(const sparsec_context* context) { return is_open(context) ? context->name : ""; }
const char* sparsec_device_target(const sparsec_context* context) { return is_open(context) ? context->target : ""; }
void* sparsec_stream(const sparsec_context* context) { return is_open(context) ? context->stream : NULL; }
int sparsec_processors(const sparsec_context* context) { return is_open(context) ? context->processors : 0; }

sparsec_status sparsec_set_stream(sparsec_context* context, void* stream) {
  if (sparsec_begin(context) && stream != context->stream) {
    if (context->device->synchronous) sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "only a GPU has streams");
    else {
      sparsec_wait(context); // the pool's blocks may still be in use on the old stream
      context->stream = stream;
    }
  }
  return sparsec_end(context);
}

sparsec_status sparsec_set_threads(sparsec_context* context, int threads) {
  if (sparsec_begin(context) && context->device->set_threads) context->device->set_threads(context, threads);
  return sparsec_end(context);
}

sparsec_status sparsec_synchronize(sparsec_context* context) {
  if (sparsec_begin(context)) sparsec_settle(context);
  return sparsec_end(context);
}

sparsec_status sparsec_allocate(sparsec_context* context, size_t bytes, void** pointer) {
  if (pointer) *pointer = NULL;
  if (!sparsec_begin(context)) return sparsec_end(context);
  if (!pointer) {
    sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "the place for the allocation's address is null");
    return sparsec_end(context);
  }
  Block* block = sparsec_pool_take(context, bytes, USE_CALLER);
  if (block) {
    sparsec_block_push(&context->allocations, block);
    *pointer = block->pointer;
  }
  return sparsec_end(context);
}

sparsec_status sparsec_free(sparsec_context* context, void* pointer) {
  if (sparsec_begin(context) && pointer) {
    Block* block = sparsec_block_remove(&context->allocations, pointer);
    if (!block) sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "%p is not an allocation of this context", pointer);
    sparsec_pool_give(context, block);
  }
  return sparsec_end(context);
}

sparsec_status sparsec_copy(sparsec_context* context, void* to, const void* from, size_t bytes) {
  if (sparsec_begin(context) && bytes) {
    if (to && from) context->device->copy(context, to, from, bytes);
    else sparsec_raise(context, SPARSEC_INVALID_ARGUMENT, "cannot copy %s a null pointer", to ? "from" : "to");
    sparsec_settle(context);
  }
  return sparsec_end(context);
}

sparsec_memory_usage sparsec_memory(const sparsec_context* context) {
  if (!context) return (sparsec_memory_usage){0};
  const Pool* pool = &context->pool;
  return (sparsec_memory_usage){.scratch = pool->used[USE_SCRATCH],
                                .peak_scratch = pool->peak_scratch,
                                .memos = pool->used[USE_MEMO],
                                .tensors = pool->used[USE_TENSOR],
                                .cached = pool->cached_bytes};
}

void sparsec_reset_peak(sparsec_context* context) {
  if (context) context->pool.peak_scratch = context->pool.used[USE_SCRATCH];
}

sparsec_status sparsec_trim(sparsec_context* context) {
  if (sparsec_begin(context)) sparsec_pool_trim(context);
  return sparsec_end(context);
}
