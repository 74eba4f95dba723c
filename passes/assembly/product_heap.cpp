// The heap merge of one row of a product. An exhausted row of Y stays in the heap, with a column beyond all others.
#include "passes/assembly/product_heap.h"

namespace sparsec::passes {

RowHeap::RowHeap(const Product& product, Val x_entries) : product(product), b(product.b) {
  for (const Scalar type : {product.y_index, product.x_index, product.y_index, product.y_index})
    arrays.push_back(b.alloc(type, x_entries).named("heap"));
}

void RowHeap::free() const {
  for (const Val array : arrays) b.free(array);
}

Vals RowHeap::element(Val x_entry, const Span& rest) const {
  return {product.first_column(rest), x_entry.to(product.x_index), rest.first, rest.last};
}

void RowHeap::sift_down(const Span& heap, Val hole, const Vals& element) const {
  // A place, its lesser child, and whether that is less than the element.
  auto look_below = [&](Val place) {
    const Val left = place * 2 - heap.first + 1, last = heap.last - 1;
    const Val left_column = b.load(arrays[0], min(left, last)), right_column = b.load(arrays[0], min(left + 1, last));
    const Val child = left + (right_column < left_column).to(Scalar::I64), exists = left <= last;
    return Vals{place, child, exists & (min(left_column, right_column) < element[0])};
  };
  const Vals settled = b.while_(
      look_below(hole), [](const Vals& state) { return state[2]; },
      [&](const Vals& state) {
        store_all(arrays, state[0], load_all(arrays, state[1]));
        return look_below(state[1]);
      });
  store_all(arrays, settled[0], element);
}

Val RowHeap::merge(Val row, Val start, bool fills) const {
  const Span entries = product.x_row(row), heap{resize(entries.first, Scalar::I64), resize(entries.last, Scalar::I64)};
  b.for_(b.i64(0), heap.last - heap.first, b.i64(1), [&](Val n) {
    const Val x_entry = heap.last - 1 - n;
    sift_down(heap, x_entry, element(x_entry, product.y_row(x_entry)));
  });
  auto least = [&] { return b.load(arrays[0], heap.first); };
  return b.while_(
      {start}, [&](const Vals&) { return least() != no_column(b, product.y_index); },
      [&](const Vals& position) {
        const Val column = least();
        const Vals initial = fills ? product.accumulators.identities : Vals{};
        const Vals folded = b.while_(
            initial, [&](const Vals&) { return least() == column; },
            [&](const Vals& so_far) {
              const Vals top = load_all(arrays, heap.first);
              sift_down(heap, heap.first, element(top[1], {top[2] + 1, top[3]}));
              return fills ? product.accumulators.combine(so_far, product.term(row, top[1], top[2])) : so_far;
            });
        if (fills) product.store(position[0], row, column, folded);
        return Vals{position[0] + 1};
      })[0];
}

void RowHeap::count(Val row) const { b.store(product.positions, row, merge(row, b.zero(product.index), false)); }

void RowHeap::fill(Val row) const { merge(row, product.positions[row], true); }

} // namespace sparsec::passes
