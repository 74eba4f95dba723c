// The stand-in's HIP entry points. Device 0 is the thread's default, so only calls on device 1 count as bound.
#include <cstring>
#include <utility>

#include "runtime/driver.h"
#include "tests/runtime/stand_in.h"

#define DECLARE(field, symbol, parameters) int symbol parameters;
#define DECLARE_CUDA(field, cuda, hip, parameters) DECLARE(field, cuda, parameters)

extern "C" {
SPARSEC_DRIVER_COMMON(DECLARE_CUDA)
SPARSEC_DRIVER_CUDA(DECLARE)

int hipInit(unsigned flags) { return cuInit(flags); }
int hipDeviceGet(int* device, int ordinal) { return cuDeviceGet(device, ordinal); }
int hipDeviceGetName(char* name, int bytes, int device) { return cuDeviceGetName(name, bytes, device); }
int hipStreamCreateWithFlags(void** stream, unsigned flags) { return cuStreamCreate(stream, flags); }
int hipStreamDestroy(void* stream) { return cuStreamDestroy_v2(stream); }
int hipStreamSynchronize(void* stream) { return cuStreamSynchronize(stream); }
int hipStreamIsCapturing(void* stream, int* status) { return cuStreamIsCapturing(stream, status); }
int hipThreadExchangeStreamCaptureMode(int* mode) { return cuThreadExchangeStreamCaptureMode(mode); }
int hipMalloc(void** pointer, size_t bytes) { return cuMemAlloc_v2(pointer, bytes); }
int hipFree(void* pointer) { return cuMemFree_v2(pointer); }
int hipHostMalloc(void** pointer, size_t bytes, unsigned flags) { return cuMemHostAlloc(pointer, bytes, flags); }
int hipHostFree(void* pointer) { return cuMemFreeHost(pointer); }
int hipHostGetDevicePointer(void** to, void* host, unsigned) { return cuMemHostGetDevicePointer_v2(to, host, 0); }
int hipMemsetD8Async(void* to, uint8_t byte, size_t n, void* stream) { return cuMemsetD8Async(to, byte, n, stream); }
int hipModuleUnload(void* module) { return cuModuleUnload(module); }
int hipModuleGetFunction(void** to, void* module, const char* name) { return cuModuleGetFunction(to, module, name); }
int hipGetLastError() { return std::exchange(stand_in.hip_last_error, 0); }
const char* hipGetErrorString(int) { return "something is wrong"; }

int hipGetDeviceCount(int* count) {
  *count = 2 * stand_in.devices;
  return 0;
}

int hipGetDevice(int* device) {
  *device = stand_in.hip_device;
  return 0;
}

int hipSetDevice(int device) {
  stand_in.hip_device = device;
  return 0;
}

int hipRuntimeGetVersion(int* version) {
  *version = stand_in.hip_version;
  return 0;
}

int hipDeviceGetAttribute(int* value, int attribute, int) {
  *value = 304;
  return attribute != 63;
}

int hipGetDeviceProperties(char* properties, int) {
  constexpr char architecture[] = "gfx942:sramecc+:xnack-";
  std::memset(properties, 1, 792);
  std::memcpy(properties + 396, architecture, sizeof architecture);
  return 0;
}

int hipPointerGetAttribute(int* value, int attribute, void* pointer) {
  int result = cuPointerGetAttribute(value, attribute, pointer);
  if (result) stand_in.hip_last_error = result;
  else if (attribute == 2 && stand_in.hip_version < 60000000) *value = 1;
  return result;
}

int hipMemcpyAsync(void* to, const void* from, size_t bytes, int direction, void* stream) {
  return direction == 4 ? cuMemcpyAsync(to, from, bytes, stream) : 1;
}

int hipModuleLoadDataEx(void** module, const void* image, unsigned count, int* options, void** values) {
  return cuModuleLoadDataEx(module, image, count, options, values);
}

int hipModuleLaunchKernel(void* function, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y,
                          unsigned threads_z, unsigned shared, void* stream, void** arguments, void** extra) {
  return cuLaunchKernel(function, x, y, z, threads_x, threads_y, threads_z, shared, stream, arguments, extra);
}
}
