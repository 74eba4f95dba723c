// Where results end up: shape, share, adopt and move, on every kind of handle.
#include "tests/runtime/support.h"

namespace {

const Ints positions = {0, 2, 3}, coordinates = {0, 2, 1};

/// Makes the tensor a 2 x 3 matrix whose only entry is a 9 at (1, 2).
void adopt_one_entry(const Session& s, sparsec_tensor* tensor) {
  int64_t sizes[] = {2, 3};
  sparsec_abi_arrays levels[] = {{2}, {1, s.scratch({0, 0, 1}), s.scratch({2})}};
  sparsec_abi_adopt(s, tensor, sizes, levels, s.scratch({9}));
}

} // namespace

TEST_CASE("values may change between calls, in host or device memory") {
  on_every_device([](Session& s) {
    Ints in = {1, 2, 3}, out(3);
    int32_t* on_device = s.upload({0, 0, 0, 0});
    sparsec_tensor *x = s.vector(in), *y = s.vector(out), *unaligned = s.vector(on_device + 1, 3);
    CHECK(s.twice(x, y) == "");
    CHECK(out == Ints{2, 4, 6});
    in[0] = 10;
    CHECK(s.twice(x, unaligned) == "");
    CHECK(s.download(on_device, 4) == Ints{0, 20, 4, 6});
    CHECK(s.twice(unaligned, y) == "");
    CHECK(out == Ints{40, 8, 12});
    CHECK(s.twice(s.vector(nullptr, 0), s.vector(nullptr, 0)) == "");
  });
}

TEST_CASE("an empty handle takes any result, and keeps its storage while the sizes stay") {
  on_every_device([](Session& s) {
    Ints in = {1, 2, 3};
    sparsec_tensor *x = s.vector(in), *y = s.empty();
    sparsec_description first, second;
    CHECK(s.twice(x, y) == "");
    sparsec_tensor_describe(y, &first, nullptr);
    CHECK(s.twice(x, y) == "");
    sparsec_tensor_describe(y, &second, nullptr);
    CHECK(first.values == second.values);
    CHECK(s.values(y) == Ints{2, 4, 6});
    CHECK(s.twice(s.vector(in.data(), 2), y) == "");
    CHECK(s.values(y) == Ints{2, 4});
    CHECK(s.twice(s.csr(positions, coordinates, in), y, csr_type) == "");
    CHECK(s.coordinates(y, 1) == coordinates);
  });
}

TEST_CASE("a result outlives the arrays whose pattern it shares") {
  on_every_device([](Session& s) {
    Ints own_positions = positions, own_coordinates = coordinates, in = {1, 2, 3};
    sparsec_tensor *a = s.csr(own_positions, own_coordinates, in), *b = s.empty(), *c = s.empty();
    CHECK(s.twice(a, b, csr_type) == "");
    sparsec_tensor_destroy(a);
    own_positions = own_coordinates = {-1, -1, -1};
    CHECK(s.twice(b, c, csr_type) == "");
    sparsec_tensor_destroy(b);
    CHECK(s.positions(c, 1) == positions);
    CHECK(s.coordinates(c, 1) == coordinates);
    CHECK(s.values(c) == Ints{4, 8, 12});
    sparsec_tensor_destroy(c);
    CHECK(sparsec_memory(s).tensors == 0);
  });
}

TEST_CASE("a sparse result goes into the caller's values only over the same index arrays") {
  on_every_device([](Session& s) {
    Ints in = {1, 2, 3}, out = {7, 7, 7}, other_coordinates = {0, 1, 2};
    sparsec_tensor* a = s.csr(positions, coordinates, in);
    CHECK(s.twice(a, s.csr(positions, other_coordinates, out), csr_type) ==
          "f: the result 'y' does not have the pattern of the arrays under its handle; pass an empty handle");
    CHECK(out == Ints{7, 7, 7});
    CHECK(s.twice(a, s.csr(positions, coordinates, out), csr_type) == "");
    CHECK(out == Ints{2, 4, 6});
  });
}

TEST_CASE("shape builds the valid empty tensor") {
  on_every_device([](Session& s) {
    sparsec_tensor* a = s.empty();
    auto shape = [&](const sparsec_abi_type& type, std::vector<int64_t> sizes) {
      return s.call({{"a", SPARSEC_ROLE_OUT, type, a}}, [&] { sparsec_abi_shape(s, a, sizes.data()); });
    };
    CHECK(shape(csr_type, {3, 5}) == "");
    CHECK(s.positions(a, 1) == Ints{0, 0, 0, 0});
    CHECK(s.values(a).empty());
    CHECK(shape(coo_type, {3, 5}) == "");
    CHECK(s.positions(a, 0) == Ints{0, 0});
    CHECK(shape(two_four_type, {2, 16}) == "");
    CHECK(s.coordinates(a, 2) == Ints{0b01'00'01'00 * 0x01010101});
    CHECK(s.values(a) == Ints(16));
    CHECK(shape(two_four_type, {2, 6}) == "a: dimension 1 has size 6, which is not a multiple of its block, 4");
  });
}

TEST_CASE("an inout whose pattern changes leaves the caller's arrays") {
  on_every_device([](Session& s) {
    Ints in = {1, 2, 3};
    sparsec_tensor* a = s.csr(positions, coordinates, in);
    CHECK(s.call({{"a", SPARSEC_ROLE_INOUT, csr_type, a}}, [&] {
      sparsec_tensor* next = sparsec_abi_temporary(s, &csr_type);
      adopt_one_entry(s, next);
      sparsec_abi_move(s, a, next);
      sparsec_abi_release(s, next);
    }) == "");
    CHECK(in == Ints{1, 2, 3});
    CHECK(s.positions(a, 1) == Ints{0, 0, 1});
    CHECK(s.coordinates(a, 1) == Ints{2});
    CHECK(s.values(a) == Ints{9});
    CHECK(sparsec_memory(s).tensors == 20);
  });
}

TEST_CASE("adopt refuses an allocation that is too small") {
  Session s(SPARSEC_DEVICE_CPU);
  sparsec_tensor* a = s.empty();
  std::string error = s.call({{"a", SPARSEC_ROLE_OUT, csr_type, a}}, [&] {
    int64_t sizes[] = {2, 3};
    sparsec_abi_arrays levels[] = {{2}, {1, s.scratch({0, 1}), s.scratch({2})}};
    sparsec_abi_adopt(s, a, sizes, levels, s.scratch({9}));
  });
  CHECK(error.ends_with("as an allocation of 12 bytes"));
}

TEST_CASE("a loop that moves a temporary into an inout ends in the caller's array") {
  on_every_device([](Session& s) {
    for (int rounds = 0; rounds < 4; ++rounds) {
      Ints values = {1, 2};
      sparsec_tensor* x = s.vector(values);
      auto loop = [&] {
        sparsec_tensor* next = sparsec_abi_temporary(s, &vector_type);
        int64_t size = 2;
        for (int round = 0; round < rounds; ++round) {
          sparsec_abi_shape(s, next, &size);
          s.launch_scale(sparsec_abi_values(next), sparsec_abi_values(x), 2, size);
          sparsec_abi_move(s, x, next);
        }
      };
      CHECK(s.call({{"x", SPARSEC_ROLE_INOUT, vector_type, x}}, loop) == "");
      CHECK(values == Ints{1 << rounds, 2 << rounds});
    }
  });
}

TEST_CASE("a move out of the caller's array is a copy") {
  on_every_device([](Session& s) {
    Ints values = {1, 2};
    sparsec_tensor* x = s.vector(values);
    CHECK(s.call({{"x", SPARSEC_ROLE_INOUT, vector_type, x}}, [&] {
      sparsec_tensor* old = sparsec_abi_temporary(s, &vector_type);
      int64_t size = 2;
      sparsec_abi_move(s, old, x);
      sparsec_abi_shape(s, x, &size);
      sparsec_abi_zero(s, sparsec_abi_values(x), 8);
      s.launch_scale(sparsec_abi_values(x), sparsec_abi_values(old), 3, size);
    }) == "");
    CHECK(values == Ints{3, 6});
  });
}
