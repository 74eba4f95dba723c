// The simulated device's memory: buffers with exact bounds, whose addresses are not soon used again.
#include "runtime/sim/global_memory.h"

#include <sys/mman.h>

#include <cstring>

namespace sparsec::sim {
namespace {

/// Untouched address space on both sides of a buffer, so that a stray access does not land in a neighbour.
constexpr size_t gap_bytes = 1 << 20;
constexpr size_t remembered_frees = 1024;
/// NaN in every float type, and -1 as an index.
constexpr int garbage = 0xff;

} // namespace

GlobalMemory::~GlobalMemory() {
  for (const auto& [start, buffer] : buffers_) munmap(buffer.mapping, buffer.mapped_bytes);
}

void* GlobalMemory::allocate(size_t bytes) {
  size_t mapped_bytes = bytes + 2 * gap_bytes;
  void* mapping = mmap(nullptr, mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  char* data = static_cast<char*>(mapping) + gap_bytes;
  if (mprotect(data, bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, mapped_bytes);
    return nullptr;
  }
  auto begin = reinterpret_cast<uintptr_t>(data);
  buffers_.emplace(begin - gap_bytes, Buffer{static_cast<char*>(mapping), mapped_bytes, {begin, begin + bytes}});
  return std::memset(data, garbage, bytes);
}

void GlobalMemory::release(void* pointer) {
  uintptr_t start = reinterpret_cast<uintptr_t>(pointer) - gap_bytes;
  Buffer& buffer = buffers_.at(start);
  buffer.freed = true;
  madvise(buffer.mapping, buffer.mapped_bytes, MADV_DONTNEED);
  recent_.fill({});
  freed_.push_back(start);
  if (freed_.size() <= remembered_frees) return;
  Buffer oldest = buffers_.extract(freed_.front()).mapped();
  freed_.pop_front();
  munmap(oldest.mapping, oldest.mapped_bytes);
}

const GlobalMemory::Buffer* GlobalMemory::nearest(const void* address) const {
  auto at = reinterpret_cast<uintptr_t>(address);
  auto after = buffers_.upper_bound(at);
  if (after == buffers_.begin()) return nullptr;
  const auto& [start, buffer] = *--after;
  return at - start < buffer.mapped_bytes ? &buffer : nullptr;
}

bool GlobalMemory::find(const void* address, size_t bytes, Range& found) const {
  const Buffer* buffer = nearest(address);
  if (!buffer || buffer->freed) return false;
  found = buffer->range;
  return found.contains(address, bytes);
}

std::string GlobalMemory::explain(const void* address) const {
  const Buffer* buffer = nearest(address);
  if (!buffer) return address ? "outside every buffer" : "at the null pointer";
  auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - buffer->range.begin);
  return (buffer->freed ? "in a freed buffer: offset " : "outside its buffer: offset ") + std::to_string(offset) +
         " of " + std::to_string(buffer->range.end - buffer->range.begin) + " bytes";
}

} // namespace sparsec::sim
