// A radix sort, lowest digit first. The passes are a loop on the host, so their kernels are compiled once.
//
// The key's bits are shared evenly among the fewest passes, and the last pass writes the caller's arrays, so nothing is
// copied back. An even number of passes alternates between those and one spare pair; an odd number needs a second
// spare pair, and one pass is never enough. Time grows with the bits, even for keys that are nearly in order.
#include "passes/schedule/sort.h"

#include "passes/schedule/sort_pass.h"

namespace sparsec::passes {
namespace {

using namespace ir;

KeyedArrays allocate_like(Builder& b, const KeyedArrays& arrays, Val count) {
  return {b.alloc(arrays.keys.scalar(), count), b.alloc(arrays.payloads.scalar(), count)};
}

void release(Builder& b, const KeyedArrays& arrays) {
  b.free(arrays.payloads);
  b.free(arrays.keys);
}

KeyedArrays select(Builder& b, Val condition, const KeyedArrays& yes, const KeyedArrays& no) {
  return {b.select(condition, yes.keys, no.keys), b.select(condition, yes.payloads, no.payloads)};
}

} // namespace

void emit_sort(Builder& b, const Target& target, Val keys, Val payloads, Val count, Val bits) {
  Val has_several = count > 1;
  b.if_(has_several & (bits > 0), [&] {
    Val key_bits = min(bits, 8 * byte_size(keys.scalar())).to(Scalar::I32);
    Val passes = max(ceil_div(key_bits, most_digit_bits), 2).named("passes");
    Val digit_bits = ceil_div(key_bits, passes).named("digit_bits"), needs_second = (passes & 1) == 1;

    KeyedArrays own{keys, payloads}, spare = allocate_like(b, own, count);
    KeyedArrays second_spare = allocate_like(b, own, b.select(needs_second, count, b.i64(0)));
    KeyedArrays other = select(b, needs_second, second_spare, own);
    b.for_(b.i32(0), passes, b.i32(1), {keys, payloads}, [&](Val number, const Vals& from) {
      KeyedArrays between = select(b, (number & 1) == 0, spare, other);
      KeyedArrays to = select(b, number + 1 == passes, own, between);
      SortPass pass{{from[0], from[1]}, to, count, (number * digit_bits).named("shift"), digit_bits};
      if (target.is_gpu()) emit_gpu_sort_pass(b, target, pass);
      else emit_cpu_sort_pass(b, pass);
      return Vals{to.keys, to.payloads};
    });
    release(b, second_spare);
    release(b, spare);
  });
}

} // namespace sparsec::passes
