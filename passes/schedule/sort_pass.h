// One pass of the radix sort: a stable counting sort by one digit, from one set of arrays into another.
#pragma once
#include "ir/builder.h"
#include "ir/target.h"

namespace sparsec::passes {

constexpr int most_digit_bits = 8;
constexpr int most_digits = 1 << most_digit_bits;

/// Arrays of integers, of which the first payload's type can count them all.
struct KeyedArrays {
  ir::Val keys;
  ir::Vals payloads;

  ir::Vals all() const { return ir::joined({keys}, payloads); }
  static KeyedArrays of(const ir::Vals& all) { return {all[0], ir::slice(all, 1)}; }
  KeyedArrays allocate_like(ir::Val count) const;
  void free() const;
};

/// Computes the payloads for a sort's first pass, so that no pass is spent on storing them.
struct SortSource {
  using Visit = std::function<void(ir::Val number, const ir::Vals& payloads)>;

  ir::Val is_used; // a bool of the host's
  /// On a GPU: the payloads of the items at `base` plus each of the i32 offsets, which ascend and lie close together.
  std::function<std::vector<ir::Vals>(ir::Val base, const ir::Vals& offsets)> gather;
  /// On a CPU: visits the items `first..last` in order.
  std::function<void(ir::Val first, ir::Val last, const Visit& visit)> walk;
};

/// Takes the items of a sort's last pass on a GPU.
struct SortSink {
  ir::Val is_used;    // a bool of the host's
  ir::Val key_counts; // the pass adds how often each key occurs
  std::function<void(ir::Val place, ir::Val key, const ir::Vals& payloads)> store;
};

struct SortPass {
  KeyedArrays from, to;
  ir::Val count;       // i64, positive
  ir::Val shift, bits; // i32: where the digit starts in a key, and its width
  const SortSource* source = nullptr;
  const SortSink* sink = nullptr;
  ir::Val digit_starts = {}; // on a CPU, if given: gets the i64 place of each digit's first key, and then `count`

  /// The number of values that the digit takes, as an i32.
  ir::Val digits() const { return 1 << bits; }

  ir::Val digit_of(ir::Val key) const {
    ir::Val shifted = key >> ir::resize(shift, key.scalar()), mask = digits() - 1;
    return shifted.to(ir::Scalar::I32) & mask;
  }
};

void emit_sort_pass(ir::Builder& b, const ir::Target& target, const SortPass& pass);
void emit_gpu_sort_pass(ir::Builder& b, const ir::Target& target, const SortPass& pass);
void emit_cpu_sort_pass(ir::Builder& b, const SortPass& pass);

} // namespace sparsec::passes
