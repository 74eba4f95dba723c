// A radix sort, lowest digit first. The passes are a loop on the host, so their kernels are compiled once.
//
// The key's bits are shared evenly among the fewest passes, and the last pass writes the caller's arrays, so nothing is
// copied back. An even number of passes alternates between those and one spare pair; an odd number needs a second
// spare pair, and one pass is never enough. Time grows with the bits, even for keys that are nearly in order.
#include "passes/schedule/sort.h"

#include "passes/schedule/sort_pass.h"

namespace sparsec::passes {

using namespace ir;

KeyedArrays KeyedArrays::allocate_like(Val count) const {
  Vals arrays;
  for (Val array : all()) arrays.push_back(count.builder->alloc(array.scalar(), count));
  return of(arrays);
}

void KeyedArrays::free() const {
  for (Val array : all()) array.builder->free(array);
}

void emit_sort_pass(Builder& b, const Target& target, const SortPass& pass) {
  if (target.is_gpu()) emit_gpu_sort_pass(b, target, pass);
  else emit_cpu_sort_pass(b, pass);
}

void emit_sort(Builder& b, const Target& target, Val keys, Val payloads, Val count, Val bits) {
  Val has_several = count > 1;
  b.if_(has_several & (bits > 0), [&] {
    Val key_bits = min(bits, 8 * byte_size(keys.scalar())).to(Scalar::I32);
    Val passes = max(ceil_div(key_bits, most_digit_bits), 2).named("passes");
    Val digit_bits = ceil_div(key_bits, passes).named("digit_bits"), needs_second = (passes & 1) == 1;

    KeyedArrays own{keys, {payloads}}, spare = own.allocate_like(count);
    KeyedArrays second_spare = own.allocate_like(b.select(needs_second, count, b.i64(0)));
    Vals other = b.select(needs_second, second_spare.all(), own.all());
    b.for_(b.i32(0), passes, b.i32(1), own.all(), [&](Val number, const Vals& from) {
      Vals between = b.select((number & 1) == 0, spare.all(), other);
      Vals to = b.select(number + 1 == passes, own.all(), between);
      Val shift = (number * digit_bits).named("shift");
      emit_sort_pass(b, target, {KeyedArrays::of(from), KeyedArrays::of(to), count, shift, digit_bits});
      return to;
    });
    second_spare.free();
    spare.free();
  });
}

} // namespace sparsec::passes
