// The CUDA and HIP devices, on the stand-in drivers.
#include "tests/runtime/support.h"

namespace {

/// y = 6 * x by way of scratch, as in a call that can be captured.
std::string times_six(const Session& s, sparsec_tensor* x, sparsec_tensor* y) {
  return s.call({{"x", SPARSEC_ROLE_IN, vector_type, x}, {"y", SPARSEC_ROLE_OUT, vector_type, y}}, [&] {
    int64_t size = sparsec_abi_size(x, 0);
    void* doubled = sparsec_abi_alloc(s, size, 4);
    sparsec_abi_shape(s, y, &size);
    s.launch_scale(doubled, sparsec_abi_values(x), 2, size);
    s.launch_scale(sparsec_abi_values(y), doubled, 3, size);
  });
}

/// Calls a module with these CUDA variants, whose images are their names. Gives the error, or else the image loaded.
std::string load(const Session& s, const std::vector<const char*>& targets, const char* image = nullptr,
                 int64_t fingerprint = 0) {
  std::vector<sparsec_abi_variant> variants;
  for (const char* target : targets)
    variants.push_back(
        {target, SPARSEC_DEVICE_CUDA, 32, 0, image ? image : target, fingerprint, 1, all_targets.variants->kernels});
  std::string error = s.call({}, [] {}, {SPARSEC_ABI_VERSION, static_cast<int64_t>(variants.size()), variants.data()});
  return error.empty() ? stand_in.last_image : error;
}

} // namespace

TEST_CASE("a context describes its GPU") {
  CHECK(std::string(sparsec_device_name(Session(SPARSEC_DEVICE_CUDA))) == "Stand-in");
  CHECK(std::string(sparsec_device_target(Session(SPARSEC_DEVICE_CUDA))) == "sm_90");
  CHECK(std::string(sparsec_device_target(Session(SPARSEC_DEVICE_HIP))) == "gfx942");
  CHECK(sparsec_processors(Session(SPARSEC_DEVICE_CUDA)) == 132);
  CHECK(sparsec_processors(Session(SPARSEC_DEVICE_HIP)) == 304);
}

TEST_CASE("with no GPU, auto means the CPU and cuda is an error") {
  CHECK(sparsec_context_device(Session(SPARSEC_DEVICE_AUTO)) == SPARSEC_DEVICE_CUDA);
  CHECK(sparsec_context_device(Session(SPARSEC_DEVICE_AUTO, {}, {.devices = 0})) == SPARSEC_DEVICE_CPU);
  Session s(SPARSEC_DEVICE_CUDA, {}, {.devices = 0});
  CHECK(sparsec_synchronize(s) == SPARSEC_NO_DEVICE);
  CHECK(s.call({}, [] {}) == "no CUDA GPU: no device is detected (error 100)");
}

TEST_CASE("the newest variant that the GPU can run is chosen") {
  auto choice = [](int capability, const std::vector<const char*>& targets) {
    return load(Session(SPARSEC_DEVICE_CUDA, {}, {.capability = capability}), targets);
  };
  CHECK(choice(90, {"sm_80", "sm_90a", "sm_90", "sm_100"}) == "sm_90a");
  CHECK(choice(89, {"sm_75", "sm_80", "sm_90"}) == "sm_80");
  CHECK(choice(120, {"sm_80", "sm_90a"}) == "sm_80");
  CHECK(choice(75, {"sm_80", "sm_90"}) ==
        "f was compiled for sm_80, sm_90, which Stand-in cannot run; add the target sm_75");
}

TEST_CASE("an image is loaded once, and an error quotes the driver's log") {
  Session s(SPARSEC_DEVICE_CUDA);
  char image[] = "one";
  load(s, {"sm_80"}, image, 1);
  load(s, {"sm_80"}, image, 1);
  CHECK(stand_in.loads == 1);
  image[0] = 'O'; // other code, at the address of some that was unloaded
  CHECK(load(s, {"sm_80"}, image, 2) == "One");
  CHECK(load(s, {"sm_80"}, "bad") ==
        "CUDA could not load the sm_80 code of f: something is wrong (error 218): line 1: syntax error");
  stand_in.kernels.clear();
  CHECK(load(s, {"sm_80"}).starts_with("CUDA could not find a kernel"));
}

TEST_CASE("a warm call on device arrays only enqueues, on the caller's stream") {
  auto test = [](Session& s) {
    int stream = 0;
    REQUIRE(sparsec_set_stream(s, &stream) == SPARSEC_OK);
    sparsec_tensor *x = s.vector(s.upload({1, 2, 3}), 3), *y = s.empty();
    CHECK(times_six(s, x, y) == "");
    stand_in.allocations = stand_in.copies = stand_in.waits = stand_in.loads = 0;
    CHECK(times_six(s, x, y) == "");
    CHECK(Ints{stand_in.allocations, stand_in.copies, stand_in.waits, stand_in.loads} == Ints(4));
    CHECK(stand_in.last_stream == &stream);
    CHECK(s.values(y) == Ints{6, 12, 18});
  };
  on_both_gpus(test);
  Session old_hip(SPARSEC_DEVICE_HIP, {}, {.hip_version = 50200000});
  test(old_hip);
}

TEST_CASE("a host pattern is staged once, and a result is not uploaded") {
  on_both_gpus([](Session& s) {
    Ints positions = {0, 1}, coordinates = {2}, in = {5}, out = {0};
    sparsec_tensor *a = s.csr(positions, coordinates, in), *b = s.csr(positions, coordinates, out);
    CHECK(s.twice(a, b, csr_type) == "");
    stand_in.copies = 0;
    in[0] = 6;
    CHECK(s.twice(a, b, csr_type) == "");
    CHECK(stand_in.copies == 2);
    CHECK(out[0] == 12);
  });
}

TEST_CASE("the scratch of a captured call stays the graph's") {
  on_both_gpus([](Session& s) {
    sparsec_tensor *x = s.vector(s.upload({1, 2, 3}), 3), *y = s.vector(s.upload({0, 0, 0}), 3), *later = s.empty();
    CHECK(s.twice(x, y) == "");
    stand_in.capturing = true;
    CHECK(times_six(s, x, y) == "");
    stand_in.capturing = false;
    CHECK(s.twice(y, later) == "");
    CHECK(sparsec_trim(s) == SPARSEC_OK);
    CHECK(sparsec_synchronize(s) == SPARSEC_OK);
    stand_in.run(stand_in.graph);
    CHECK(s.values(y) == Ints{6, 12, 18});
    CHECK(s.values(later) == Ints{4, 8, 12});
  });
}

TEST_CASE("when memory runs out the cache is given back first") {
  on_both_gpus([](Session& s) {
    stand_in.capacity = 10000;
    auto allocate = [&](int64_t bytes) { return s.call({}, [&] { sparsec_abi_alloc(s, bytes, 1); }); };
    CHECK(allocate(4096) == "");
    CHECK(allocate(8192) == "");
    CHECK(sparsec_memory(s).cached == 8192);
    CHECK(allocate(16384) == "out of memory: cannot allocate 16384 bytes on Stand-in");
    CHECK(allocate(8192) == "");
  });
}
