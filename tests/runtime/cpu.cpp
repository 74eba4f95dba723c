// The CPU device and its threads.
#include <atomic>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "tests/runtime/support.h"

namespace {

std::string run(const Session& s, sparsec_abi_host_kernel function, int blocks, int slices, void* argument,
                const char* target = "cpu") {
  sparsec_abi_kernel kernel = {"k", 1, function};
  sparsec_abi_variant variant = {target, SPARSEC_DEVICE_CPU, 1, 0, nullptr, 0, 1, &kernel};
  return s.call({}, [&] { sparsec_abi_dispatch(s, 0, blocks, slices, &argument); }, {SPARSEC_ABI_VERSION, 1, &variant});
}

void count_visit(void** arguments, int32_t block, int32_t slice, int32_t blocks, int32_t) {
  ++static_cast<int32_t*>(arguments[0])[slice * blocks + block];
}

} // namespace

TEST_CASE("every block runs once, launch after launch") {
  Session s(SPARSEC_DEVICE_CPU);
  for (int threads : {1, 2, 5}) {
    REQUIRE(sparsec_set_threads(s, threads) == SPARSEC_OK);
    CHECK(sparsec_processors(s) == threads);
    for (int blocks = 1; blocks < 400; blocks += 3) {
      int slices = 1 + blocks % 4;
      Ints visits(blocks * slices);
      REQUIRE(run(s, count_visit, blocks, slices, visits.data()) == "");
      REQUIRE(visits == Ints(blocks * slices, 1));
    }
  }
}

TEST_CASE("blocks run at the same time") {
  Session s(SPARSEC_DEVICE_CPU);
  sparsec_set_threads(s, 3);
  auto meet = [](void** arguments, int32_t, int32_t, int32_t blocks, int32_t) {
    auto& arrived = *static_cast<std::atomic<int>*>(arguments[0]);
    for (++arrived; arrived < blocks;) std::this_thread::yield();
  };
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> arrived = 0;
    CHECK(run(s, meet, 3, 1, &arrived) == "");
    CHECK(arrived == 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5)); // so that the next round must wake the workers
  }
}

TEST_CASE("a large copy is shared out") {
  Session s(SPARSEC_DEVICE_CPU);
  sparsec_set_threads(s, 3);
  Ints numbers(1'234'567);
  std::iota(numbers.begin(), numbers.end(), 0);
  CHECK((s.download(s.upload(numbers), numbers.size()) == numbers));
}

TEST_CASE("SPARSEC_THREADS sets the default number of threads") {
  setenv("SPARSEC_THREADS", "7", 1);
  CHECK(sparsec_processors(Session(SPARSEC_DEVICE_CPU)) == 7);
  setenv("SPARSEC_THREADS", "many", 1);
  CHECK(std::string(sparsec_error(Session(SPARSEC_DEVICE_CPU))) ==
        "SPARSEC_THREADS is 'many', not a number from 1 to 4096");
  unsetenv("SPARSEC_THREADS");
  Session s(SPARSEC_DEVICE_CPU);
  CHECK(sparsec_set_threads(s, -1) == SPARSEC_INVALID_ARGUMENT);
  CHECK(s.error(sparsec_set_stream(s, &s)) == "only a GPU has streams");
}

TEST_CASE("code for a processor that this is not is refused") {
  Session s(SPARSEC_DEVICE_CPU);
  CHECK(
      run(s, count_visit, 1, 1, nullptr, "x86-64-v9").starts_with("f was compiled for x86-64-v9, but this processor"));
}
