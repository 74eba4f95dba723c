// One pass of the radix sort: a stable counting sort by one digit, from one pair of arrays into another.
#pragma once
#include "ir/builder.h"
#include "ir/target.h"

namespace sparsec::passes {

constexpr int most_digit_bits = 8;
constexpr int most_digits = 1 << most_digit_bits;

struct KeyedArrays {
  ir::Val keys, payloads;
};

struct SortPass {
  KeyedArrays from, to;
  ir::Val count;       // i64, positive
  ir::Val shift, bits; // i32: where the digit starts in a key, and its width

  /// The number of values that the digit takes, as an i32.
  ir::Val digits() const { return 1 << bits; }

  ir::Val digit_of(ir::Val key) const {
    ir::Val shifted = key >> ir::resize(shift, key.scalar()), mask = digits() - 1;
    return shifted.to(ir::Scalar::I32) & mask;
  }
};

void emit_gpu_sort_pass(ir::Builder& b, const ir::Target& target, const SortPass& pass);
void emit_cpu_sort_pass(ir::Builder& b, const SortPass& pass);

} // namespace sparsec::passes
