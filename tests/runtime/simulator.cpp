// The simulator: correct kernels give the right values, and each check fires on a planted fault.
#include <numeric>

#include "tests/runtime/support.h"

namespace {

struct Grid {
  int threads = 64, blocks = 1, warp_size = 32;
};

using Body = std::function<void(int thread, int block)>;

/// Runs the body as a kernel, and gives the error. A body must hold nothing that needs a destructor.
std::string simulate(const Session& s, Grid grid, Body body) {
  auto function = [](void** arguments, int32_t block, int32_t, int32_t, int32_t) {
    (*static_cast<Body*>(arguments[0]))(sparsec_sim_thread(), block);
  };
  sparsec_abi_kernel kernel = {"k", grid.threads, function};
  sparsec_abi_variant variant = {
      grid.warp_size == 32 ? "sm_80" : "gfx942", SPARSEC_DEVICE_SIM, grid.warp_size, 4096, nullptr, 0, 1, &kernel};
  void* argument = &body;
  return s.call({}, [&] { sparsec_abi_dispatch(s, 0, grid.blocks, 1, &argument); }, {SPARSEC_ABI_VERSION, 1, &variant});
}

std::string simulate(Grid grid, Body body) { return simulate(Session(SPARSEC_DEVICE_SIM), grid, std::move(body)); }

template <typename T> T& global(T* address, sparsec_sim_access access = SPARSEC_SIM_READ, const char* site = "g.sk:1") {
  sparsec_sim_global(address, sizeof(T), sizeof(T), access, site);
  return *address;
}

template <typename T = int32_t> T& shared(int index, sparsec_sim_access access) {
  const char* sites[] = {"read.sk:1", "write.sk:1", "atomic.sk:1"};
  T* address = static_cast<T*>(sparsec_sim_shared_array(256, "array.sk:1")) + index;
  sparsec_sim_shared(address, sizeof(T), sizeof(T), access, sites[access]);
  return *address;
}

int32_t read(int index) { return shared(index, SPARSEC_SIM_READ); }
void write(int index, int32_t value = 0) { shared(index, SPARSEC_SIM_WRITE) = value; }
void increment(int index) { ++shared(index, SPARSEC_SIM_ATOMIC); }
void barrier() { sparsec_sim_barrier(0, 0, "barrier.sk:1"); }
void warp_barrier() { sparsec_sim_warp_barrier("warp.sk:1"); }

bool is_race(const std::string& error) { return error.find(" races with ") != std::string::npos; }

} // namespace

TEST_CASE("a block sums with shuffles, shared memory and a barrier") {
  for (int warp_size : {32, 64})
    for (int reverse : {0, 1}) {
      Session s(SPARSEC_DEVICE_SIM, {.reverse = reverse});
      Ints numbers(3 * 1024), expected(3);
      std::iota(numbers.begin(), numbers.end(), -100);
      for (size_t i = 0; i < numbers.size(); ++i) expected[i / 1024] += numbers[i];
      int32_t *in = s.upload(numbers), *out = s.upload({0, 0, 0});
      auto sum_block = [&](int thread, int block) {
        uint32_t sum = global(in + block * 1024 + thread);
        int lane = thread % warp_size;
        for (int d = warp_size / 2; d; d /= 2) sum += sparsec_sim_shuffle(sum, lane ^ d, "shuffle.sk:1");
        if (lane == 0) write(thread / warp_size, sum);
        barrier();
        for (int warp = 0; thread == 0 && warp < 1024 / warp_size; ++warp) global(out + block) += read(warp);
      };
      CHECK(simulate(s, {1024, 3, warp_size}, sum_block) == "");
      CHECK(s.download(out, 3) == expected);
    }
}

TEST_CASE("a ballot has a bit for each lane") {
  std::vector<uint64_t> votes(64);
  auto vote = [&](int thread, int) { votes[thread] = sparsec_sim_ballot(thread == 1 || thread == 40, "vote.sk:1"); };
  CHECK(simulate({64, 1, 64}, vote) == "");
  CHECK(votes == std::vector<uint64_t>(64, uint64_t{1} << 40 | 2));
  CHECK(simulate({64, 1, 32}, vote) == "");
  CHECK(votes[0] == 2);
  CHECK(votes[63] == 1 << 8);
}

TEST_CASE("reverse runs the last thread of the last block first") {
  Ints order, expected(128);
  std::iota(expected.rbegin(), expected.rend(), 0);
  CHECK(simulate(Session(SPARSEC_DEVICE_SIM, {.reverse = 1}), {64, 2},
                 [&](int thread, int block) { order.push_back(block * 64 + thread); }) == "");
  CHECK(order == expected);
}

TEST_CASE("a bad global address stops the launch, and the context goes on") {
  Session s(SPARSEC_DEVICE_SIM);
  int32_t *array = s.upload(Ints(63)), on_host = 0;
  auto touch = [&](auto* address) { return simulate(s, {1}, [&](int, int) { global(address); }); };
  CHECK(
      simulate(s, {64, 2}, [&](int thread, int) {
        global(array + thread, SPARSEC_SIM_WRITE) = 1;
        barrier();
      }) == "g.sk:1: a write of 4 bytes is outside its buffer: offset 252 of 252 bytes (kernel k, block 0, thread 63)");
  CHECK(touch(array + 62) == "");
  CHECK(touch(array - 1).starts_with("g.sk:1: a read of 4 bytes is outside its buffer: offset -4"));
  CHECK(touch(reinterpret_cast<int64_t*>(array + 62)).starts_with("g.sk:1: a read of 8 bytes is outside its buffer"));
  CHECK(touch(reinterpret_cast<int64_t*>(array + 1)).starts_with("g.sk:1: a read of 8 bytes is misaligned"));
  CHECK(touch(&on_host).starts_with("g.sk:1: a read of 4 bytes is outside every buffer"));
  CHECK(
      s.error(sparsec_copy(s, array + 63, &on_host, 4)).starts_with("the destination of a copy of 4 bytes is outside"));
  CHECK(s.call({}, [&] { sparsec_abi_zero(s, array, 256); }).starts_with("a fill of 256 bytes is outside"));
  sparsec_free(s, array);
  s.upload(Ints(63));
  CHECK(touch(array).starts_with("g.sk:1: a read of 4 bytes is in a freed buffer"));
}

TEST_CASE("fresh memory holds garbage") {
  Session s(SPARSEC_DEVICE_SIM);
  void* pointer = nullptr;
  sparsec_allocate(s, 8, &pointer);
  CHECK(s.download(pointer, 2) == Ints{-1, -1});
}

TEST_CASE("shared memory must be in bounds, aligned, and written first by this block") {
  CHECK(simulate({128}, [](int thread, int) {
          write(thread);
        }).starts_with("write.sk:1: a write of 4 bytes is outside the shared array of array.sk:1: offset 256 of"));
  CHECK(simulate({1}, [](int, int) {
          sparsec_sim_shared(static_cast<char*>(sparsec_sim_shared_array(64, "a")) + 8, 16, 16, SPARSEC_SIM_WRITE, "v");
        }).starts_with("v: a write of 16 bytes is misaligned: it needs a multiple of 16"));
  CHECK(
      simulate({1, 2}, [](int, int block) {
        if (block == 0) write(3);
        read(3);
      }) == "read.sk:1: a read of 4 bytes finds shared memory that nothing has written (kernel k, block 1, thread 0)");
  CHECK(simulate({1}, [](int, int) {
          shared<int16_t>(0, SPARSEC_SIM_WRITE);
          read(0);
        }).starts_with("read.sk:1: a read of 4 bytes finds shared memory that nothing has written"));
}

TEST_CASE("accesses to shared memory need a barrier between them") {
  CHECK(simulate({}, [](int, int) { write(0); }) ==
        "write.sk:1: a write of 4 bytes races with the write of shared memory by thread 0 at write.sk:1: no barrier is "
        "between them (kernel k, block 0, thread 1)");
  CHECK(simulate({}, [](int thread, int) { shared<char>(thread, SPARSEC_SIM_WRITE); }) == "");

  auto exchange = [](int distance, void (*before)(), void (*after)()) {
    return simulate({64, 2}, [=](int thread, int) {
      write(thread);
      barrier();
      write(thread, thread);
      before();
      read(thread ^ distance);
      after();
      write(thread);
    });
  };
  auto nothing = [] {};
  auto shuffle = [] { sparsec_sim_shuffle(0, 0, "shuffle.sk:1"); };
  CHECK(exchange(32, barrier, barrier) == "");
  CHECK(exchange(1, warp_barrier, warp_barrier) == "");
  CHECK(exchange(0, nothing, nothing) == "");
  CHECK(is_race(exchange(1, nothing, barrier)));
  CHECK(is_race(exchange(1, barrier, nothing)));
  CHECK(is_race(exchange(1, shuffle, barrier)));
  CHECK(is_race(exchange(32, warp_barrier, barrier)));
  CHECK(is_race(exchange(32, barrier, warp_barrier)));
}

TEST_CASE("another warp's read is not hidden by later ones") {
  CHECK(is_race(simulate({}, [](int thread, int) {
    if (thread == 0) write(0);
    barrier();
    read(0);
    warp_barrier();
    if (thread == 63) write(0);
  })));
}

TEST_CASE("atomics race with reads, but not with each other") {
  int32_t total = 0;
  auto count = [&](void (*between)()) {
    return simulate({}, [&](int thread, int) {
      if (thread == 0) write(0);
      barrier();
      increment(0);
      between();
      if (thread == 63) total = read(0);
    });
  };
  CHECK(count(barrier) == "");
  CHECK(total == 64);
  CHECK(is_race(count([] {})));
}

TEST_CASE("a named barrier orders only the warps that take part") {
  auto hand_over = [](int reader) {
    return simulate({96}, [=](int thread, int) {
      if (thread == 0) write(0);
      if (thread < 64) sparsec_sim_barrier(1, 64, thread < 32 ? "producer" : "consumer");
      if (thread == reader) read(0);
    });
  };
  CHECK(hand_over(40) == "");
  CHECK(is_race(hand_over(70)));
  CHECK(simulate({96}, [](int thread, int) {
          sparsec_sim_barrier(1, thread < 32 ? 64 : 96, "b");
        }).starts_with("b: this barrier's count differs"));
}

TEST_CASE("every thread must reach a barrier, and every lane a shuffle") {
  CHECK(simulate({}, [](int thread, int) {
          if (thread != 37) barrier();
        }) == "barrier.sk:1: thread 37 misses this barrier: it has returned (kernel k, block 0, thread 0)");
  CHECK(simulate({}, [](int thread, int) {
          sparsec_sim_barrier(0, 0, thread < 32 ? "then" : "else");
        }).starts_with("else: other threads miss this barrier: they wait at that of then"));
  CHECK(simulate({}, [](int thread, int) {
          if (thread != 37) sparsec_sim_shuffle(0, 0, "s");
          barrier();
        }).starts_with("s: thread 37 misses this shuffle: it waits at the barrier of barrier.sk:1"));
  CHECK(simulate({}, [](int thread, int) {
          sparsec_sim_ballot(1, thread % 2 ? "odd" : "even");
        }).starts_with("even: thread 1 misses this ballot: it waits at the ballot of odd"));
  CHECK(simulate({}, [](int, int) {
          sparsec_sim_shuffle(0, 32, "s");
        }).starts_with("s: a shuffle reads lane 32 of a warp of 32"));
}

TEST_CASE("a launch must be within the target's limits") {
  CHECK(simulate({2048}, [](int, int) {}) ==
        "kernel k has 2048 threads in a block, beyond the limit of sm_80, which is 1024");
  CHECK(simulate({1024, 1 << 22, 64}, [](int, int) {}).ends_with("limit of gfx942, which is 4194303 x 65535"));
  CHECK(simulate({}, [](int, int) {
          sparsec_sim_shared_array(4000, "first");
          sparsec_sim_shared_array(100, "second");
        }).starts_with("second: a block needs 4100 bytes of shared memory, beyond the limit of sm_80, which is 4096"));
}

TEST_CASE("sectors show whether lanes read neighbours") {
  Session s(SPARSEC_DEVICE_SIM, {.count_sectors = 1});
  int32_t* array = s.upload(Ints(1024));
  auto read_both_ways = [&](int thread, int) {
    for (int i = 0; i < 3; ++i) {
      global(array + i * 64 + thread, SPARSEC_SIM_READ, "together");
      global(array + thread * 16 + i, SPARSEC_SIM_READ, "apart");
    }
  };
  CHECK(simulate(s, {}, read_both_ways) == "");
  size_t count = 0;
  const sparsec_sim_site_traffic* sites = sparsec_sim_traffic(s, &count);
  REQUIRE(count == 2);
  CHECK(std::string(sites[0].site) == "together");
  CHECK(std::vector{sites[0].requests, sites[0].sectors, sites[0].bytes} == std::vector<int64_t>{6, 6 * 4, 768});
  CHECK(std::vector{sites[1].requests, sites[1].sectors, sites[1].bytes} == std::vector<int64_t>{6, 6 * 32, 768});
}
