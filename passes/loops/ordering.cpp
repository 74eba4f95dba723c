// Sorting by several coordinates: as many as fit are packed into a word, and words are sorted from the last.
#include "passes/loops/ordering.h"

namespace sparsec::passes {

Val sorted_order(Builder& b, Val count, std::span<const SortKey> keys, Scalar item_type) {
  const Val order = b.alloc(item_type, count).named("order");
  if (keys.empty()) b.map(count, "number the entries", [&](Val n) { b.store(order, n, n.to(item_type)); });
  for (size_t end = keys.size(); end > 0;) {
    size_t begin = end;
    int bytes = 0;
    while (begin > 0 && bytes + byte_size(keys[begin - 1].width) <= 8) bytes += byte_size(keys[--begin].width);
    const std::span<const SortKey> packed = keys.subspan(begin, end - begin);
    const Scalar word_type = bytes <= 4 ? Scalar::U32 : Scalar::U64;
    const Val words = b.alloc(word_type, count).named("keys");
    b.map(count, "make sort keys", [&](Val n) {
      const Val item = end == keys.size() ? n : resize(b.load(order, n), Scalar::I64);
      Val word = b.i64(0);
      for (const SortKey& key : packed) {
        word = word << bits_below(key.extent);
        word = word | key.at(item);
      }
      b.store(words, n, word.to(word_type));
      if (end == keys.size()) b.store(order, n, n.to(item_type));
    });
    Val bits = b.i64(0);
    for (const SortKey& key : packed) bits = bits + bits_below(key.extent);
    b.create(Opcode::Sort, {words, order, count, bits}, Types{});
    b.free(words);
    end = begin;
  }
  return order;
}

} // namespace sparsec::passes
