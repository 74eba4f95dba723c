// The device layer. `cpu/` and `cuda/` each implement it, and everything else is common to both programs.
#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

struct sparsec_context;

namespace sparsec::bench {

using Call = std::function<void()>;

/// Work is queued in order, and a failure throws.
namespace machine {

struct Traits {
  double size;       // of the families, by default
  const char* cases; // likewise
  bool queues;       // whether a call returns before its work is done
};
Traits traits();

/// Comes before any other call but `traits`. Returns the machine and the peers, in words.
std::string open(int threads);
/// A context whose work joins the same queue.
sparsec_context* create_context();

void* allocate(size_t bytes);
void release(void* memory);
/// Each side may be the machine's memory or the host's. Waits for the copy.
void copy(void* to, const void* from, size_t bytes);
void fill(void* to, int byte, size_t bytes);
void wait();
/// Forgets a failure; false if it has spoiled the device for this process.
bool recover();

/// The seconds that a warm call takes in a run of them with the host out of the way, given about how long one takes.
/// Nothing if the call cannot run so.
std::optional<double> replayed_seconds(const Call& call, double estimate);

} // namespace machine

/// Bytes in the machine's memory. Copies share them.
class Buffer {
public:
  Buffer() = default;
  explicit Buffer(size_t bytes) : memory(machine::allocate(bytes), machine::release), size(bytes) {}
  template <class T> static Buffer of(std::span<const T> host) {
    Buffer buffer(host.size_bytes());
    machine::copy(buffer.data(), host.data(), host.size_bytes());
    return buffer;
  }

  template <class T = void> T* data() const { return static_cast<T*>(memory.get()); }
  size_t bytes() const { return size; }

private:
  std::shared_ptr<void> memory;
  size_t size = 0;
};

} // namespace sparsec::bench
