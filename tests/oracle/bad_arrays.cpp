// Arrays that break their format's rules are refused, by the parameter's name, before any kernel reads astray.
#include <doctest/doctest.h>

#include "ir/text.h"
#include "tests/oracle/kernel.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

struct Fault {
  const char* format;
  size_t level;
  Bytes Tensor::Arrays::* array;
  std::vector<int> contents;
  const char* word; // in the message
};

constexpr auto positions = &Tensor::Arrays::positions, coordinates = &Tensor::Arrays::coordinates;

// The sound matrix is 3 x 4, with entries at (0, 1), (0, 3), (1, 0), (2, 0) and (2, 2).
const Fault faults[] = {
    {"csr", 1, coordinates, {3, 1, 0, 0, 2}, "sort"},      {"csr", 1, coordinates, {1, 3, 0, 2, 2}, "duplicate"},
    {"csr", 1, coordinates, {1, 4, 0, 0, 2}, "range"},     {"csr", 1, coordinates, {1, 3, -1, 0, 2}, "range"},
    {"csr", 1, positions, {0, 3, 2, 5}, "positions"},      {"csr", 1, positions, {1, 2, 3, 5}, "positions"},
    {"csr", 1, positions, {0, 2, 3, 4}, "positions"},      {"csr", 1, positions, {0, 2, 900000, 5}, "positions"},
    {"dcsr", 0, coordinates, {0, 2, 1}, "sort"},           {"dcsr", 0, coordinates, {0, 1, 3}, "range"},
    {"coo", 0, coordinates, {0, 0, 2, 1, 2}, "sort"},      {"coo", 1, coordinates, {3, 1, 0, 0, 2}, "sort"},
    {"coo", 1, coordinates, {1, 1, 0, 0, 2}, "duplicate"}, {"coo", 1, coordinates, {1, 3, 0, 0, 7}, "range"},
};

} // namespace

TEST_CASE("bad arrays are refused by name") {
  for (const std::string format : {"csr", "dcsr", "coo"}) {
    const Kernel kernel(concat("kernel test(links: f32[M, N] ", format,
                               ", x: f32[N]) -> (y: f32[M]) {"
                               "  y[i] = sum[j](links[i, j] * x[j]); }"));
    const std::vector<Argument> sound = {
        {pack(Type::F32, named_format(format), {3, 4}, {{1, 1}, {3, 2}, {4, 3}, {8, 4}, {10, 5}}), {}},
        {pack(Type::F32, row_major(1), {4}, {}, 1), {}},
        {{}, pack(Type::F32, row_major(1), {3}, {{0, 3}, {1, 3}, {2, 9}})}};
    CHECK(kernel.problem(sound) == "");

    for (const Fault& fault : faults) {
      if (fault.format != format) continue;
      std::vector<Argument> arguments = sound;
      Bytes& array = arguments[0].given->levels[fault.level].*fault.array;
      array.clear();
      for (const int item : fault.contents) append(array, item, Type::I32);
      for (const std::string& message : kernel.refusals(arguments)) {
        INFO(format, " with ", join(fault.contents, " "), ": ", message);
        CHECK(message.find("links") != std::string::npos);
        CHECK(message.find(fault.word) != std::string::npos);
      }
    }
  }
}
