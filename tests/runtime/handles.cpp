// Creating and describing handles, and what a call refuses.
#include "tests/runtime/support.h"

TEST_CASE("a description gives every level's count and every array's bytes") {
  Session s(SPARSEC_DEVICE_CPU);
  int64_t positions[] = {0, 1, 3}, coordinates[] = {0, 0, 1};
  double values[18] = {};
  sparsec_tensor* a = nullptr;
  REQUIRE(sparsec_bsr(s, SPARSEC_F64, SPARSEC_I64, 4, 6, 2, 3, 3, positions, coordinates, values, &a) == SPARSEC_OK);
  sparsec_description it;
  sparsec_array_bytes bytes;
  REQUIRE(sparsec_tensor_describe(a, &it, &bytes) == SPARSEC_OK);
  CHECK(std::vector{it.levels[0].count, it.levels[1].count, it.levels[2].count, it.levels[3].count} ==
        std::vector<int64_t>{2, 3, 6, 18});
  CHECK(bytes.positions[1] == sizeof positions);
  CHECK(bytes.coordinates[1] == sizeof coordinates);
  CHECK(bytes.values == sizeof values);
  CHECK(it.values == values);
  CHECK(s.twice(a, s.empty(), csr_type) == "f: 'x' must be i32 csr, but its handle is f64 (d0 / 2: dense, d1 / 3: "
                                           "compressed, d0 % 2: dense, d1 % 3: dense) index i64");
  CHECK(s.error(sparsec_tensor_describe(s.empty(), &it, nullptr)) == "no call has filled this handle yet");
}

TEST_CASE("coo needs no positions from the caller") {
  on_every_device([](Session& s) {
    Ints rows = {0, 0, 1}, columns = {0, 2, 1}, values = {1, 2, 3}, doubled(3);
    const void* coordinates[] = {rows.data(), columns.data()};
    int64_t sizes[] = {2, 3};
    sparsec_tensor *a = nullptr, *b = nullptr;
    REQUIRE(sparsec_coo(s, SPARSEC_I32, SPARSEC_I32, 2, sizes, 3, coordinates, values.data(), &a) == SPARSEC_OK);
    REQUIRE(sparsec_coo(s, SPARSEC_I32, SPARSEC_I32, 2, sizes, 3, coordinates, doubled.data(), &b) == SPARSEC_OK);
    CHECK(s.positions(a, 0) == Ints{0, 3});
    CHECK(s.twice(a, b, coo_type) == "");
    CHECK(doubled == Ints{2, 4, 6});
  });
}

TEST_CASE("a bad description is refused, and gives no handle") {
  Session s(SPARSEC_DEVICE_CPU);
  int32_t array[8] = {};
  sparsec_tensor* tensor = nullptr;
  auto problem = [&](sparsec_status status) {
    CHECK(status == SPARSEC_INVALID_ARGUMENT);
    CHECK(tensor == nullptr);
    return s.error(status).substr(std::string("cannot create a tensor: ").size());
  };
  auto csr = [&](sparsec_scalar index, int64_t rows, int64_t columns, int64_t entries, const void* positions) {
    return problem(sparsec_csr(s, SPARSEC_F32, index, rows, columns, entries, positions, array, array, &tensor));
  };
  CHECK(csr(SPARSEC_F32, 2, 2, 2, array) == "its index type is neither i32 nor i64");
  CHECK(csr(SPARSEC_I32, -2, 2, 2, array) == "dimension 0 has the negative size -2");
  CHECK(csr(SPARSEC_I32, 2, 2, -1, array) == "level 1 has the negative count -1");
  CHECK(csr(SPARSEC_I32, 2, int64_t{1} << 32, 2, array) == "level 1 is too large for i32 indices; use 'index i64'");
  CHECK(csr(SPARSEC_I32, 2, 2, 2, nullptr) == "the array of positions is null");
  CHECK(csr(SPARSEC_I32, 2, 2, 2, reinterpret_cast<char*>(array) + 1) ==
        "the array of positions is not aligned to 4 bytes");
  CHECK(problem(sparsec_bsr(s, SPARSEC_F32, SPARSEC_I32, 4, 7, 2, 2, 0, array, array, array, &tensor)) ==
        "dimension 1 has size 7, which is not a multiple of its block, 2");
  CHECK(problem(sparsec_bsr(s, SPARSEC_F32, SPARSEC_I32, 4, 4, 0, 2, 0, array, array, array, &tensor)) ==
        "a block size is not positive");
  int64_t huge[] = {int64_t{1} << 40, int64_t{1} << 40};
  CHECK(problem(sparsec_dense(s, SPARSEC_F32, 2, huge, array, &tensor)) ==
        "sizes [1099511627776, 1099511627776] need more elements than any memory holds");
  CHECK(problem(sparsec_dense(s, SPARSEC_F32, 17, huge, array, &tensor)) == "its rank is not between 0 and 16");
  CHECK(problem(sparsec_dense(s, SPARSEC_F32, 1, nullptr, array, &tensor)) == "its sizes are null");
  CHECK(problem(sparsec_tensor_create(s, nullptr, &tensor)) == "its description is null");
}

TEST_CASE("a refused call names the parameter and leaves the result alone") {
  on_every_device([](Session& s) {
    Ints in = {1, 2, 3}, out = {7, 7, 7}, positions = {0, 1, 1, 3};
    sparsec_tensor *x = s.vector(in), *y = s.vector(out), *other = nullptr;
    CHECK(s.twice(nullptr, y) == "f: 'x' is a null handle");
    CHECK(s.twice(s.empty(), y) == "f: 'x' is an input, but its handle is empty");
    CHECK(s.twice(y, y) == "f: the result 'y' overlaps 'x'");
    CHECK(s.twice(s.vector(&out[2], 1), y) == "f: the result 'y' overlaps 'x'");
    CHECK(s.twice(s.vector(in.data(), 2), y) == "f: 'y' has sizes [3], but the result has sizes [2]");
    CHECK(s.call({{"a", SPARSEC_ROLE_IN, csr_type, s.csr(positions, out, in)}, {"y", SPARSEC_ROLE_OUT, vector_type, y}},
                 [] {}) == "f: the result 'y' overlaps 'a'");

    sparsec_csc(s, SPARSEC_I32, SPARSEC_I32, 3, 3, 3, positions.data(), in.data(), in.data(), &other);
    CHECK(s.twice(other, s.empty(), csr_type) == "f: 'x' must be i32 csr, but its handle is i32 csc");
    sparsec_dense(s, SPARSEC_F32, 0, nullptr, in.data(), &other);
    CHECK(s.twice(x, other) == "f: 'y' must be i32 dense of rank 1, but its handle is f32 dense of rank 0");

    sparsec_context* second = nullptr;
    sparsec_context_create(SPARSEC_DEVICE_CPU, 0, &second);
    sparsec_tensor_empty(second, &other);
    CHECK(s.twice(x, other) == "f: 'y' is a handle of another context");
    sparsec_context_destroy(second);

    CHECK(out == Ints{7, 7, 7});
    CHECK(s.twice(x, y) == "");
    CHECK(out == Ints{2, 4, 6});
  });
}

TEST_CASE("null is an error, not a crash") {
  sparsec_tensor* tensor = nullptr;
  sparsec_abi_function function = {"f", 0, nullptr};
  CHECK(sparsec_abi_enter(nullptr, &all_targets, &function, nullptr) < 0);
  CHECK(sparsec_abi_leave(nullptr) == SPARSEC_INVALID_ARGUMENT);
  CHECK(sparsec_tensor_empty(nullptr, &tensor) == SPARSEC_INVALID_ARGUMENT);
  CHECK(sparsec_tensor_describe(nullptr, nullptr, nullptr) == SPARSEC_INVALID_ARGUMENT);
  CHECK(sparsec_synchronize(nullptr) == SPARSEC_INVALID_ARGUMENT);
  CHECK(sparsec_context_create(SPARSEC_DEVICE_CPU, 0, nullptr) == SPARSEC_INVALID_ARGUMENT);
  CHECK(std::string(sparsec_error(nullptr)) == "the context is null");
  sparsec_tensor_destroy(nullptr);
  sparsec_context_destroy(nullptr);
  Session s(SPARSEC_DEVICE_CPU);
  CHECK(sparsec_tensor_empty(s, nullptr) == SPARSEC_INVALID_ARGUMENT);
  CHECK(sparsec_allocate(s, 1, nullptr) == SPARSEC_INVALID_ARGUMENT);
  CHECK(sparsec_free(s, &function) == SPARSEC_INVALID_ARGUMENT);
  CHECK(s.error(sparsec_copy(s, &function, nullptr, 1)) == "cannot copy from a null pointer");
}
