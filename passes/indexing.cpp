// Index arithmetic that loop planning and the schedules share.
#include "passes/indexing.h"

namespace sparsec::passes {

Val partition_point(Val first, Val last, const std::function<Val(Val)>& holds) {
  Builder& b = *first.builder;
  auto is_open = [](const Vals& range) { return range[0] < range[1]; };
  return b.while_({first, last}, is_open, [&](const Vals& range) {
    const Val middle = (range[0] + ((range[1] - range[0]) >> 1)).named("middle"), before = holds(middle);
    return Vals{b.select(before, middle + 1, range[0]), b.select(before, range[1], middle)};
  })[0];
}

Val list_segments(Val segments, const std::function<Val(Val)>& begin, Val count, Scalar type) {
  Builder& b = *count.builder;
  const Val table = b.alloc(type, count + 1);
  b.clear(table, count);
  // A position's segment is the number of those that end at or before it.
  b.map(segments, "mark where segments end", [&](Val segment) {
    const Val first = begin(segment), last = begin(segment + 1);
    b.if_(last > 0, [&] {
      b.if_(first <= 0, [&] { b.atomic("add", table, b.i64(0), segment.to(type)); });
      b.if_(last < count, [&] { b.atomic("add", table, last, b.integer(type, 1)); });
    });
  });
  b.create(Opcode::Scan, {table, count}, Types{});
  return table;
}

Val product(Builder& b, const Vals& factors) {
  Val result = b.i64(1);
  for (const Val factor : factors) result = result * factor;
  return result;
}

Val linearize(Builder& b, const Vals& digits, const Vals& extents) {
  Val number = b.i64(0);
  for (size_t n = 0; n < digits.size(); ++n) number = number * extents[n] + digits[n];
  return number;
}

Vals digits_of(Val number, const Vals& extents) {
  Vals digits(extents.size());
  for (size_t n = extents.size(); n-- > 1;) {
    // As a difference, the digit cancels where the point is linearized again, and the division with it.
    const Val rest = quotient(number, extents[n]);
    digits[n] = number - rest * extents[n];
    number = rest;
  }
  if (!digits.empty()) digits[0] = number;
  return digits;
}

Val bits_below(Val extent) {
  return 8 * byte_size(extent.scalar()) - extent.builder->apply(Opcode::Clz, {max(extent, 1) - 1});
}

Val power_of_two_above(Val number) { return 1 << bits_below(number); }

} // namespace sparsec::passes
