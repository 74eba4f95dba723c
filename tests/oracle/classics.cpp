// The statements that matter most among those whose result is dense or shares an operand's pattern.
#include <doctest/doctest.h>

#include <algorithm>

#include "tests/oracle/trial.h"

using namespace sparsec::oracle;

namespace {

constexpr auto least = [](int64_t a, int64_t b) { return std::min(a, b); };
constexpr auto greatest = [](int64_t a, int64_t b) { return std::max(a, b); };

const Classic spmv{"(A: T[M, N] F, x: T[N]) -> (y: T[M]) { y[i] = sum[j](A[i, j] * x[j]); }", [](Trial& t) {
                     const auto x = t.dense({t.columns});
                     t.expect_dense({t.rows}, t.fold([&](auto i, auto j, auto a, auto emit) { emit(i, a * x[j]); }));
                   }};

const Classic transposed{"(A: T[M, N] F, x: T[M]) -> (y: T[N]) { y[j] = sum[i](A[i, j] * x[i]); }", [](Trial& t) {
                           const auto x = t.dense({t.rows});
                           t.expect_dense({t.columns},
                                          t.fold([&](auto i, auto j, auto a, auto emit) { emit(j, a * x[i]); }));
                         }};

const Classic min_plus{"(A: T[M, N] F, x: T[N]) -> (y: T[M]) { y[i] = sum[j](A[i, j] * x[j]) over min_plus; }",
                       [](Trial& t) {
                         const auto x = t.dense({t.columns});
                         const Answer y = t.fold([&](auto i, auto j, auto a, auto emit) { emit(i, a + x[j]); }, least);
                         t.expect_dense({t.rows}, y, infinity(t.type, false));
                       }};

const Classic or_and{
    "(A: T[M, N] F, x: T[N]) -> (y: T[M]) { y[i] = sum[j](A[i, j] * x[j]) over or_and; }", [](Trial& t) {
      const auto x = t.dense({t.columns});
      t.expect_dense({t.rows}, t.fold([&](auto i, auto j, auto a, auto emit) { emit(i, a & x[j]); }, greatest));
    }};

const Classic spmm{"(A: T[M, N] F, B: T[N, W]) -> (C: T[M, W]) { C[i, k] = sum[j](A[i, j] * B[j, k]); }", [](Trial& t) {
                     const auto b = t.dense({t.columns, t.width});
                     const Answer c = t.fold([&](auto i, auto j, auto a, auto emit) {
                       for (int64_t k = 0; k < t.width; ++k) emit(i * t.width + k, a * b[j * t.width + k]);
                     });
                     t.expect_dense({t.rows, t.width}, c);
                   }};

const Classic sddmm{"(S: T[M, N] F, Q: T[M, W], K: T[N, W]) -> (C: T[M, N] F) {"
                    "  C[i, j] = S[i, j] * sum[k](Q[i, k] * K[j, k]); }",
                    [](Trial& t) {
                      const auto q = t.dense({t.rows, t.width}), keys = t.dense({t.columns, t.width});
                      const Answer c = t.fold([&](auto i, auto j, auto s, auto emit) {
                        int64_t sum = 0;
                        for (int64_t k = 0; k < t.width; ++k) sum += q[i * t.width + k] * keys[j * t.width + k];
                        emit(i * t.columns + j, s * sum);
                      });
                      t.expect_sparse({t.rows, t.columns}, c);
                    }};

const Classic reductions{
    "(A: T[M, N] F) -> (top: T[M], total: T) { top[i] = max[j](A[i, j]); total = sum[i, j](A[i, j]); }", [](Trial& t) {
      t.expect_dense({t.rows}, t.fold([](auto i, auto, auto a, auto emit) { emit(i, a); }, greatest));
      t.expect_dense({}, t.fold([](auto, auto, auto a, auto emit) { emit(0, a); }));
    }};

const Classic scaling{
    "(A: T[M, N] F, r: T[M], c: T[N]) -> (B: T[M, N] F) { B[i, j] = r[i] * abs(A[i, j]) * c[j]; }", [](Trial& t) {
      const auto r = t.dense({t.rows}), c = t.dense({t.columns});
      const Answer b =
          t.fold([&](auto i, auto j, auto a, auto emit) { emit(i * t.columns + j, r[i] * std::abs(a) * c[j]); });
      t.expect_sparse({t.rows, t.columns}, b);
    }};

} // namespace

TEST_CASE("classic: SpMV") {
  check(spmv, Type::F32, "csr", {{modest}, {{large_even, large_skewed}}});
  check(spmv, Type::F64, "dcsr", {{modest}});
  check(spmv, Type::F16, "coo", {{modest}});
}

TEST_CASE("classic: transposed SpMV") {
  check(transposed, Type::F32, "csr", {{modest}});
  check(transposed, Type::I64, "csc", {{modest}});
}

TEST_CASE("classic: semirings") {
  check(min_plus, Type::F32, "csr", {{modest}});
  check(min_plus, Type::I32, "csr", {{modest}});
  check(or_and, Type::Bool, "csr", {{modest}});
}

TEST_CASE("classic: SpMM") {
  check(spmm, Type::F32, "csr",
        {{modest, {8, 32}},
         {{edges}, {1, 3, 16, 33, 64, 128, 300}},
         {{short_rows}, {128}},
         {{even_rows}, {8, 16, 32, 64, 128, 132}}});
  check(spmm, Type::F64, "dcsr", {{modest, {6}}});
}

TEST_CASE("classic: SDDMM") {
  check(sddmm, Type::F32, "csr",
        {{modest, {32}}, {{edges}, {1, 3, 8, 33, 64, 128, 300}}, {{even_rows}, {16, 32, 64, 128}}});
  check(sddmm, Type::F64, "coo", {{modest, {6}}});
}

TEST_CASE("classic: reductions") { check(reductions, Type::F32, "csr", {{modest}, {{large_skewed}}}); }

TEST_CASE("classic: maps") {
  check(scaling, Type::F32, "csr", {{modest}});
  check(scaling, Type::I16, "dcsc", {{modest}});
}
