// What generated host code calls: one function for each host-side op of the IR.
//
//   int32_t variant = sparsec_abi_enter(context, &module, &function, handles);
//   if (variant >= 0) { the body compiled for that variant }
//   return sparsec_abi_leave(context);
//
// Errors are sticky. The status is the first int32 of the context; the body tests it after each call marked
// "fallible", and jumps to `leave` if it is not 0. Every field of a description is a pointer or an int64.
#ifndef SPARSEC_ABI_H
#define SPARSEC_ABI_H
#include "sparsec.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPARSEC_ABI_VERSION 1

/// A kernel for the CPU or the simulator. `arguments[i]` points to argument i, as for cuLaunchKernel.
typedef void (*sparsec_abi_host_kernel)(void** arguments, int32_t block, int32_t slice, int32_t blocks, int32_t slices);

typedef struct sparsec_abi_kernel {
  const char* name;
  int64_t threads;                  // in a block
  sparsec_abi_host_kernel function; // null if the variant has an image
} sparsec_abi_kernel;

/// A module's kernels, compiled for one target.
typedef struct sparsec_abi_variant {
  const char* target;   // "sm_80", "sm_90a", "gfx942", "cpu" (x86-64-v3 on x86), "x86-64-v4"
  int64_t device;       // sparsec_device: CPU, CUDA, HIP, or SIM for a GPU target compiled for the simulator
  int64_t warp_size;    // of the target, like the next; only the simulator reads them
  int64_t shared_bytes; // that a block may have
  const void* image;    // PTX that ends in a NUL, a cubin or an AMDGPU code object; null for CPU and SIM
  int64_t fingerprint;  // a hash of the image: a context loads each (image address, fingerprint) once
  int64_t kernel_count;
  const sparsec_abi_kernel* kernels;
} sparsec_abi_variant;

typedef struct sparsec_abi_module {
  int64_t version; // SPARSEC_ABI_VERSION
  int64_t variant_count;
  const sparsec_abi_variant* variants;
} sparsec_abi_module;

typedef struct sparsec_abi_level {
  int64_t kind; // sparsec_level_kind
  int64_t dimension;
  int64_t split; // sparsec_split
  int64_t block;
} sparsec_abi_level;

typedef struct sparsec_abi_type {
  int64_t element; // sparsec_scalar, like the next
  int64_t index;
  int64_t rank;
  int64_t level_count;
  const sparsec_abi_level* levels;
} sparsec_abi_type;

typedef enum sparsec_abi_role { SPARSEC_ROLE_IN, SPARSEC_ROLE_INOUT, SPARSEC_ROLE_OUT } sparsec_abi_role;

typedef struct sparsec_abi_parameter {
  const char* name;
  int64_t role; // sparsec_abi_role
  const sparsec_abi_type* type;
} sparsec_abi_parameter;

/// Lists the parameters that are handles, in order; scalar inputs are left out.
typedef struct sparsec_abi_function {
  const char* name;
  int64_t parameter_count;
  const sparsec_abi_parameter* parameters;
} sparsec_abi_function;

/// One level of `tensor.adopt`.
typedef struct sparsec_abi_arrays {
  int64_t count;
  void* positions;
  void* coordinates;
} sparsec_abi_arrays;

/// Validates and stages the handles, which stay readable until `leave`. Returns the index of the best variant for the
/// context's device, or a negative number. `leave` must follow either way; both accept a null context.
int32_t sparsec_abi_enter(sparsec_context* context, const sparsec_abi_module* module,
                          const sparsec_abi_function* function, sparsec_tensor* const* handles);
/// Frees the scratch and temporaries that the call still holds, copies staged results back, and returns the status.
sparsec_status sparsec_abi_leave(sparsec_context* context);
/// Always fails the call. Each {} in the message takes the next operand.
void sparsec_abi_fail(sparsec_context* context, const char* message, const int64_t* operands, int64_t operand_count);

// These cannot fail. A handle that holds nothing gives 0 or null.
int64_t sparsec_abi_size(const sparsec_tensor* tensor, int64_t dimension);
int64_t sparsec_abi_count(const sparsec_tensor* tensor, int64_t level);
void* sparsec_abi_positions(const sparsec_tensor* tensor, int64_t level);
void* sparsec_abi_coordinates(const sparsec_tensor* tensor, int64_t level);
void* sparsec_abi_values(const sparsec_tensor* tensor);
int64_t sparsec_abi_processors(const sparsec_context* context);
int32_t* sparsec_abi_fault_word(const sparsec_context* context);
void sparsec_abi_release(sparsec_context* context, sparsec_tensor* temporary);
/// Accepts null.
void sparsec_abi_free(sparsec_context* context, void* allocation);
/// The words remembered for this tensor's pattern, key and parameters (not null even if there are none), or null.
const int64_t* sparsec_abi_recall(const sparsec_tensor* tensor, const char* key, const int64_t* parameters,
                                  int64_t parameter_count);

// The rest are fallible.
sparsec_tensor* sparsec_abi_temporary(sparsec_context* context, const sparsec_abi_type* type);
void sparsec_abi_shape(sparsec_context* context, sparsec_tensor* tensor, const int64_t* sizes);
void sparsec_abi_share(sparsec_context* context, sparsec_tensor* tensor, const sparsec_tensor* source);
void sparsec_abi_adopt(sparsec_context* context, sparsec_tensor* tensor, const int64_t* sizes,
                       const sparsec_abi_arrays* levels, void* values);
void sparsec_abi_move(sparsec_context* context, sparsec_tensor* tensor, sparsec_tensor* source);
/// Bit i of `allocations` says that word i came from `alloc`; the pattern then owns it. Returns the stored words.
const int64_t* sparsec_abi_remember(sparsec_context* context, const sparsec_tensor* tensor, const char* key,
                                    const int64_t* parameters, int64_t parameter_count, const int64_t* words,
                                    int64_t word_count, uint64_t allocations);
void* sparsec_abi_alloc(sparsec_context* context, int64_t count, int64_t element_bytes);
void sparsec_abi_zero(sparsec_context* context, void* to, int64_t bytes);
void sparsec_abi_copy(sparsec_context* context, void* to, const void* from, int64_t bytes);
/// Waits, reports any fault, and reads device memory into host memory.
void sparsec_abi_fetch(sparsec_context* context, void* to, const void* from, int64_t bytes);
int32_t sparsec_abi_fault_code(sparsec_context* context, const char* message);
/// `kernel` indexes the kernels of the variant that `enter` chose.
void sparsec_abi_dispatch(sparsec_context* context, int64_t kernel, int64_t blocks, int64_t slices, void** arguments);

/// Every function above, for a JIT's symbol table.
// clang-format off
#define SPARSEC_ABI_FUNCTIONS(X) \
  X(sparsec_abi_enter) X(sparsec_abi_leave) X(sparsec_abi_fail) X(sparsec_abi_size) X(sparsec_abi_count) \
  X(sparsec_abi_positions) X(sparsec_abi_coordinates) X(sparsec_abi_values) X(sparsec_abi_processors) \
  X(sparsec_abi_fault_word) X(sparsec_abi_release) X(sparsec_abi_free) X(sparsec_abi_recall) \
  X(sparsec_abi_temporary) X(sparsec_abi_shape) X(sparsec_abi_share) X(sparsec_abi_adopt) X(sparsec_abi_move) \
  X(sparsec_abi_remember) X(sparsec_abi_alloc) X(sparsec_abi_zero) X(sparsec_abi_copy) X(sparsec_abi_fetch) \
  X(sparsec_abi_fault_code) X(sparsec_abi_dispatch)
// clang-format on

#ifdef __cplusplus
}
#endif
#endif
