// `scan` and `sort`, run on the CPU and on simulated GPUs of both warp sizes, against the standard library.
#include <algorithm>
#include <numeric>
#include <random>

#include "backends/backends.h"
#include "passes/pipeline.h"
#include "passes/runner.h"
#include "sparsec_abi.h"
#include "sparsec_sim.h"
#include "tests/ir/support.h"

using namespace sparsec;

namespace {

constexpr const char* targets[] = {"cpu", "sm_80", "gfx942"};

template <class T> ir::Scalar scalar_of() {
  return *ir::find_scalar(concat(std::is_signed_v<T> ? 'i' : 'u', 8 * sizeof(T)));
}

/// A func `f(count, bits, first, second)` around one op, ready to call on the target or its simulator.
class Program {
public:
  Program(std::string_view target_name, ir::Scalar first, ir::Scalar second, std::string_view op) {
    const ir::Target& target = *ir::find_target(target_name);
    auto tensor = [](ir::Scalar element) { return concat("tensor<", spelling(element), ", 1>"); };
    ir::Module module = ir::testing::parse(concat(
        R"(skir 1
        func {name = "f", parameters = ["count", "bits", "a", "b"], roles = ["in", "in", "inout", "inout"],
              declarations = ["", "", "", ""]} ^(%count: i64, %bits: i64, %a: )",
        tensor(first), ", %b: ", tensor(second), ") {\n%first: ptr<", spelling(first),
        "> = tensor.values %a\n%second: ptr<", spelling(second), "> = tensor.values %b\n", op, "\nyield }"));

    ir::Diagnostics diagnostics;
    passes::Options options;
    passes::Context lowering{target, options, diagnostics};
    if (passes::run_passes(passes::pipeline(), module, lowering, {.verify_each = true}).ok) {
#define SYMBOL(name) {#name, reinterpret_cast<void*>(name)},
      const backends::Jit::Symbol symbols[] = {SPARSEC_ABI_FUNCTIONS(SYMBOL) SPARSEC_SIM_HOOKS(SYMBOL)};
#undef SYMBOL
      jit = backends::Jit::load({&module, 1}, {.simulate = target.is_gpu()}, symbols, diagnostics);
    }
    REQUIRE(ir::testing::messages(diagnostics) == "");

    // With both orders of execution, a missing barrier shows in one of them.
    sparsec_sim_options simulator{.reverse = target.warp_size == 64};
    if (target.is_gpu()) REQUIRE(sparsec_sim_create(&simulator, &context) == SPARSEC_OK);
    else REQUIRE(sparsec_context_create(SPARSEC_DEVICE_CPU, 0, &context) == SPARSEC_OK);
    if (!target.is_gpu()) REQUIRE(sparsec_set_threads(context, 5) == SPARSEC_OK);
  }
  Program(const Program&) = delete;
  ~Program() { sparsec_context_destroy(context); }

  template <class First, class Second>
  void operator()(int64_t count, int64_t bits, std::vector<First>& first, std::vector<Second>& second) {
    sparsec_tensor *a = handle(first), *b = handle(second);
    void* arguments[] = {&count, &bits, static_cast<void*>(&a), static_cast<void*>(&b)};
    bool ok = jit->entry("f")(context, arguments) == SPARSEC_OK && sparsec_synchronize(context) == SPARSEC_OK;
    REQUIRE_MESSAGE(ok, std::string(sparsec_error(context)));
    sparsec_tensor_destroy(a);
    sparsec_tensor_destroy(b);
  }

private:
  template <class T> sparsec_tensor* handle(std::vector<T>& array) {
    int64_t size = std::ssize(array);
    sparsec_tensor* tensor = nullptr;
    REQUIRE(sparsec_dense(context, sparsec_scalar(scalar_of<T>()), 1, &size, array.data(), &tensor) == SPARSEC_OK);
    return tensor;
  }

  std::unique_ptr<backends::Jit> jit;
  sparsec_context* context = nullptr;
};

} // namespace

TEST_CASE_TEMPLATE("scan agrees with std::exclusive_scan", T, int32_t, uint64_t) {
  std::mt19937_64 random(1);
  for (std::string target : targets) {
    Program scan(target, scalar_of<T>(), scalar_of<T>(), "scan %first, %count");
    std::vector<int64_t> counts = {0, 1, 31, 33, 64, 129, 2047, 2048, 2049, 8192, 8193, 10240, 20011};
    if (target == "cpu") counts.insert(counts.end(), {65536, 65537, 400003});
    for (int64_t count : counts) {
      INFO(target, ", ", count, " integers");
      std::vector<T> integers(count + 1), expected(count + 1), unused;
      std::ranges::generate(integers, [&] { return static_cast<T>(random()); });
      std::exclusive_scan(integers.begin(), integers.end(), expected.begin(), std::make_unsigned_t<T>{0});
      scan(count, 0, integers, unused);
      CHECK(integers == expected);
    }
  }
}

template <class Key, class Payload> struct Entry {
  Key key;
  Payload payload;
  bool operator==(const Entry&) const = default;
};

TEST_CASE_TEMPLATE("sort agrees with std::stable_sort", E, Entry<uint32_t, int32_t>, Entry<uint64_t, int32_t>,
                   Entry<uint64_t, int64_t>) {
  using Key = decltype(E::key);
  using Payload = decltype(E::payload);
  constexpr int width = 8 * sizeof(Key);
  constexpr int64_t tile = sizeof(Key) == 4 ? 4096 : sizeof(Payload) == 4 ? 3072 : 2048;
  struct Case {
    int64_t count, bits;
    int skew = 0; // the higher, the more keys are equal
  };

  std::mt19937_64 random(2);
  for (std::string target : targets) {
    Program sort(target, scalar_of<Key>(), scalar_of<Payload>(), "sort %first, %second, %count, %bits");
    std::vector<Case> cases = {
        {0, 8},         {1, 8},         {50, 0},        {2, 1},    {100, width},           {tile - 1, 9},
        {tile, 16, 20}, {tile + 1, 17}, {2 * tile, 24}, {700, 99}, {3 * tile + 77, 16, 4}, {16 * tile + 1, 7}};
    if (target == "cpu") cases.insert(cases.end(), {{16384, 3}, {16385, 23}, {100003, width, 3}});
    for (auto [count, bits, skew] : cases) {
      INFO(target, ", ", count, " keys of ", bits, " bits");
      std::vector<Key> keys;
      std::vector<Payload> payloads;
      std::vector<E> expected, sorted;
      for (int64_t n = 0; n < count; ++n) {
        uint64_t key = random();
        for (int round = 0; round < skew; ++round) key |= random();
        keys.push_back(bits == 0 ? 0 : key >> (64 - std::min<int64_t>(bits, width)));
        payloads.push_back(static_cast<Payload>(random()));
        expected.push_back({keys.back(), payloads.back()});
      }
      std::ranges::stable_sort(expected, {}, &E::key);
      sort(count, bits, keys, payloads);
      for (int64_t n = 0; n < count; ++n) sorted.push_back({keys[n], payloads[n]});
      CHECK(sorted == expected);
    }
  }
}
