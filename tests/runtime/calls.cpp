// Inside a call: failures, faults, scratch, memos and launch limits.
#include <bit>

#include "tests/runtime/support.h"

TEST_CASE("the first failure is kept, and the call frees what it held") {
  on_every_device([](Session& s) {
    CHECK(s.call({}, [&] {
      int64_t operands[] = {3, -4};
      sparsec_abi_alloc(s, 100, 4);
      sparsec_abi_shape(s, sparsec_abi_temporary(s, &vector_type), operands);
      sparsec_abi_fail(s, "{} is not {} (100%s)", operands, 2);
      CHECK(s.failed());
      sparsec_abi_fail(s, "later", nullptr, 0);
    }) == "3 is not -4 (100%s)");
    CHECK(sparsec_memory(s).peak_scratch == 412);
    sparsec_reset_peak(s);
    CHECK(sparsec_memory(s).peak_scratch == 0);
    CHECK(s.call({}, [] {}) == "");
  });
}

TEST_CASE("a kernel's fault is reported once") {
  on_every_device([](Session& s) {
    bool is_gpu = sparsec_stream(s) != nullptr;
    for (const char* message : {"first", "second", "first"}) {
      CHECK(s.call({}, [&] { s.launch_fault(message); }) == (is_gpu ? "" : message));
      CHECK(s.error(sparsec_synchronize(s)) == (is_gpu ? message : ""));
      CHECK(sparsec_synchronize(s) == SPARSEC_OK);
    }
  });
}

TEST_CASE("scratch is aligned, and never handed out twice at once") {
  on_every_device([](Session& s) {
    auto churn = [&] {
      std::map<char*, int64_t> live;
      uint32_t random = 1;
      for (int step = 0; step < 300; ++step) {
        random = random * 1664525 + 1013904223;
        int64_t bytes = (random >> 16) >> (random >> 8) % 16;
        auto* pointer = static_cast<char*>(sparsec_abi_alloc(s, bytes, 1));
        CHECK(reinterpret_cast<uintptr_t>(pointer) % 256 == 0);
        for (auto [other, size] : live) REQUIRE((other + size <= pointer || pointer + bytes <= other));
        REQUIRE(live.emplace(pointer, bytes).second);
        if (live.size() > 8) sparsec_abi_free(s, live.extract(std::next(live.begin(), step % 8)).key());
      }
    };
    CHECK(s.call({}, churn) == "");
    CHECK(s.call({}, [&] { sparsec_abi_alloc(s, INT64_MAX, 8); }).starts_with("out of memory"));
    CHECK(s.call({}, [&] { sparsec_abi_alloc(s, int64_t{1} << 60, 1); }).starts_with("out of memory"));
    CHECK(sparsec_trim(s) == SPARSEC_OK);
    CHECK(sparsec_memory(s).cached == 0);
  });
}

TEST_CASE("a memo is kept for a pattern, key and parameters, and owns its allocations") {
  on_every_device([](Session& s) {
    Ints positions = {0, 1}, coordinates = {2}, values = {5};
    sparsec_tensor *a = s.csr(positions, coordinates, values), *b = s.empty();
    int runs = 0;
    auto memo = [&](sparsec_tensor* tensor, const std::string& key, int64_t parameter) {
      int32_t kept = 0;
      CHECK(s.call({{"a", SPARSEC_ROLE_IN, csr_type, tensor}}, [&] {
        const int64_t* words = sparsec_abi_recall(tensor, key.c_str(), &parameter, 1);
        if (!words) {
          int64_t results[] = {42, reinterpret_cast<int64_t>(s.scratch({++runs}))};
          words = sparsec_abi_remember(s, tensor, key.c_str(), &parameter, 1, results, 2, 0b10);
        }
        CHECK(words[0] == 42);
        sparsec_abi_fetch(s, &kept, std::bit_cast<void*>(words[1]), 4);
      }) == "");
      return kept;
    };
    CHECK(memo(a, "split", 8) == 1);
    CHECK(memo(a, "split", 16) == 2);
    CHECK(memo(a, "order", 8) == 3);
    CHECK(s.twice(a, b, csr_type) == "");
    sparsec_tensor_destroy(a);
    CHECK(memo(b, "split", 8) == 1);
    CHECK(sparsec_memory(s).memos == 12);
    sparsec_tensor_destroy(b);
    CHECK(sparsec_memory(s).memos == 0);
  });
}

TEST_CASE("a format check counts only if it passes, and the runtime's own patterns need none") {
  on_every_device([](Session& s) {
    Ints positions = {0, 1}, coordinates = {2}, values = {5};
    sparsec_tensor* a = s.csr(positions, coordinates, values);
    auto check = [&](const char* fault) {
      return s.call({{"a", SPARSEC_ROLE_IN, csr_type, a}}, [&] {
        if (sparsec_abi_recall(a, "check", nullptr, 0)) return;
        if (fault) s.launch_fault(fault);
        if (!s.failed()) sparsec_abi_remember(s, a, "check", nullptr, 0, nullptr, 0, 0);
      });
    };
    CHECK(check("unsorted") == "unsorted");
    CHECK(check("unsorted") == "unsorted");
    CHECK(check(nullptr) == "");
    CHECK(check("unsorted") == "");
    CHECK(s.call({}, [&] {
      int64_t sizes[] = {2, 2};
      sparsec_tensor* blank = sparsec_abi_temporary(s, &csr_type);
      sparsec_abi_shape(s, blank, sizes);
      CHECK(sparsec_abi_recall(blank, "check", nullptr, 0));
      CHECK(!sparsec_abi_recall(blank, "split", nullptr, 0));
    }) == "");
  });
}

TEST_CASE("an empty grid runs nothing, and one beyond the target's limits is refused") {
  on_every_device([](Session& s) {
    auto launch = [&](int64_t blocks, int64_t slices) {
      return s.call({}, [&] { sparsec_abi_dispatch(s, 0, blocks, slices, nullptr); });
    };
    CHECK(launch(0, 5) == "");
    CHECK(launch(5, 0) == "");
    CHECK(launch(int64_t{1} << 31, 1).starts_with("kernel scale needs a grid of 2147483648 x 1 blocks, beyond"));
    if (sparsec_context_device(s) != SPARSEC_DEVICE_CPU) CHECK(launch(1, 65536).ends_with("2147483647 x 65535"));
  });
}

TEST_CASE("code for another version of the runtime is refused") {
  Session s(SPARSEC_DEVICE_CPU);
  CHECK(s.call({}, [] {}, {0, all_targets.variant_count, all_targets.variants}).ends_with("compile it again"));
}
