// The table of what is timed.
#pragma once
#include "bench/problem.h"

namespace sparsec::bench {

struct Case {
  const char* name;
  const char* kernel; // in kernels.sk or assembly.sk
  Operation operation;
  int width = 1;
  bool f64 = false;
  /// Where no library has the operation: the earlier case whose generated code it is held to.
  const char* twin = nullptr;
};

inline constexpr Case all_cases[] = {
    {"spmv", "spmv", Operation::Product},
    {"spmv-f64", "spmv_f64", Operation::Product, 1, true},
    {"spmv-t", "spmv_transposed", Operation::TransposedProduct},
    {"spmv-minplus", "spmv_min_plus", Operation::MinPlusProduct, 1, false, "spmv"},
    {"spmm-8", "spmm", Operation::Product, 8},
    {"spmm-32", "spmm", Operation::Product, 32},
    {"spmm-64", "spmm", Operation::Product, 64},
    {"spmm-128", "spmm", Operation::Product, 128},
    {"spmm-256", "spmm", Operation::Product, 256},
    {"spmm-128-minplus", "spmm_min_plus", Operation::MinPlusProduct, 128, false, "spmm-128"},
    {"sddmm-32", "sddmm", Operation::SampledProduct, 32},
    {"sddmm-128", "sddmm", Operation::SampledProduct, 128},
    {"add", "add", Operation::Sum},
    {"spgemm", "spgemm", Operation::Square},
    {"masked", "masked_sum", Operation::MaskedSquareSum},
    {"transpose", "transpose", Operation::Transposition},
};

/// The size at which the family meets the case, so that wide operands and squares fit in memory.
inline double size_for(const Case& test, const Family& family) {
  if (test.operation == Operation::Square || test.operation == Operation::MaskedSquareSum) return family.squared_size;
  return test.width > 32 ? 0.25 : 1;
}

} // namespace sparsec::bench
