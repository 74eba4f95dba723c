// Conversions, above all to and from the 16-bit floats.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/backends/harness.h"

namespace sparsec::backends::test {
namespace {

template <class To, class From>
std::vector<To> converted(const std::string& target, std::vector<From> numbers, Scalar to = scalar_of<To>(),
                          Scalar from = scalar_of<From>()) {
  std::vector<To> results(numbers.size());
  run_each(target, {{numbers, from}, {results, to}}, 1,
           [&](Builder& b, const Vals& p, Val i) { b.store(p[1], i, p[0][i].to(to)); });
  return results;
}

/// A 16-bit float by its definition.
struct Narrow {
  Scalar scalar;
  int fraction_bits;

  int infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }

  /// Of a positive number. Infinity counts as the next power of two, which is how rounding sees it.
  long double size(int bits) const {
    const int bias = infinity() >> (fraction_bits + 1), exponent = bits >> fraction_bits;
    const int significand = (bits & ((1 << fraction_bits) - 1)) | (exponent > 0) << fraction_bits;
    return std::ldexp(static_cast<long double>(significand), std::max(exponent, 1) - bias - fraction_bits);
  }

  int nearest(long double x) const {
    if (std::signbit(x)) return 0x8000 | nearest(-x);
    int below = 0;
    for (int step = 0x4000; step > 0; step /= 2)
      if (below + step < infinity() && size(below + step) <= x) below += step;
    const long double middle = (size(below) + size(below + 1)) / 2;
    return below + (x > middle || (x == middle && below % 2 == 1));
  }
};

constexpr Narrow narrow_floats[] = {{Scalar::F16, 10}, {Scalar::BF16, 7}};

TEST_CASE("every 16-bit float widens exactly") {
  std::vector<uint16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  for (const std::string& target : runnable_targets())
    for (const Narrow& narrow : narrow_floats) {
      const std::vector<float> wide = converted<float>(target, all, Scalar::F32, narrow.scalar);
      const auto is_right = [&](int bits) {
        const int positive = bits & 0x7fff;
        if (positive > narrow.infinity()) return std::isnan(wide[bits]);
        const float size = positive == narrow.infinity() ? INFINITY : narrow.size(positive);
        return std::abs(wide[bits]) == size && std::signbit(wide[bits]) == (bits != positive);
      };
      CHECK_MESSAGE(std::ranges::all_of(all, is_right), target);
    }
}

// A second rounding goes wrong just beside the middle of two neighbours.
TEST_CASE_TEMPLATE("narrowing to 16 bits rounds once", T, float, double, int32_t, int64_t) {
  using Limits = std::numeric_limits<T>;
  for (const Narrow& narrow : narrow_floats) {
    std::mt19937 random(1);
    std::vector<T> numbers = {0, 1, Limits::max(), Limits::lowest()};
    for (int n = 0; n < 1000; ++n) {
      const int bits = n < 2 ? n * (narrow.infinity() - 1) : random() % narrow.infinity();
      const long double middle = (narrow.size(bits) + narrow.size(bits + 1)) / 2;
      if (middle >= Limits::max()) continue;
      const T x = n % 2 ? middle : -middle;
      if constexpr (Limits::is_integer) numbers.insert(numbers.end(), {x, x - 1, x + 1});
      else numbers.insert(numbers.end(), {x, std::nextafter(x, T(0)), std::nextafter(x, 2 * x)});
    }
    if (!Limits::is_integer) numbers.insert(numbers.end(), {Limits::infinity(), Limits::quiet_NaN()});

    for (const std::string& target : runnable_targets()) {
      const std::vector<uint16_t> results = converted<uint16_t>(target, numbers, narrow.scalar);
      for (size_t n = 0; n < numbers.size(); ++n) {
        INFO(target, ": ", numbers[n]);
        if (std::isnan(numbers[n])) REQUIRE((results[n] & 0x7fff) > narrow.infinity());
        else REQUIRE(results[n] == narrow.nearest(numbers[n]));
      }
    }
  }
}

TEST_CASE("floats saturate into integers, and integers wrap") {
  const std::vector<double> numbers = {NAN, -INFINITY, 1e30, -2.9, 300.7, -0.0};
  for (const std::string& target : runnable_targets()) {
    INFO(target);
    CHECK(converted<int8_t>(target, numbers) == std::vector<int8_t>{0, -128, 127, -2, 127, 0});
    CHECK(converted<uint64_t>(target, numbers) == std::vector<uint64_t>{0, 0, UINT64_MAX, 0, 300, 0});
    CHECK(converted<uint8_t>(target, numbers, Scalar::Bool) == std::vector<uint8_t>{1, 1, 1, 1, 1, 0});
    CHECK(converted<uint64_t>(target, std::vector<int8_t>{-1, 5}) == std::vector<uint64_t>{UINT64_MAX, 5});
    CHECK(converted<int8_t>(target, std::vector<uint32_t>{300, 200}) == std::vector<int8_t>{44, -56});
    CHECK(converted<float>(target, std::vector<uint64_t>{UINT64_MAX}) == std::vector<float>{0x1p64});
    CHECK(converted<float>(target, std::vector<uint8_t>{0, 1, 2}, Scalar::F32, Scalar::Bool) ==
          std::vector<float>{0, 1, 1});
  }
}

} // namespace
} // namespace sparsec::backends::test
