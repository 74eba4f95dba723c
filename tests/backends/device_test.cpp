// Memory accesses and what threads do together.
#include <numeric>

#include "tests/backends/harness.h"

namespace sparsec::backends::test {
namespace {

template <class T> std::vector<T> counting(size_t count, T first = 0) {
  std::vector<T> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

TEST_CASE("a masked access touches nothing where its mask is false") {
  struct Shape {
    Scalar element;
    int lanes;
    bool aligned;
  };
  const Shape shapes[] = {{Scalar::U8, 1, false},  {Scalar::U8, 16, true},  {Scalar::BF16, 2, false},
                          {Scalar::F16, 4, true},  {Scalar::F32, 1, false}, {Scalar::F32, 8, true},
                          {Scalar::I32, 3, false}, {Scalar::F64, 2, true},  {Scalar::C64, 1, false},
                          {Scalar::C128, 1, false}};
  constexpr size_t count = 4;
  for (const std::string& target : runnable_targets()) {
    std::vector<std::vector<uint8_t>> sources, copies;
    std::vector<Array> arrays;
    for (const Shape& shape : shapes) {
      const size_t bytes = count * shape.lanes * ir::byte_size(shape.element);
      arrays.emplace_back(sources.emplace_back(counting<uint8_t>(bytes, 1)), shape.element);
      arrays.emplace_back(copies.emplace_back(bytes), shape.element);
    }
    // Odd blocks copy through shared memory. Even ones have addresses far outside the arrays.
    run(target, arrays, {.blocks = count}, [&](Builder& b, const Vals& p) {
      const Val wanted = b.block_id() % 2 == 1;
      const Val place = b.select(wanted, b.block_id(), b.i32(1 << 26));
      for (size_t n = 0; n < std::size(shapes); ++n) {
        const auto [element, lanes, aligned] = shapes[n];
        const ir::Access global = {
            .mask = wanted, .lanes = lanes, .constant = true, .streaming = n % 2 == 0, .aligned = aligned};
        const ir::Access shared = {.mask = wanted, .lanes = lanes, .aligned = aligned};
        const Val staged = b.local(element, lanes, ir::Space::Shared);
        b.store(staged, b.i32(0), b.load(p[2 * n], place * lanes, global), shared);
        b.store(p[2 * n + 1], place * lanes, b.load(staged, b.i32(0), shared),
                {.mask = wanted, .streaming = n % 2 == 0});
      }
    });
    for (size_t n = 0; n < std::size(shapes); ++n) {
      std::vector<uint8_t> expected = sources[n];
      for (size_t at = 0; at < expected.size(); ++at) expected[at] *= at * count / expected.size() % 2;
      CHECK_MESSAGE(copies[n] == expected, target, " shape ", n);
    }
  }
}

TEST_CASE("a CPU masks lane by lane") {
  std::vector<float> from = counting<float>(5, 1), to(8);
  run(native_cpu_target().name, {from, to}, {}, [](Builder& b, const Vals& p) {
    const Val head = b.load(p[0], b.i32(0), {.lanes = 4});
    const ir::Access some = {.mask = head < b.real(head.type(), 4), .lanes = 4};
    b.store(p[1], b.i32(1), b.load(p[0], b.i32(2), some), some);
  });
  CHECK(to == std::vector<float>{0, 3, 4, 5, 0, 0, 0, 0});
}

TEST_CASE("an index is extended as its type says") {
  for (const std::string& target : runnable_targets()) {
    std::vector<int32_t> table = counting<int32_t>(400), found(3);
    std::vector<uint8_t> index = {255};
    run(target, {table, index, found}, {}, [](Builder& b, const Vals& p) {
      const Val middle = b.offset(p[0], b.i32(100)), byte = p[1][b.i32(0)];
      b.create(Opcode::Prefetch, {middle, b.i32(1 << 30)}, ir::Types{});
      b.store(p[2], b.i32(0), middle[byte]);
      b.store(p[2], b.i32(1), middle[byte.to(Scalar::I8)]);
      b.store(p[2], b.i32(2), b.offset_bytes(middle, byte.to(Scalar::U64) * 4)[b.i32(1)]);
    });
    CHECK(found == std::vector<int32_t>{355, 99, 356});
  }
}

TEST_CASE("atomics from every block of a grid meet") {
  for (const std::string& target : runnable_targets()) {
    std::vector<int32_t> integers = {0, 100, -100, 0};
    std::vector<double> reals = {0.5, 0};
    std::vector<uint8_t> bytes = {0, 0, 0, 0};
    std::vector<uint16_t> halves = {0, 0};
    run(target, {integers, reals, bytes, {halves, Scalar::F16}}, {.blocks = 5, .slices = 3},
        [](Builder& b, const Vals& p) {
          const Val number = b.block_id(1) * b.grid_size(0) + b.block_id(0);
          b.atomic("add", p[0], b.i32(0), b.grid_size(1));
          b.atomic("min", p[0], b.i32(1), number - 7);
          b.atomic("max", p[0], b.i32(2), number - 7);
          b.atomic("or", p[0], b.i32(3), 1 << number);
          b.atomic("add", p[1], b.i32(0), number.to(Scalar::F64));
          b.atomic("max", p[1], b.i32(1), number.to(Scalar::F64));
          b.atomic("max", p[2], b.i32(1), (number * 15).to(Scalar::U8));
          b.atomic("add", p[3], b.i32(0), b.real(Scalar::F16, 1));
          b.atomic("min", p[3], b.i32(1), (number - 2).to(Scalar::F16));
        });
    CHECK(integers == std::vector<int32_t>{45, -7, 7, 0x7fff});
    CHECK(reals == std::vector<double>{105.5, 14});
    CHECK(bytes == std::vector<uint8_t>{0, 210, 0, 0});
    CHECK(halves == std::vector<uint16_t>{0x4b80, 0xc000}); // 15 and -2
  }
}

TEST_CASE("a private array takes any index") {
  for (const std::string& target : runnable_targets()) {
    std::vector<int32_t> numbers = {3, 0, 2, 1};
    run(target, {numbers}, {}, [](Builder& b, const Vals& p) {
      const Val inverse = b.local(Scalar::I32, 4, ir::Space::Private);
      for (int n = 0; n < 4; ++n) b.store(inverse, b.load(p[0], b.i32(n)), b.i32(n));
      for (int n = 0; n < 4; ++n) b.store(p[0], b.i32(n), b.load(inverse, b.i32(n)));
    });
    CHECK(numbers == std::vector<int32_t>{1, 3, 2, 0});
  }
}

TEST_CASE("threads shuffle, vote and share") {
  constexpr int threads = 128, rows = 7;
  for (const std::string target : {"sm_75", "sm_100", "gfx90a", "gfx1100"}) {
    const int warp = ir::find_target(target)->warp_size;
    std::vector<int64_t> results(rows * threads);
    run(target, {results}, {.threads = threads}, [](Builder& b, const Vals& p) {
      const Val t = b.thread_id(), wide = t.to(Scalar::I64);
      const Val shared = b.local(Scalar::I32, threads, ir::Space::Shared);
      b.store(shared, t, t * t);
      b.barrier();
      b.create(Opcode::WarpBarrier, {}, ir::Types{});
      const Val bytes = b.vector({t.to(Scalar::U8), (t + 1).to(Scalar::U8), (t + 2).to(Scalar::U8)});
      const Vals values = {b.load(shared, threads - 1 - t),
                           b.shuffle(wide << 40 | wide, t + 1, b.i32(8)),
                           b.shuffle_xor(t.to(Scalar::F32), b.i32(5)),
                           b.shuffle_xor(t % 3 == 0, b.i32(1)),
                           b.extract(b.shuffle(bytes, b.i32(3), b.i32(16)), 2),
                           b.any(t == 70),
                           b.create_one(Opcode::Ballot, {t % 32 == 9}, Scalar::U64)};
      for (int row = 0; row < rows; ++row) b.store(p[0], t + row * threads, values[row].to(Scalar::I64));
    });
    for (int64_t t = 0; t < threads; ++t) {
      const int64_t next = t / 8 * 8 + (t + 1) % 8, mirror = threads - 1 - t;
      const int64_t expected[rows] = {mirror * mirror,
                                      next << 40 | next,
                                      t ^ 5,
                                      (t ^ 1) % 3 == 0,
                                      t / 16 * 16 + 5,
                                      t / warp == 70 / warp,
                                      warp == 32 ? 0x200 : 0x200'0000'0200};
      for (int row = 0; row < rows; ++row)
        REQUIRE_MESSAGE(results[row * threads + t] == expected[row], target, " row ", row);
    }
  }
}

} // namespace
} // namespace sparsec::backends::test
