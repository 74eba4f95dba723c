// The C API around generated kernels: contexts, tensor handles and device memory.
//
// A kernel is `sparsec_status NAME(sparsec_context*, parameters...)`. Scalar inputs go by value; every other parameter
// is a handle, of rank 0 for a scalar. One thread at a time may use a context and its handles.
#ifndef SPARSEC_H
#define SPARSEC_H
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPARSEC_MAX_RANK 16
#define SPARSEC_MAX_LEVELS 32

typedef enum sparsec_status {
  SPARSEC_OK,
  SPARSEC_INVALID_ARGUMENT, // a handle or description was refused
  SPARSEC_OUT_OF_MEMORY,
  SPARSEC_NO_DEVICE,    // no driver, or no such device
  SPARSEC_UNSUPPORTED,  // the kernel has no code for this device, or exceeds its limits
  SPARSEC_DEVICE_ERROR, // the driver failed, or the simulator stopped
  SPARSEC_FAILED,       // one of the kernel's own checks failed: sizes, a format's rules, a subscript
} sparsec_status;

typedef enum sparsec_device {
  SPARSEC_DEVICE_AUTO, // a GPU if there is one, else the CPU
  SPARSEC_DEVICE_CPU,
  SPARSEC_DEVICE_CUDA,
  SPARSEC_DEVICE_HIP,
  SPARSEC_DEVICE_SIM, // created by sparsec_sim.h only
} sparsec_device;

/// In the order of the compiler's own scalar types.
typedef enum sparsec_scalar {
  SPARSEC_BOOL,
  SPARSEC_I8,
  SPARSEC_I16,
  SPARSEC_I32,
  SPARSEC_I64,
  SPARSEC_U8,
  SPARSEC_U16,
  SPARSEC_U32,
  SPARSEC_U64,
  SPARSEC_F16,
  SPARSEC_BF16,
  SPARSEC_F32,
  SPARSEC_F64,
  SPARSEC_C64,
  SPARSEC_C128,
  SPARSEC_PATTERN, // a sparse tensor with no values
} sparsec_scalar;

typedef enum sparsec_level_kind {
  SPARSEC_DENSE,       // position = parent * extent + coordinate
  SPARSEC_COMPRESSED,  // positions[parent]..positions[parent + 1] index `coordinates`, which ascend
  SPARSEC_NONUNIQUE,   // the same, but a coordinate may repeat
  SPARSEC_SINGLETON,   // position = parent; has `coordinates` only
  SPARSEC_TWO_OF_FOUR, // two positions for each parent; `coordinates` are bytes of four 2-bit fields, lowest first
} sparsec_level_kind;

/// Which part of its dimension's coordinate a level holds: `i`, `i / block` or `i % block`.
typedef enum sparsec_split { SPARSEC_WHOLE, SPARSEC_QUOTIENT, SPARSEC_REMAINDER } sparsec_split;

typedef struct sparsec_level {
  sparsec_level_kind kind;
  int32_t dimension;
  sparsec_split split;
  int64_t block; // ignored for SPARSEC_WHOLE
  int64_t count; // of positions in this level. Read for compressed and nonunique levels; the others' are derived
  const void* positions;
  const void* coordinates;
} sparsec_level;

typedef struct sparsec_description {
  sparsec_scalar element;
  sparsec_scalar index; // of positions and coordinates: SPARSEC_I32 or SPARSEC_I64. Ignored if all levels are dense
  int32_t rank;
  int32_t level_count;
  int64_t sizes[SPARSEC_MAX_RANK];
  sparsec_level levels[SPARSEC_MAX_LEVELS]; // outermost first
  void* values;                             // one for each position of the last level
} sparsec_description;

/// The bytes of each array of a tensor; 0 for an array that it lacks.
typedef struct sparsec_array_bytes {
  size_t positions[SPARSEC_MAX_LEVELS];
  size_t coordinates[SPARSEC_MAX_LEVELS];
  size_t values;
} sparsec_array_bytes;

typedef struct sparsec_memory_usage {
  size_t scratch;      // held by the call in progress, so 0 between calls
  size_t peak_scratch; // the most at one time, since the context was created or the peak was reset
  size_t memos;        // kept with patterns: partitions, permutations
  size_t tensors;      // results that handles own, and staged copies of host arrays
  size_t cached;       // free in the pool
} sparsec_memory_usage;

/// Complex scalar inputs, which kernels take by value.
typedef struct sparsec_c64 {
  float re, im;
} sparsec_c64;
typedef struct sparsec_c128 {
  double re, im;
} sparsec_c128;

typedef struct sparsec_context sparsec_context;
typedef struct sparsec_tensor sparsec_tensor;

// Contexts.

/// `ordinal` chooses among several GPUs. Unless memory ran out, `*context` is set even on failure, so that
/// `sparsec_error` can say why; destroy it either way.
sparsec_status sparsec_context_create(sparsec_device device, int ordinal, sparsec_context** context);
/// Waits for its work, and destroys the handles and allocations that it still has. Accepts null.
void sparsec_context_destroy(sparsec_context* context);
/// Why the last call that failed did so. Valid until the next call on this context; never null.
const char* sparsec_error(const sparsec_context* context);
const char* sparsec_status_name(sparsec_status status);
/// Never SPARSEC_DEVICE_AUTO for a working context.
sparsec_device sparsec_context_device(const sparsec_context* context);
/// Such as "NVIDIA H100 80GB HBM3".
const char* sparsec_device_name(const sparsec_context* context);
/// The compiler's name for the device: "sm_90", "gfx942", "cpu".
const char* sparsec_device_target(const sparsec_context* context);
/// Waits for earlier work, then uses this CUstream or hipStream_t; null is the driver's default stream.
sparsec_status sparsec_set_stream(sparsec_context* context, void* stream);
void* sparsec_stream(const sparsec_context* context);
/// The threads of a CPU context; 0 restores the default, which is $SPARSEC_THREADS or else the usable processors.
sparsec_status sparsec_set_threads(sparsec_context* context, int threads);
/// Multiprocessors, or CPU threads.
int sparsec_processors(const sparsec_context* context);
/// Waits for all enqueued work, and reports a fault that a kernel raised.
sparsec_status sparsec_synchronize(sparsec_context* context);

// Memory of the context's device.

sparsec_status sparsec_allocate(sparsec_context* context, size_t bytes, void** pointer);
sparsec_status sparsec_free(sparsec_context* context, void* pointer);
/// Between host and device memory in any direction, after earlier work. Done when it returns.
sparsec_status sparsec_copy(sparsec_context* context, void* to, const void* from, size_t bytes);
sparsec_memory_usage sparsec_memory(const sparsec_context* context);
void sparsec_reset_peak(sparsec_context* context);
/// Gives cached scratch back to the system.
sparsec_status sparsec_trim(sparsec_context* context);

// Handles over the caller's arrays, which may be in host or device memory and must outlive the handle. Values may
// change between calls; positions and coordinates may not. `*tensor` is null on failure.

sparsec_status sparsec_tensor_create(sparsec_context* context, const sparsec_description* description,
                                     sparsec_tensor** tensor);
/// Row-major. A scalar has rank 0.
sparsec_status sparsec_dense(sparsec_context* context, sparsec_scalar element, int rank, const int64_t* sizes,
                             void* values, sparsec_tensor** tensor);
sparsec_status sparsec_csr(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int64_t rows,
                           int64_t columns, int64_t entries, const void* row_positions, const void* column_coordinates,
                           void* values, sparsec_tensor** tensor);
sparsec_status sparsec_csc(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int64_t rows,
                           int64_t columns, int64_t entries, const void* column_positions, const void* row_coordinates,
                           void* values, sparsec_tensor** tensor);
/// `coordinates` has an array for each dimension; entries are sorted and unique.
sparsec_status sparsec_coo(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int rank,
                           const int64_t* sizes, int64_t entries, const void* const* coordinates, void* values,
                           sparsec_tensor** tensor);
/// `rows` and `columns` count elements; each of the `blocks` is row-major.
sparsec_status sparsec_bsr(sparsec_context* context, sparsec_scalar element, sparsec_scalar index, int64_t rows,
                           int64_t columns, int64_t block_rows, int64_t block_columns, int64_t blocks,
                           const void* row_positions, const void* column_coordinates, void* values,
                           sparsec_tensor** tensor);
/// A handle for any result, dense or sparse. A call fills it, with storage in device memory that the handle owns.
sparsec_status sparsec_tensor_empty(sparsec_context* context, sparsec_tensor** tensor);
/// Accepts null.
void sparsec_tensor_destroy(sparsec_tensor* tensor);

/// The tensor as kernels see it, with every count. Its arrays are the caller's own or in device memory: read either
/// with `sparsec_copy`. Valid until a call writes the handle. `bytes` may be null.
sparsec_status sparsec_tensor_describe(const sparsec_tensor* tensor, sparsec_description* description,
                                       sparsec_array_bytes* bytes);

#ifdef __cplusplus
}
#endif
#endif
