// A tensor in the host's memory, in the arrays that ir/format.h describes.
#pragma once
#include <cstddef>
#include <functional>
#include <new>
#include <span>
#include <stdexcept>
#include <vector>

#include "ir/format.h"

namespace sparsec::data {

/// Something wrong with a file or its contents. The message is one line for the user.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Aligns to a cache line, and leaves what `resize` adds untouched so that large arrays are written only once.
template <class T> struct ArrayAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  ArrayAllocator() = default;
  template <class U> ArrayAllocator(const ArrayAllocator<U>&) {}
  T* allocate(size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* array, size_t) { ::operator delete(array, alignment); }
  template <class U> void construct(U*) {}
  bool operator==(const ArrayAllocator&) const = default;
};

template <class T> using Array = std::vector<T, ArrayAllocator<T>>;
using Bytes = Array<std::byte>;

template <class T> std::span<const T> view(const Bytes& bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

struct Tensor {
  struct Level {
    int64_t count = 0;            // of positions
    Bytes positions, coordinates; // of the format's index type; empty if the level has none
  };

  ir::Scalar scalar = ir::Scalar::F32;
  ir::Format format;
  std::vector<int64_t> sizes;
  std::vector<Level> levels;
  Bytes values; // empty for a pattern

  /// The number of stored entries, padding included.
  int64_t count() const { return levels.empty() ? 1 : levels.back().count; }
  const std::byte* value(int64_t position) const { return values.data() + position * ir::byte_size(scalar); }
};

/// How many coordinates the level can have.
int64_t extent(const ir::Level& level, std::span<const int64_t> sizes);
/// The part of its dimension's coordinate that the level holds.
int64_t level_coordinate(const ir::Level& level, int64_t coordinate);
/// `3 x 4`, or `scalar`.
std::string spell_sizes(std::span<const int64_t> sizes);

/// `count` zeroed elements. Refuses more than the machine's memory, which a header can ask for in a few bytes.
Bytes zeros(int64_t count, int element_bytes);
/// a * b, or an error if that overflows.
int64_t checked_product(int64_t a, int64_t b);
/// A tensor over `values`, in a format whose levels are all dense.
Tensor dense_tensor(ir::Scalar scalar, const ir::Format& format, std::vector<int64_t> sizes, Bytes values);

/// Visits the first `limit` stored entries in storage order.
using EntryVisitor = std::function<void(std::span<const int64_t> point, int64_t position)>;
void for_each_entry(const Tensor& tensor, const EntryVisitor& visit, int64_t limit = INT64_MAX);

} // namespace sparsec::data
