// A generated function's call: entering and leaving it, its scratch, its failures and its launches.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/arguments.h"
#include "runtime/tensor.h"

enum { GPU_MAX_THREADS = 1024, GPU_MAX_SLICES = 65535 };

static bool stage(sparsec_tensor* tensor, bool reads_values) {
  Pattern* home = tensor->home;
  if (!home) return true;
  for (int64_t a = 0; a < home->array_count; ++a)
    if (!home->arrays[a].block && !sparsec_array_stage(tensor->context, &home->arrays[a], true)) return false;
  return sparsec_array_stage(tensor->context, &tensor->home_values, reads_values);
}

int32_t sparsec_abi_enter(sparsec_context* context, const sparsec_abi_module* module,
                          const sparsec_abi_function* function, sparsec_tensor* const* handles) {
  if (!sparsec_begin(context)) return -1;
  int32_t variant = sparsec_choose_variant(context, module, function->name);
  if (variant < 0 || !sparsec_check_arguments(context, function, handles)) return -1;
  context->call = (Call){.function = function, .handles = handles, .variant = &module->variants[variant]};
  if (context->device->load) context->device->load(context, context->call.variant);
  for (int64_t i = 0; i < function->parameter_count && context->status == SPARSEC_OK; ++i) {
    const sparsec_abi_parameter* parameter = &function->parameters[i];
    handles[i]->type = parameter->type;
    handles[i]->name = parameter->name;
    stage(handles[i], parameter->role != SPARSEC_ROLE_OUT);
  }
  return context->status == SPARSEC_OK ? variant : -1;
}

sparsec_status sparsec_abi_leave(sparsec_context* context) {
  if (!context || !context->call.function) return sparsec_end(context);
  Call* call = &context->call;
  while (call->temporaries) sparsec_tensor_delete(call->temporaries);
  sparsec_pool_give_all(context, &call->scratch);
  for (int64_t i = 0; i < call->function->parameter_count; ++i) {
    sparsec_tensor* tensor = call->handles[i];
    sparsec_abi_role role = (sparsec_abi_role)call->function->parameters[i].role;
    if (role == SPARSEC_ROLE_IN) continue;
    if (context->status == SPARSEC_OK || !tensor->home) sparsec_tensor_deliver(tensor, role);
    if (tensor->home) sparsec_tensor_reset(tensor);
  }
  if (call->touches_host) sparsec_settle(context);
  *call = (Call){0};
  return sparsec_end(context);
}

void sparsec_abi_fail(sparsec_context* context, const char* message, const int64_t* operands, int64_t operand_count) {
  Text text = {{0}};
  const char* hole = NULL;
  for (int64_t i = 0; i < operand_count && (hole = strstr(message, "{}")); ++i) {
    sparsec_append(&text, "%.*s%" PRId64, (int)(hole - message), message, operands[i]);
    message = hole + 2;
  }
  sparsec_raise(context, SPARSEC_FAILED, "%s%s", text.text, message);
}

int64_t sparsec_abi_processors(const sparsec_context* context) { return context->processors; }

int32_t* sparsec_abi_fault_word(const sparsec_context* context) { return context->device_fault_word; }

int32_t sparsec_abi_fault_code(sparsec_context* context, const char* message) {
  for (int32_t i = 0; i < context->fault_count; ++i)
    if (strcmp(context->fault_messages[i], message) == 0) return i + 1;
  char** messages = (char**)realloc((void*)context->fault_messages, (context->fault_count + 1) * sizeof(char*));
  if (messages) {
    context->fault_messages = messages;
    messages[context->fault_count] = strdup(message);
    if (messages[context->fault_count]) return ++context->fault_count;
  }
  sparsec_raise(context, SPARSEC_OUT_OF_MEMORY, "out of host memory");
  return 0;
}

void* sparsec_abi_alloc(sparsec_context* context, int64_t count, int64_t element_bytes) {
  int64_t bytes = 0;
  if (count < 0 || __builtin_mul_overflow(count, element_bytes, &bytes)) {
    sparsec_raise(context, SPARSEC_OUT_OF_MEMORY, "out of memory: cannot allocate %" PRId64 " elements", count);
    return NULL;
  }
  Block* block = sparsec_pool_take(context, bytes, USE_SCRATCH);
  if (!block) return NULL;
  sparsec_block_push(&context->call.scratch, block);
  return block->pointer;
}

void sparsec_abi_free(sparsec_context* context, void* allocation) {
  sparsec_pool_give(context, sparsec_block_remove(&context->call.scratch, allocation));
}

void sparsec_abi_zero(sparsec_context* context, void* to, int64_t bytes) {
  if (bytes > 0) context->device->fill(context, to, 0, bytes);
}

void sparsec_abi_copy(sparsec_context* context, void* to, const void* from, int64_t bytes) {
  if (bytes > 0 && to != from) context->device->copy(context, to, from, bytes);
}

void sparsec_abi_fetch(sparsec_context* context, void* to, const void* from, int64_t bytes) {
  sparsec_abi_copy(context, to, from, bytes);
  sparsec_settle(context);
}

/// The limits follow from the target, so that the simulator refuses what the hardware would.
static bool check_limits(sparsec_context* context, const sparsec_abi_kernel* kernel, int64_t blocks, int64_t slices) {
  const sparsec_abi_variant* variant = context->call.variant;
  int64_t max_blocks = INT32_MAX, max_slices = INT32_MAX;
  if (variant->device != SPARSEC_DEVICE_CPU) {
    if (kernel->threads < 1 || kernel->threads > GPU_MAX_THREADS)
      return sparsec_raise(context, SPARSEC_UNSUPPORTED,
                           "kernel %s has %" PRId64 " threads in a block, beyond the limit of %s, which is %d",
                           kernel->name, kernel->threads, variant->target, GPU_MAX_THREADS);
    max_slices = GPU_MAX_SLICES;
    // An AMD grid counts threads, in 32 bits.
    if (strncmp(variant->target, "gfx", 3) == 0 && kernel->threads > 1) max_blocks = UINT32_MAX / kernel->threads;
  }
  if (blocks > 0 && blocks <= max_blocks && slices > 0 && slices <= max_slices) return true;
  return sparsec_raise(context, SPARSEC_UNSUPPORTED,
                       "kernel %s needs a grid of %" PRId64 " x %" PRId64
                       " blocks, beyond the limit of %s, which is %" PRId64 " x %" PRId64,
                       kernel->name, blocks, slices, variant->target, max_blocks, max_slices);
}

void sparsec_abi_dispatch(sparsec_context* context, int64_t kernel, int64_t blocks, int64_t slices, void** arguments) {
  const sparsec_abi_variant* variant = context->call.variant;
  if (blocks == 0 || slices == 0 || !check_limits(context, &variant->kernels[kernel], blocks, slices)) return;
  context->device->launch(context, &(Launch){variant, kernel, (int32_t)blocks, (int32_t)slices, arguments});
  if (context->device->synchronous) sparsec_settle(context);
}
