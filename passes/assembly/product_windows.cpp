// Rows of a product that are computed through a bitmap over a window of columns. One walk marks the columns, and a
// second folds each term at its column's rank. Where the sums do not fit beside the bitmap, the second walk is made
// for a piece of the window at a time.
#include "passes/assembly/product_gpu.h"

namespace sparsec::passes {
namespace {

constexpr int window_threads = 256;
constexpr int narrow_quads = 7;         // for each lane of a warp
constexpr int narrow_staged = 128;      // entries of X
constexpr int narrow_sums_bytes = 1536; // at least
constexpr int scan_bytes = 64;          // what a block's group needs besides its own memory

/// The staged entries come first in a group's memory, then the bitmap, and the sums have the rest.
struct Layout {
  int staged, most_bits, bytes;
};

class Window {
public:
  Window(const Product& product, const Group& group, const Layout& layout, Val row, const ColumnWindow& columns)
      : product(product), group(group), b(group.b), layout(layout), row(row), columns(columns),
        walk(product, group, row, layout.staged), quads(quads_for(columns)),
        bitmap(group, b.i32(ProductWalk::staging_bytes(product, layout.staged)), quads) {}

  Val count(bool ranks) const {
    bitmap.clear();
    walk.walk(columns, columns.least, false, b.boolean(false), [&](const ProductWalk::Held& held) {
      for (int n = 0; n < ProductWalk::batch; ++n) bitmap.insert(held.offsets[n], held.live[n]);
    });
    return bitmap.count(ranks);
  }

  void fill(Val start) const {
    const Vals& identities = product.accumulators.identities;
    const Val used = quads * int64_t{group.size * RankedBitmap::quad_bytes(true)} +
                     ProductWalk::staging_bytes(product, layout.staged);
    const Val room = quotient(layout.bytes - used, int64_t{16} * accumulator_bytes(product)) * 16;
    const Vals sums = group.arrays(identities, used, room);
    const Val members = count(true), has_pieces = room < members;
    b.for_(b.i32(0), members, room, [&](Val first) {
      const Val size = min(members - first, room);
      group.for_each(size, [&](Val slot) { store_all(sums, slot, identities); });
      group.sync();
      const Vals ends = b.choose(
          has_pieces, [&] { return Vals{column(first), column(first + size - 1)}; },
          [&] { return Vals{columns.least, columns.greatest}; });
      const ColumnWindow piece{ends[0], ends[1], columns.cuts | has_pieces};
      walk.walk(piece, columns.least, true, !has_pieces, [&](const ProductWalk::Held& held) {
        Vals slots;
        for (const Val offset : held.offsets) slots.push_back(bitmap.rank(offset) - first);
        walk.accumulate(held, slots, sums);
      });
      group.for_each(size, [&](Val slot) {
        const Val position = start + resize(first + slot, product.index), own = column(first + slot);
        product.store(position, row, own, load_all(sums, slot));
      });
      group.sync();
    });
  }

private:
  /// Lanes that are an odd number of quads apart meet in no bank.
  Val quads_for(const ColumnWindow& window) const {
    const Val span = (window.greatest - window.least).to(Scalar::I32) + 1;
    const Val needed = ceil_div(span, int64_t{RankedBitmap::quad_bits} * group.size);
    return needed | (needed > 2).to(Scalar::I32);
  }

  Val column(Val rank) const { return columns.least + resize(bitmap.member(rank, layout.most_bits), product.y_index); }

  const Product& product;
  const Group& group;
  Builder& b;
  const Layout layout;
  const Val row;
  const ColumnWindow columns;
  const ProductWalk walk;
  const Val quads;
  const RankedBitmap bitmap;
};

Layout layout_for(const Product& product, int staged, int most_bits, bool fills) {
  const int bitmap = most_bits / RankedBitmap::quad_bits * RankedBitmap::quad_bytes(fills);
  return {staged, most_bits, ProductWalk::staging_bytes(product, staged) + bitmap};
}

} // namespace

int widest_narrow_row(const Target& target) { return narrow_quads * RankedBitmap::quad_bits * target.warp_size; }

void emit_narrow_rows(const Product& product, const RowBin& bin, bool fills) {
  Builder& b = product.b;
  const Target& target = product.context.target;
  Layout layout = layout_for(product, narrow_staged, widest_narrow_row(target), fills);
  if (fills) layout.bytes += std::max(narrow_sums_bytes, 128 * accumulator_bytes(product));
  bin.launch(product, target.warp_size, layout.bytes, fills, "narrow rows", [&](const Group& group, Val row, Val) {
    const Window window(product, group, layout, row, {bin.least[row], bin.greatest[row], b.boolean(false)});
    if (fills) return window.fill(product.positions[row]);
    const Val size = resize(window.count(false), product.index);
    b.store(product.positions, row, size, {.mask = group.lane == 0});
  });
}

WindowedRows::WindowedRows(const Product& product, const RowBin& bin, const Counter& total)
    : product(product), bin(bin) {
  Builder& b = product.b;
  count = total.fetch(bin.used);
  for (const Scalar type : {product.index, Scalar::I64, product.y_index, product.y_index})
    windows.push_back(b.alloc(type, count).named("windows"));
  sizes = b.alloc(product.index, count + 1).named("window_sizes");
  b.map(bin.count.fetch(bin.used), "product: cut rows into windows", [&](Val number) {
    const Val row = bin.row(number), own = resize(b.load(product.positions, row), Scalar::I64);
    b.store(product.positions, row, b.zero(product.index));
    const Val first = total.add(-own) - own;
    const Val least = resize(bin.least[row], Scalar::I64), greatest = resize(bin.greatest[row], Scalar::I64);
    const Val width = ceil_div(greatest - least + 1, own);
    b.for_(b.i64(0), own, b.i64(1), [&](Val n) {
      const Val low = least + n * width, high = low + min(greatest - low, width - 1);
      store_all(windows, first + n, {row, first, low.to(product.y_index), high.to(product.y_index)});
    });
  });
}

void WindowedRows::emit(bool fills) const {
  Builder& b = product.b;
  const Target& target = product.context.target;
  Layout layout = layout_for(product, window_threads, widest_window, fills);
  if (fills) {
    layout.bytes = target.shared_bytes - scan_bytes;
    b.if_(bin.used, [&] { b.create(Opcode::Scan, {sizes, count}, Types{}); });
  }
  const int min_blocks = resident_blocks(product, window_threads, layout.bytes, fills);
  b.launch({.blocks = count, .threads = window_threads, .min_blocks = min_blocks},
           fills ? "product: fill windows" : "product: count windows", [&] {
             const Group group(b, target, window_threads, layout.bytes);
             const Val task = b.block_id(), row = windows[0][task], least = windows[2][task],
                       greatest = windows[3][task];
             const Val cuts_start = least != bin.least[row], cuts = cuts_start | (greatest != bin.greatest[row]);
             const Window window(product, group, layout, row, {least, greatest, cuts});
             if (fills) {
               const Val before = sizes[task], in_row = before - sizes[windows[1][task]];
               return window.fill(product.positions[row] + in_row);
             }
             const Val size = resize(window.count(false), product.index);
             b.if_(group.lane == 0, [&] {
               b.store(sizes, task, size);
               b.atomic("add", product.positions, row, size);
             });
           });
}

void WindowedRows::free() const {
  for (const Val array : joined(windows, {sizes})) product.b.free(array);
}

} // namespace sparsec::passes
