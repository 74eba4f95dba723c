// Checks the runtime's own declarations of the CUDA driver against NVIDIA's header.
#include <cuda.h>
#include <doctest/doctest.h>

#include <string_view>
#include <type_traits>

#include "runtime/driver.h"

namespace {

/// Whether a call passes both types alike, and a pointer leads to as many bytes.
template <typename Theirs, typename Ours> constexpr bool is_compatible() {
  if constexpr (std::is_pointer_v<Theirs> && std::is_pointer_v<Ours>) {
    using Target = std::remove_pointer_t<Ours>;
    if constexpr (std::is_void_v<Target>) return true;
    else return is_compatible<std::remove_pointer_t<Theirs>, Target>();
  } else return sizeof(Theirs) == sizeof(Ours) && !std::is_floating_point_v<Theirs>;
}

template <typename Result, typename... Theirs, typename... Ours>
constexpr bool same_signature(Result (*)(Theirs...), int (*)(Ours...)) {
  return is_compatible<Result, int>() && (is_compatible<Theirs, Ours>() && ...);
}

template <typename Function> constexpr Function* of_type = nullptr;

#define QUOTE(name) #name
#define EXPANDED(name) std::string_view(QUOTE(name))

} // namespace

TEST_CASE("driver signatures are those of cuda.h") {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a parameter list
#define CHECK_ENTRY(field, symbol, list) CHECK(same_signature(of_type<decltype(symbol)>, of_type<int list>));
#define CHECK_COMMON(field, cuda, hip, parameters) CHECK_ENTRY(field, cuda, parameters)
  SPARSEC_DRIVER_COMMON(CHECK_COMMON)
  SPARSEC_DRIVER_CUDA(CHECK_ENTRY)
}

TEST_CASE("no driver symbol is one that cuda.h replaces with a later version") {
#define CHECK_VERSION(field, symbol, ...) CHECK(EXPANDED(symbol) == #symbol);
  SPARSEC_DRIVER_COMMON(CHECK_VERSION)
  SPARSEC_DRIVER_CUDA(CHECK_VERSION)
}

TEST_CASE("driver constants are those of cuda.h") {
  auto same = [](int ours, int theirs) { return ours == theirs; };
  CHECK(same(DRIVER_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY));
  CHECK(same(DRIVER_HOST_PORTABLE, CU_MEMHOSTALLOC_PORTABLE));
  CHECK(same(DRIVER_HOST_MAPPED, CU_MEMHOSTALLOC_DEVICEMAP));
  CHECK(same(DRIVER_POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE));
  CHECK(same(DRIVER_POINTER_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL));
  CHECK(same(DRIVER_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED));
  CHECK(same(DRIVER_MEMORY_DEVICE, CU_MEMORYTYPE_DEVICE));
  CHECK(same(CUDA_PROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  CHECK(same(CUDA_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  CHECK(same(CUDA_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  CHECK(same(CUDA_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_BUFFER));
  CHECK(same(CUDA_JIT_ERROR_LOG_BYTES, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES));
}
