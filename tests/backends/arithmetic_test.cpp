// Arithmetic and control flow at their edges, against plain C++.
#include <cmath>
#include <limits>

#include "tests/backends/harness.h"

namespace sparsec::backends::test {
namespace {

template <class T> struct Case {
  Opcode code;
  int operands;
  T (*expected)(T, T);
};

template <class T> bool same(T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// Each op on each pair of the numbers, whose count is even.
template <class T> void check_pairs(const std::vector<T>& numbers, const std::vector<Case<T>>& cases, int lanes) {
  std::vector<T> left, right;
  for (const T a : numbers)
    for (const T b : numbers) {
      left.push_back(a);
      right.push_back(b);
    }
  for (const std::string& target : runnable_targets()) {
    std::vector<T> results(left.size() * cases.size());
    run_each(target, {left, right, results}, lanes, [&](Builder& b, const Vals& p, Val i) {
      const Vals operands = {b.load(p[0], i, {.lanes = lanes}), b.load(p[1], i, {.lanes = lanes})};
      for (size_t n = 0; n < cases.size(); ++n) {
        const Val result = b.apply(cases[n].code, {operands.begin(), operands.begin() + cases[n].operands});
        b.store(p[2], i + n * left.size(), result.to(scalar_of<T>()));
      }
    });
    for (size_t at = 0; at < results.size(); ++at) {
      const Case<T>& tested = cases[at / left.size()];
      const T a = left[at % left.size()], b = right[at % left.size()];
      INFO(target, ": ", std::string(ir::info(tested.code).spelling), " ", +a, ", ", +b, " gave ", +results[at]);
      REQUIRE(same(results[at], tested.expected(a, b)));
    }
  }
}

#define CASE(code, operands, expression)                                                                               \
  {Opcode::code, operands, [](T a, [[maybe_unused]] T b) { return T(expression); }}

TEST_CASE_TEMPLATE("integer arithmetic is total", T, int8_t, int32_t, uint32_t, int64_t, uint64_t) {
  using Wide = __int128;
  using Bits = std::make_unsigned_t<T>;
  using Limits = std::numeric_limits<T>;
  constexpr int width = 8 * sizeof(T);
  const std::vector<Case<T>> cases = {
      CASE(Add, 2, Wide(a) + b),
      CASE(Sub, 2, Wide(a) - b),
      CASE(Mul, 2, uint64_t(a) * uint64_t(b)),
      CASE(Div, 2, b == 0 ? 0 : Wide(a) / b),
      CASE(Rem, 2, b == 0 ? 0 : Wide(a) % b),
      CASE(Neg, 1, -Wide(a)),
      CASE(Abs, 1, std::max(Wide(a), -Wide(a))),
      CASE(Min, 2, std::min(a, b)),
      CASE(Max, 2, std::max(a, b)),
      CASE(And, 2, a & b),
      CASE(Or, 2, a | b),
      CASE(Xor, 2, a ^ b),
      CASE(Not, 1, ~a),
      CASE(Shl, 2, uint64_t(a) << (Bits(b) % width)),
      CASE(Shr, 2, a >> (Bits(b) % width)),
      CASE(Popcount, 1, std::popcount(Bits(a))),
      CASE(Clz, 1, std::countl_zero(Bits(a))),
      CASE(Eq, 2, a == b),
      CASE(Ne, 2, a != b),
      CASE(Lt, 2, a < b),
      CASE(Le, 2, a <= b),
  };
  const std::vector<T> numbers = {0, 1, 7, width, 100, T(-1), T(-7), Limits::min(), Limits::max(), Limits::max() / 3};
  check_pairs(numbers, cases, 1);
  if (std::is_same_v<T, int32_t>) check_pairs(numbers, cases, 4);
}

TEST_CASE_TEMPLATE("float arithmetic is exact and passes NaN on", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const std::vector<Case<T>> cases = {
      CASE(Add, 2, a + b),
      CASE(Sub, 2, a - b),
      CASE(Mul, 2, (a * b)),
      CASE(Div, 2, a / b),
      CASE(Rem, 2, std::fmod(a, b)),
      CASE(Neg, 1, -a),
      CASE(Abs, 1, std::abs(a)),
      CASE(Min, 2, std::isunordered(a, b) ? NAN : std::min(a, b)),
      CASE(Max, 2, std::isunordered(a, b) ? NAN : std::max(a, b)),
      CASE(Sqrt, 1, std::sqrt(a)),
      CASE(Floor, 1, std::floor(a)),
      CASE(Ceil, 1, std::ceil(a)),
      CASE(Eq, 2, a == b),
      CASE(Ne, 2, a != b),
      CASE(Lt, 2, a < b),
      CASE(Le, 2, a <= b),
  };
  const std::vector<T> numbers = {0,
                                  -0.0,
                                  1,
                                  0.1,
                                  -0.3,
                                  2.5,
                                  -7.5,
                                  8388607.5,
                                  -1e20,
                                  Limits::max(),
                                  Limits::denorm_min() * 7,
                                  Limits::infinity(),
                                  -Limits::infinity(),
                                  NAN};
  check_pairs(numbers, cases, 1);
  check_pairs(numbers, cases, 4);
}

TEST_CASE("constant divisors need no guard but still wrap") {
  for (const std::string& target : runnable_targets()) {
    std::vector<int32_t> numbers = {INT32_MIN, -9, 9}, results(9);
    run_each(target, {numbers, results}, 1, [](Builder& b, const Vals& p, Val i) {
      b.store(p[1], i, p[0][i] / -1);
      b.store(p[1], i + 3, p[0][i] / 4);
      b.store(p[1], i + 6, p[0][i] % 4);
    });
    CHECK(results == std::vector<int32_t>{INT32_MIN, 9, -9, INT32_MIN / 4, -2, 2, 0, -1, 1});
  }
}

TEST_CASE("loops and branches carry values") {
  for (const std::string& target : runnable_targets()) {
    std::vector<int32_t> starts = {1, 6, 27, -4}, steps(4), sums(4);
    run_each(target, {starts, steps, sums}, 1, [](Builder& b, const Vals& p, Val i) {
      const Val start = p[0][i];
      const Vals collatz = b.while_(
          {start, b.i32(0)}, [](const Vals& state) { return state[0] > 1; },
          [&](const Vals& state) -> Vals {
            const Val n = state[0];
            const Vals next = b.choose(n % 2 == 0, [&] { return Vals{n / 2}; }, [&] { return Vals{3 * n + 1}; });
            return {next[0], state[1] + 1};
          });
      b.store(p[1], i, collatz[1]);
      const Vals sum =
          b.for_(b.i32(1), start, b.i32(2), {b.i32(100)}, [](Val k, const Vals& total) { return Vals{total[0] + k}; });
      b.store(p[2], i, sum[0]);
    });
    CHECK(steps == std::vector<int32_t>{0, 8, 111, 0});
    CHECK(sums == std::vector<int32_t>{100, 109, 269, 100});
  }
}

TEST_CASE("vectors and complex numbers come apart and together") {
  for (const std::string& target : runnable_targets()) {
    std::vector<float> reals = {1, 2, 3, 4, 0, 0, 0, 0};
    std::vector<std::complex<double>> numbers = {{1, -2}, {0, 0}};
    run(target, {reals, numbers}, {}, [](Builder& b, const Vals& p) {
      const Val four = b.load(p[0], b.i32(0), {.lanes = 4});
      b.store(p[0], b.i32(4), b.extract(four, 2, 2));
      b.store(p[0], b.i32(6), b.vector({b.extract(four, 1), b.extract(four, 0)}));
      const Val z = b.load(p[1], b.i32(0));
      b.store(p[1], b.i32(1), b.apply(Opcode::Complex, {b.apply(Opcode::Im, {z}), b.apply(Opcode::Re, {z})}));
    });
    CHECK(reals == std::vector<float>{1, 2, 3, 4, 3, 4, 2, 1});
    CHECK(numbers[1] == std::complex<double>(-2, 1));
  }
}

} // namespace
} // namespace sparsec::backends::test
