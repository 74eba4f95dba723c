// Programs that are too deep, too large or damaged get an error, and never a crash or a hang.
#include <random>

#include "tests/frontend/support.h"

namespace sparsec::frontend::testing {
namespace {

using doctest::Contains;

std::string repeat(std::string_view text, int count) {
  std::string all;
  for (int n = 0; n < count; ++n) all += text;
  return all;
}

std::string kernel(const std::string& body) { return "kernel f(x: f32) -> (y: f32) { " + body + " }"; }
doctest::String messages(std::string text) { return run(std::move(text)).messages.c_str(); }

TEST_CASE("depth is limited generously") {
  CHECK(run(kernel("y = " + repeat("(", 200) + "x" + repeat(")", 200) + ";")).module);
  CHECK(run(kernel("y = x" + repeat(" + x", 1500) + ";")).module);
  CHECK(messages(kernel("y = " + repeat("(", 100'000) + "x;")) == Contains("nested more than 256 deep"));
  CHECK(messages(kernel("y = " + repeat("-", 100'000) + "x;")) == Contains("nested more than 256 deep"));
  CHECK(messages(kernel(repeat("{", 100'000))) == Contains("nested more than 256 deep"));
  CHECK(messages(kernel("y = x" + repeat(" + x", 10'000) + ";")) == Contains("more than 2000 operators deep"));
  CHECK(messages(kernel(repeat("if x > 0 { return; }", 5000))) == Contains("too many 'break's"));
  CHECK(messages("kernel f(x: f32[" + repeat("1, ", 17) + "]) {}") == Contains("at most 16 dimensions"));
}

TEST_CASE("an argument is shared, and a body that doubles is stopped") {
  std::string twice = "fn twice(a) = a * a;";
  CHECK(ir_of(twice + kernel("y = " + repeat("twice(", 100) + "x" + repeat(")", 100) + ";")).size() < 10'000);
  std::string doubling = "fn f0(a) = a + 1;";
  for (int n = 1; n < 60; ++n) doubling += concat("fn f", n, "(a) = f", n - 1, "(a) + f", n - 1, "(a);");
  CHECK(messages(doubling + kernel("y = f59(x);")) == Contains("expand to more than"));
}

TEST_CASE("calls count towards the depth") {
  std::string chain = "fn f0(a: f32) -> f32 { return a; }";
  for (int n = 1; n < 20; ++n)
    chain += concat("fn f", n, "(a: f32) -> f32 { return f", n - 1, "(a)", repeat(" + a", 500), "; }");
  CHECK(run(chain + kernel("\n#pragma omp target\ny = f5(x);")).module);
  CHECK(messages(chain + kernel("\n#pragma omp target\ny = f19(x);")) == Contains("nested too deeply"));
}

TEST_CASE("errors stop at a hundred") {
  CHECK(messages(kernel(repeat("y = z;\n", 500))) == Contains("test.sk:101:5: error: too many errors"));
}

TEST_CASE("a damaged program is translated or refused") {
  const std::string source =
      R"(const K = 4; type T = f32; format F = (i, j) -> (i: dense, j / K: compressed, j % K: dense);
    fn g(a, b) = if a > b then a else none; semiring r { add(a, b) = g(a, b); mul(a, b) = a * b; zero = 0; }
    fn h(X: T[M], i: i64) -> T { return X[i]; }
    kernel f(A: T[M, N] F, x: T[N], inout n: i32) -> (y: T[M], S: pattern[M, N] csr) {
      let t[i] = sum[j](A[i, j] * x[j]) over r;
      while n < 3 { if n == 1 { break; } n += count[i, j in 0..i](A[i, j]); }
      S[i, j] = match A[i, j], t[i] { a, none => a; _, b => b ?? 1; };
      #pragma omp target teams distribute parallel for reduction(+: n) collapse(1)
      for i in 0..M step 2 { for (j, a) in A[i, :] {
        #pragma omp atomic
        y[i] += a * h(x, j); } } })";
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string damaged = source;
    size_t at = random() % source.size(), from = random() % source.size();
    damaged.replace(at, random() % 6, source.substr(from, random() % 6));
    CAPTURE(damaged);
    refused += !run(damaged).module;
  }
  CHECK(refused > 500);
}

} // namespace
} // namespace sparsec::frontend::testing
