// Rows of a product with so few products that they stay in registers.
#include <bit>

#include "ir/text.h"
#include "passes/assembly/product_gpu.h"

namespace sparsec::passes {
namespace {

constexpr int merge_ways = 4, most_merged_products = 64;
constexpr int trie_quads = ProductWalk::batch / 4; // a word for each product
constexpr int level_bits = 5;

/// `ways` holds the first and last entry of each row of Y, and then its first column. Gives the position after the row.
Val merge(const Product& product, Val row, Val first_entry, const Vals& ways, Val start, bool fills) {
  Builder& b = product.b;
  auto least = [](const Vals& state) {
    Val column = state[2];
    for (size_t way = 1; way < merge_ways; ++way) column = min(column, state[3 * way + 2]);
    return column;
  };
  auto has_more = [&](const Vals& state) { return least(state) != no_column(b, product.y_index); };
  return b
      .while_(joined(ways, {start}), has_more,
              [&](Vals state) {
                const Val column = least(state);
                Vals folded = fills ? product.accumulators.identities : Vals{};
                for (size_t way = 0; way < merge_ways; ++way) {
                  Val &at = state[3 * way], &head = state[3 * way + 2];
                  auto advance = [&] {
                    const Vals next{at + 1, product.first_column({at + 1, state[3 * way + 1]})};
                    return fills ? joined(next, product.accumulators.combine(
                                                    folded, product.term(row, first_entry + int64_t(way), at)))
                                 : next;
                  };
                  const Vals after = b.choose(head == column, advance, [&] { return joined({at, head}, folded); });
                  at = after[0];
                  head = after[1];
                  folded = slice(after, 2);
                }
                if (fills) product.store(state.back(), row, column, folded);
                state.back() = state.back() + 1;
                return state;
              })
      .back();
}

/// Replaces offsets below `span` with their ranks, and appends how many differ. Each level of the trie ranks five more
/// bits, and has a word for each member of the level above.
Vals rank_offsets(const Group& group, const ProductWalk::Held& held, Val span, bool ranks) {
  Builder& b = group.b;
  const RankedBitmap bitmap(group, b.i32(0), b.i32(trie_quads));
  const int top_bits = std::countr_zero(unsigned(trie_quads * RankedBitmap::quad_bits * group.size));
  const Val top_shift = group.most(ceil_div(max(bits_below(span) - top_bits, 0), level_bits) * level_bits);
  const Vals initial(ProductWalk::batch + 1, b.i32(0));
  return b.for_(b.i32(0), top_shift + 1, b.i32(level_bits), initial, [&](Val done, Vals keys) {
    const Val shift = top_shift - done, digit = b.select(done == 0, b.i32(-1), b.i32((1 << level_bits) - 1));
    group.sync();
    bitmap.clear();
    for (int n = 0; n < ProductWalk::batch; ++n) {
      const Val above = keys[n] << level_bits;
      keys[n] = above | ((held.offsets[n] >> shift) & digit);
      bitmap.insert(keys[n], held.live[n]);
    }
    auto rank = [&] {
      Vals ranked;
      const Val members = bitmap.count(true);
      for (int n = 0; n < ProductWalk::batch; ++n) ranked.push_back(bitmap.rank(keys[n]));
      return joined(ranked, {members});
    };
    auto count = [&] { return joined(slice(keys, 0, ProductWalk::batch), {bitmap.count(false)}); };
    return b.choose(ranks ? b.boolean(true) : shift > 0, rank, count);
  });
}

} // namespace

Val merge_if_tiny(const Product& product, Val row, const Span& entries, bool fills) {
  Builder& b = product.b;
  const Val length = entries.last - entries.first, none = b.zero(product.y_index);
  auto attempt = [&] {
    // Without branches, the loads of all the ways overlap.
    std::vector<Span> spans;
    Val products = none;
    for (int way = 0; way < merge_ways; ++way) {
      const Span span = product.y_row(entries.first + min(length - 1, way));
      spans.push_back({span.first, b.select(length > way, span.last, span.first)});
      products = products + min(spans.back().last - span.first, most_merged_products + 1);
    }
    const Val is_tiny = products <= most_merged_products;
    b.if_(is_tiny, [&] {
      Vals ways;
      for (const Span& span : spans) ways = joined(ways, {span.first, span.last, product.first_column(span)});
      const Val end =
          merge(product, row, entries.first, ways, fills ? product.positions[row] : b.zero(product.index), fills);
      if (!fills) b.store(product.positions, row, end);
    });
    return Vals{is_tiny};
  };
  const Val has_entries = length > 0;
  return b.choose(has_entries & (length <= merge_ways), attempt, [&] { return Vals{b.boolean(false)}; })[0];
}

/// The staged entries, the bitmap and the result take turns in the memory.
int trie_bytes(const Product& product, int group_size, bool fills) {
  const int capacity = group_size * ProductWalk::batch,
            result = fills ? capacity * (4 + accumulator_bytes(product)) : 0;
  const int stagger =
      group_size < product.context.target.warp_size ? 16 : 0; // a warp's groups start in different banks
  return std::max(ProductWalk::staging_bytes(product, capacity), result) + stagger;
}

void emit_trie_rows(const Product& product, const RowBin& bin, int group_size, bool fills) {
  Builder& b = product.b;
  const int capacity = group_size * ProductWalk::batch;
  const std::string which = concat("rows of up to ", capacity, " products");
  bin.launch(product, group_size, trie_bytes(product, group_size, fills), fills, which,
             [&](const Group& group, Val row, Val active) {
               const Span entries = product.x_row(row);
               const Val origin = bin.least[row], span = (bin.greatest[row] - origin).to(Scalar::I32) + 1;
               const Val start = fills ? product.positions[row] : Val{};
               const Val length = b.select(active, (entries.last - entries.first).to(Scalar::I32), b.i32(0));
               const ProductWalk walk(product, group, row, capacity);
               const Val made = walk.stage(entries.first, length, {.cuts = b.boolean(false)});
               const ProductWalk::Held held = walk.fetch(entries.first, length, made, b.i32(0), origin, fills);
               const Vals ranks = rank_offsets(group, held, span, fills);
               const Val size = ranks.back();
               if (!fills)
                 return b.store(product.positions, row, resize(size, product.index),
                                {.mask = active & (group.lane == 0)});

               const Vals& identities = product.accumulators.identities;
               const Val offsets = group.array(Scalar::I32, b.i32(0)).named("offsets");
               const Vals sums = group.arrays(identities, b.i32(int64_t{4} * capacity), b.i32(capacity));
               group.sync();
               group.for_each(size, [&](Val slot) { store_all(sums, slot, identities); });
               group.sync();
               walk.accumulate(held, ranks, sums, offsets);
               group.for_each(size, [&](Val slot) {
                 const Val column = origin + resize(b.load(offsets, slot), product.y_index),
                           position = start + resize(slot, product.index);
                 product.store(position, row, column, load_all(sums, slot));
               });
               group.sync();
             });
}

} // namespace sparsec::passes
