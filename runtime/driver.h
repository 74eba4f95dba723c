// The entry points and constants of the CUDA driver and of HIP, declared here so that building needs neither.
//
// Every entry point returns an int that is 0 on success. Handles and device addresses are pointer-sized.
#pragma once
#include <stddef.h>

// clang-format off
/// X(field, CUDA's symbol, HIP's symbol, parameters)
#define SPARSEC_DRIVER_COMMON(X) \
  X(init, cuInit, hipInit, (unsigned)) \
  X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int*)) \
  X(device_get, cuDeviceGet, hipDeviceGet, (int*, int)) \
  X(device_name, cuDeviceGetName, hipDeviceGetName, (char*, int, int)) \
  X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int*, int, int)) \
  X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (void**, unsigned)) \
  X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (void*)) \
  X(stream_synchronize, cuStreamSynchronize, hipStreamSynchronize, (void*)) \
  X(stream_is_capturing, cuStreamIsCapturing, hipStreamIsCapturing, (void*, int*)) \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, (int*)) \
  X(allocate, cuMemAlloc_v2, hipMalloc, (void**, size_t)) \
  X(release, cuMemFree_v2, hipFree, (void*)) \
  X(host_allocate, cuMemHostAlloc, hipHostMalloc, (void**, size_t, unsigned)) \
  X(host_release, cuMemFreeHost, hipHostFree, (void*)) \
  X(host_device_pointer, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer, (void**, void*, unsigned)) \
  X(pointer_attribute, cuPointerGetAttribute, hipPointerGetAttribute, (void*, int, void*)) \
  X(fill, cuMemsetD8Async, hipMemsetD8Async, (void*, unsigned char, size_t, void*)) \
  X(module_load, cuModuleLoadDataEx, hipModuleLoadDataEx, (void**, const void*, unsigned, int*, void**)) \
  X(module_unload, cuModuleUnload, hipModuleUnload, (void*)) \
  X(module_function, cuModuleGetFunction, hipModuleGetFunction, (void**, void*, const char*)) \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel, \
    (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**))

/// X(field, symbol, parameters)
#define SPARSEC_DRIVER_CUDA(X) \
  X(cuda_error_string, cuGetErrorString, (int, const char**)) \
  X(cuda_retain, cuDevicePrimaryCtxRetain, (void**, int)) \
  X(cuda_release, cuDevicePrimaryCtxRelease_v2, (int)) \
  X(cuda_push, cuCtxPushCurrent_v2, (void*)) \
  X(cuda_pop, cuCtxPopCurrent_v2, (void**)) \
  X(cuda_copy, cuMemcpyAsync, (void*, const void*, size_t, void*))

/// hipGetErrorString, which returns a string, is declared apart.
#define SPARSEC_DRIVER_HIP(X) \
  X(hip_version, hipRuntimeGetVersion, (int*)) \
  X(hip_get_device, hipGetDevice, (int*)) \
  X(hip_set_device, hipSetDevice, (int)) \
  X(hip_properties, hipGetDeviceProperties, (void*, int)) \
  X(hip_clear_error, hipGetLastError, (void)) \
  X(hip_copy, hipMemcpyAsync, (void*, const void*, size_t, int, void*))
// clang-format on

enum {
  // The same in both.
  DRIVER_OUT_OF_MEMORY = 2,
  DRIVER_HOST_PORTABLE = 1,
  DRIVER_HOST_MAPPED = 2,
  DRIVER_POINTER_MEMORY_TYPE = 2,
  DRIVER_POINTER_DEVICE_ORDINAL = 9,
  DRIVER_CAPTURE_RELAXED = 2,
  DRIVER_MEMORY_DEVICE = 2, // in HIP since version 6

  CUDA_PROCESSORS = 16,
  CUDA_CAPABILITY_MAJOR = 75,
  CUDA_CAPABILITY_MINOR = 76,
  CUDA_JIT_ERROR_LOG = 5,
  CUDA_JIT_ERROR_LOG_BYTES = 6,

  HIP_PROCESSORS = 63,
  HIP_COPY_ANY_DIRECTION = 4,
  HIP_5_MEMORY_DEVICE = 1,
  HIP_6_VERSION = 60000000,
  // Of the structure that the unversioned hipGetDeviceProperties fills.
  HIP_PROPERTIES_BYTES = 792,
  HIP_PROPERTIES_ARCHITECTURE = 396,
};
