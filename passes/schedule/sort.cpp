// A radix sort, lowest digit first. The passes are a loop on the host, so their kernels are compiled once.
//
// The key's bits are shared evenly among the fewest passes, which alternate between the caller's arrays and one spare
// pair. An odd number of passes starts from a copy, so that the last writes the caller's. Time grows with the bits,
// even for keys that are nearly in order.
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
    Val passes = ceil_div(key_bits, most_digit_bits).named("passes");
    Val digit_bits = ceil_div(key_bits, passes).named("digit_bits"), is_odd = (passes & 1) == 1;

    KeyedArrays own{keys, {payloads}}, spare = own.allocate_like(count);
    b.if_(is_odd, [&] {
      b.create(Opcode::Copy, {spare.keys, keys, count}, Types{});
      b.create(Opcode::Copy, {spare.payloads[0], payloads, count}, Types{});
    });
    b.for_(b.i32(0), passes, b.i32(1), [&](Val number) {
      Val writes_own = ((passes - number) & 1) == 1, shift = (number * digit_bits).named("shift");
      Vals from = b.select(writes_own, spare.all(), own.all()), to = b.select(writes_own, own.all(), spare.all());
      emit_sort_pass(b, target, {KeyedArrays::of(from), KeyedArrays::of(to), count, shift, digit_bits});
    });
    spare.free();
  });
}

} // namespace sparsec::passes
