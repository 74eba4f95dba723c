// The accuracy of the math functions, against libm in long double.
#include <cmath>
#include <limits>
#include <random>

#include "tests/backends/harness.h"

namespace sparsec::backends::test {
namespace {

using Exact = long double;

struct MathFunction {
  Opcode code;
  int operands;
  Exact (*exact)(Exact, Exact);
};

#define UNARY(code, expression) {Opcode::code, 1, [](Exact x, Exact) { return expression; }}
const MathFunction functions[] = {
    UNARY(Exp, expl(x)),    UNARY(Exp2, exp2l(x)),      UNARY(Expm1, expm1l(x)),    UNARY(Log, logl(x)),
    UNARY(Log2, log2l(x)),  UNARY(Log1p, log1pl(x)),    UNARY(Sin, sinl(x)),        UNARY(Cos, cosl(x)),
    UNARY(Tan, tanl(x)),    UNARY(Tanh, tanhl(x)),      UNARY(Rsqrt, 1 / sqrtl(x)), UNARY(Erf, erfl(x)),
    {Opcode::Pow, 2, powl}, {Opcode::Atan2, 2, atan2l},
};

template <class T> Exact error_in_ulps(T result, Exact exact) {
  const T rounded = exact;
  if (!std::isfinite(rounded) || !std::isfinite(result))
    return result == rounded || (std::isnan(result) && std::isnan(rounded)) ? 0 : INFINITY;
  const T size = std::max(std::abs(rounded), std::numeric_limits<T>::min());
  return std::abs(result - exact) / (size - std::nextafter(size, T(0)));
}

TEST_CASE_TEMPLATE("math functions are within 4 ulp", T, float, double) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> edges = {0,
                          1,
                          2,
                          0.5,
                          100,
                          88.7,
                          140.5,
                          709.7,
                          740,
                          1070,
                          Limits::max(),
                          Limits::min(),
                          Limits::denorm_min(),
                          Limits::min() / 3,
                          Limits::infinity(),
                          NAN};
  for (size_t n = edges.size(); n-- > 0;) edges.push_back(-edges[n]);
  std::vector<T> x, y;
  for (const T a : edges)
    for (const T b : edges) {
      x.push_back(a);
      y.push_back(b);
    }
  std::mt19937 random(1);
  for (int n = 0; n < 2000; ++n)
    for (std::vector<T>* operand : {&x, &y}) {
      const int spread = n % 2 ? 8 : Limits::max_exponent;
      const int exponent = std::uniform_int_distribution(-spread, spread)(random);
      operand->push_back(std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random), exponent));
    }

  for (const std::string& target : runnable_targets()) {
    const int lanes = target == "x86-64" ? 2 : 1;
    std::vector<T> results(x.size() * std::size(functions));
    run_each(target, {x, y, results}, lanes, [&](Builder& b, const Vals& p, Val i) {
      const Vals operands = {b.load(p[0], i, {.lanes = lanes}), b.load(p[1], i, {.lanes = lanes})};
      for (size_t n = 0; n < std::size(functions); ++n)
        b.store(p[2], i + n * x.size(),
                b.apply(functions[n].code, {operands.begin(), operands.begin() + functions[n].operands}));
    });
    for (size_t n = 0; n < std::size(functions); ++n) {
      const auto error = [&](size_t at) {
        return error_in_ulps(results[n * x.size() + at], functions[n].exact(x[at], y[at]));
      };
      size_t worst = 0;
      for (size_t at = 0; at < x.size(); ++at)
        if (error(at) > error(worst)) worst = at;
      INFO(target, ": ", std::string(ir::info(functions[n].code).spelling), " of ", x[worst], ", ", y[worst], " gave ",
           results[n * x.size() + worst]);
      CHECK(error(worst) <= 4);
    }
  }
}

} // namespace
} // namespace sparsec::backends::test
