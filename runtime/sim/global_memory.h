// The simulated device's memory: buffers with exact bounds, whose addresses are not soon used again.
#pragma once
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>

namespace sparsec::sim {

class GlobalMemory {
public:
  GlobalMemory() = default;
  GlobalMemory(const GlobalMemory&) = delete;
  ~GlobalMemory();

  /// Filled with garbage; null if there is no room.
  void* allocate(size_t bytes);
  void release(void* pointer);

  /// Whether the address is in or beside a buffer, even a freed one, and so is not the host's.
  bool is_device_address(const void* address) const { return nearest(address) != nullptr; }

  /// Whether all the bytes are in one live buffer. Accesses with the same `hint` tend to hit the same buffer.
  bool contains(const void* address, size_t bytes, const void* hint) {
    Range& recent = recent_[reinterpret_cast<uintptr_t>(hint) * 0x9e3779b97f4a7c15 >> 56];
    return recent.contains(address, bytes) || find(address, bytes, recent);
  }

  /// Where an access that `contains` refuses went instead.
  std::string explain(const void* address) const;

private:
  struct Range {
    uintptr_t begin = 0, end = 0;

    bool contains(const void* address, size_t bytes) const {
      auto at = reinterpret_cast<uintptr_t>(address);
      return at >= begin && at < end && bytes <= end - at;
    }
  };

  struct Buffer {
    char* mapping;
    size_t mapped_bytes;
    Range range;
    bool freed = false;
  };

  const Buffer* nearest(const void* address) const;
  bool find(const void* address, size_t bytes, Range& found) const;

  std::map<uintptr_t, Buffer> buffers_; // by the start of their mappings
  std::deque<uintptr_t> freed_;
  std::array<Range, 256> recent_;
};

} // namespace sparsec::sim
