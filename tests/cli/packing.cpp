// Packing entries into storage formats, and walking them again.
#include <algorithm>
#include <map>
#include <random>

#include "cli/data/pack.h"
#include "tests/cli/scratch.h"

using namespace sparsec;
using ir::Scalar;

namespace {

using Point = std::vector<int64_t>;
using Integers = std::vector<int32_t>;

template <class T = int32_t> std::vector<T> array(const data::Bytes& bytes) {
  return {data::view<T>(bytes).begin(), data::view<T>(bytes).end()};
}

data::Tensor pack(const Point& sizes, const std::vector<std::pair<Point, int>>& list, const ir::Format& format) {
  data::Entries entries(Scalar::I32, sizes);
  for (const auto& [point, value] : list) REQUIRE(entries.add(point, {static_cast<long double>(value)}));
  return data::pack(std::move(entries), format);
}

// 0 1 0 2
// 0 0 0 0
// 3 0 0 0
// 0 0 4 0
data::Tensor sample(const char* format, const Point& arguments = {}) {
  return pack({4, 4}, {{{3, 2}, 4}, {{0, 3}, 2}, {{2, 0}, 3}, {{0, 1}, 1}}, *ir::named_format(format, 2, arguments));
}

ir::Format random_format(std::mt19937& random, int rank) {
  while (true) {
    ir::Format format{.rank = rank, .index = random() % 2 ? Scalar::I32 : Scalar::I64};
    auto kind = [&] { return static_cast<ir::LevelKind>(random() % 4); };
    for (int d = 0; d < rank; ++d) {
      if (random() % 3) {
        format.levels.push_back({d, kind()});
        continue;
      }
      format.levels.push_back({d, kind(), ir::Split::Quotient, 2});
      format.levels.push_back({d, kind(), ir::Split::Remainder, 2});
    }
    std::ranges::shuffle(format.levels, random);
    if (ir::format_problem(format).empty()) return format;
  }
}

} // namespace

TEST_CASE("the common formats have SciPy's arrays") {
  data::Tensor csr = sample("csr"), csc = sample("csc"), coo = sample("coo"), dcsr = sample("dcsr");
  CHECK(array(csr.levels[1].positions) == Integers{0, 2, 2, 3, 4});
  CHECK(array(csr.levels[1].coordinates) == Integers{1, 3, 0, 2});
  CHECK(array(csr.values) == Integers{1, 2, 3, 4});
  CHECK(array(csc.levels[1].coordinates) == Integers{2, 0, 3, 0});
  CHECK(array(csc.values) == Integers{3, 1, 4, 2});
  CHECK(array(coo.levels[0].positions) == Integers{0, 4});
  CHECK(array(coo.levels[0].coordinates) == Integers{0, 0, 2, 3});
  CHECK(array(coo.levels[1].coordinates) == Integers{1, 3, 0, 2});
  CHECK(array(dcsr.levels[0].coordinates) == Integers{0, 2, 3});
  CHECK(array(dcsr.levels[1].positions) == Integers{0, 2, 3, 4});
}

TEST_CASE("blocks are padded with zeros, and must divide the shape") {
  data::Tensor bsr = sample("bsr", {1, 2});
  CHECK(array(bsr.levels[1].positions) == Integers{0, 2, 2, 3, 4});
  CHECK(array(bsr.levels[1].coordinates) == Integers{0, 1, 0, 1});
  CHECK(array(bsr.values) == Integers{0, 1, 0, 2, 3, 0, 4, 0});
  CHECK_THROWS_WITH(sample("bsr", {3, 2}), "the shape is 4 x 4, and bsr(3, 2) needs 4 to be a multiple of 3");
}

TEST_CASE("two_four pads with the lowest free columns, and refuses a third entry") {
  data::Tensor packed = sample("two_four");
  CHECK(array<uint8_t>(packed.levels[2].coordinates) == std::vector<uint8_t>{0b01'00'11'01, 0b10'00'01'00});
  CHECK(array(packed.values) == Integers{1, 2, 0, 0, 3, 0, 0, 4});
  CHECK_THROWS_WITH(
      pack({2, 8}, {{{1, 4}, 1}, {{1, 5}, 1}, {{1, 7}, 1}}, packed.format),
      "row 2, column 8 (counting from 1) is the third entry in its group of four, and two_four stores two");
}

TEST_CASE("a huge shape needs 64-bit indices, and no memory") {
  ir::Format format = *ir::named_format("dcsr", 2);
  Point sizes{5'000'000'000, 5'000'000'000}, point{4'999'999'999, 7};
  CHECK_THROWS_WITH(pack(sizes, {{point, 1}}, format),
                    "5000000000 coordinates are too many for i32 indices; add 'index i64' to the format");
  format.index = Scalar::I64;
  CHECK(array<int64_t>(pack(sizes, {{point, 1}, {{3, 3}, 2}}, format).levels[0].coordinates) == Point{3, point[0]});
}

TEST_CASE("any format holds the sums of its entries, in storage order") {
  std::mt19937 random(7);
  for (int trial = 0; trial < 400; ++trial) {
    ir::Format format = random_format(random, 1 + trial % 3);
    INFO(ir::spelling(format));
    Point sizes(format.rank);
    for (int64_t& size : sizes) size = 2 + 2 * (random() % 4);
    std::vector<std::pair<Point, int>> list(random() % 30);
    std::map<Point, int> wanted, found;
    for (auto& [point, value] : list) {
      for (int64_t size : sizes) point.push_back(random() % size);
      wanted[point] += value = 1 + random() % 9;
    }

    data::Tensor tensor = pack(sizes, list, format);
    std::vector<Point> keys;
    data::for_each_entry(tensor, [&](std::span<const int64_t> point, int64_t position) {
      if (int value = data::view<int32_t>(tensor.values)[position]) found[{point.begin(), point.end()}] = value;
      keys.emplace_back();
      for (const ir::Level& level : format.levels)
        keys.back().push_back(data::level_coordinate(level, point[level.dimension]));
    });
    CHECK(found == wanted);
    CHECK(std::ssize(keys) == tensor.count());
    CHECK(std::ranges::adjacent_find(keys, std::greater_equal()) == keys.end());
    if (!format.is_dense() && !format.pads()) CHECK(keys.size() == wanted.size());
  }
}
