// The stand-in's CUDA entry points. An image that starts with "bad" does not load.
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

#include "tests/runtime/stand_in.h"

StandIn stand_in;

void StandIn::run(const Work& work) {
  for (auto [start, bytes] : memory) mprotect(start, bytes, PROT_READ | PROT_WRITE);
  for (const auto& step : work) step();
  for (auto [start, bytes] : memory) mprotect(start, bytes, PROT_NONE);
}

namespace {

enum { Success = 0, InvalidValue = 1, OutOfMemory = 2, NoDevice = 100, InvalidPtx = 218, NotFound = 500 };

int require(bool condition) {
  stand_in.misuses += !condition;
  return condition ? Success : InvalidValue;
}

int require_context() { return require(stand_in.current_depth > 0 || stand_in.hip_device == 1); }

int count_object(int change) {
  stand_in.live_objects += change;
  return require_context();
}

int enqueue(void* stream, std::function<void()> step) {
  stand_in.last_stream = stream;
  (stand_in.capturing ? stand_in.graph : stand_in.queue).push_back(std::move(step));
  return require_context();
}

} // namespace

extern "C" {

int cuInit(unsigned) { return stand_in.devices ? Success : NoDevice; }

int cuDeviceGetCount(int* count) {
  *count = stand_in.devices;
  return Success;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return Success;
}

int cuDeviceGetName(char* name, int bytes, int) { return std::snprintf(name, bytes, "Stand-in") < 0; }

int cuDeviceGetAttribute(int* value, int attribute, int) {
  *value = attribute == 75 ? stand_in.capability / 10 : attribute == 76 ? stand_in.capability % 10 : 132;
  return require(attribute == 16 || attribute == 75 || attribute == 76);
}

int cuGetErrorString(int error, const char** text) {
  *text = error == NoDevice ? "no device is detected" : "something is wrong";
  return Success;
}

int cuDevicePrimaryCtxRetain(void** context, int) {
  *context = &stand_in;
  ++stand_in.live_objects;
  return Success;
}

int cuDevicePrimaryCtxRelease_v2(int) { return require(--stand_in.live_objects >= 0); }

int cuCtxPushCurrent_v2(void* context) {
  ++stand_in.current_depth;
  return require(context == &stand_in);
}

int cuCtxPopCurrent_v2(void**) { return require(--stand_in.current_depth >= 0); }

int cuStreamCreate(void** stream, unsigned) {
  *stream = &stand_in.queue;
  return count_object(1);
}

int cuStreamDestroy_v2(void* stream) { return count_object(-1) | require(stream == &stand_in.queue); }

int cuStreamSynchronize(void*) {
  ++stand_in.waits;
  stand_in.run(std::exchange(stand_in.queue, {}));
  return require_context() | require(!stand_in.capturing);
}

int cuStreamIsCapturing(void*, int* status) {
  *status = stand_in.capturing;
  return require_context();
}

int cuThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, stand_in.capture_mode);
  return Success;
}

int cuMemAlloc_v2(void** pointer, size_t bytes) {
  if (require(bytes > 0 && (!stand_in.capturing || stand_in.capture_mode == 2))) return InvalidValue;
  if (bytes > stand_in.capacity) return OutOfMemory;
  stand_in.capacity -= bytes;
  ++stand_in.allocations;
  *pointer = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stand_in.memory[static_cast<char*>(*pointer)] = bytes;
  return count_object(1);
}

int cuMemFree_v2(void* pointer) {
  auto allocation = stand_in.memory.extract(static_cast<char*>(pointer));
  if (require(allocation && stand_in.queue.empty())) return InvalidValue;
  stand_in.capacity += allocation.mapped();
  munmap(pointer, allocation.mapped());
  return count_object(-1);
}

int cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  *pointer = std::memset(std::malloc(bytes), 0xff, bytes);
  return count_object(1) | require(flags & 2);
}

int cuMemFreeHost(void* pointer) {
  std::free(pointer);
  return count_object(-1);
}

int cuMemHostGetDevicePointer_v2(void** device, void* host, unsigned) {
  *device = host;
  return require_context();
}

int cuPointerGetAttribute(int* value, int attribute, char* pointer) {
  for (auto [start, bytes] : stand_in.memory)
    if (pointer >= start && pointer < start + bytes) {
      *value = attribute == 2 ? 2 : stand_in.hip_device;
      return require(attribute == 2 || attribute == 9);
    }
  return InvalidValue;
}

int cuMemcpyAsync(void* to, const void* from, size_t bytes, void* stream) {
  ++stand_in.copies;
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

int cuMemsetD8Async(void* to, unsigned char byte, size_t bytes, void* stream) {
  return enqueue(stream, [=] { std::memset(to, byte, bytes); });
}

int cuModuleLoadDataEx(void** module, const char* image, unsigned count, const int* options, void** values) {
  ++stand_in.loads;
  stand_in.last_image = image;
  if (stand_in.last_image.starts_with("bad")) {
    if (count == 2 && options[0] == 5 && options[1] == 6)
      std::snprintf(static_cast<char*>(values[0]), reinterpret_cast<size_t>(values[1]), "line 1: syntax error");
    return InvalidPtx;
  }
  *module = &stand_in.kernels;
  return count_object(1);
}

int cuModuleUnload(void*) { return count_object(-1); }

int cuModuleGetFunction(StandIn::Kernel* function, void*, const char* name) {
  if (!stand_in.kernels.contains(name)) return NotFound;
  *function = stand_in.kernels[name];
  return require_context();
}

int cuLaunchKernel(StandIn::Kernel function, int blocks, int slices, int depth, int threads, int threads_y,
                   int threads_z, int, void* stream, void** arguments, void** extra) {
  if (require(blocks > 0 && slices > 0 && depth == 1 && threads > 0 && threads_y == 1 && threads_z == 1 && !extra))
    return InvalidValue;
  std::array<int64_t, StandIn::kernel_arguments> words{};
  for (size_t i = 0; i < words.size(); ++i) std::memcpy(&words[i], arguments[i], sizeof(int64_t));
  return enqueue(stream, [=]() mutable {
    void* copies[] = {&words[0], &words[1], &words[2]};
    for (int i = 0; i < blocks * slices; ++i) function(copies, i % blocks, i / blocks, blocks, slices);
  });
}
}
