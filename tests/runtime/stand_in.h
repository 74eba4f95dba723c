// A stand-in for the GPU drivers, as strict as the real ones: work is deferred until a wait, the host cannot touch
// device memory, and a call needs a current context.
#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

struct StandIn {
  using Kernel = void (*)(void** arguments, int32_t block, int32_t slice, int32_t blocks, int32_t slices);
  using Work = std::vector<std::function<void()>>;
  static constexpr int kernel_arguments = 3; // of 8 bytes each

  // Set by a test.
  int devices = 1, capability = 90, hip_version = 60400000;
  size_t capacity = size_t{1} << 30;
  std::map<std::string, Kernel> kernels;
  bool capturing = false;

  // Read by a test.
  int allocations = 0, copies = 0, waits = 0, loads = 0;
  int live_objects = 0, misuses = 0, current_depth = 0, hip_device = 0, hip_last_error = 0;
  void* last_stream = nullptr;
  std::string last_image;
  Work graph;

  std::map<char*, size_t> memory;
  Work queue;
  int capture_mode = 0;

  void run(const Work& work);
};

extern StandIn stand_in;
