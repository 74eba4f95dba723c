// A product on the CPU. Each worker has dense arrays over a window of columns, and claims runs of rows until none is
// left. A row that is wider than the window is merged through a heap instead.
#include "passes/assembly/product_heap.h"
#include "passes/schedule/fold.h"

namespace sparsec::passes {
namespace {

constexpr int widest_window = 1 << 22, narrowest_window = 1 << 12;
constexpr int64_t runs_per_worker = 256, least_run_products = 2048;
constexpr int rank_lanes = 16, most_ranked = 128; // short rows are sorted by comparing all pairs

class CpuProduct {
public:
  explicit CpuProduct(Product& product) : product(product), b(product.b), identities(product.accumulators.identities) {
    // Preparing a window must not cost more than reading the operands.
    const Val affordable = max(product.x.entry_count() + product.y.entry_count(), narrowest_window);
    window =
        min(min(product.columns, affordable), tuned(product.context, "product-window", widest_window)).named("window");
    has_wide_rows = window < product.columns;
    const Val processors = b.create_one(Opcode::Processors, {}, Scalar::I64),
              items = product.rows + product.x.entry_count();
    // A run counts rows and entries of X. Many short ones even out what the mean row of Y does not foretell.
    const Val mean = ceil_div(product.y.entry_count() + 1, max(product.site.extent(product.shape.inner), 1));
    const Val shortest_run = ceil_div(b.i64(least_run_products), mean);
    run_length = max(ceil_div(items, processors * runs_per_worker), shortest_run);
    runs = ceil_div(items, run_length);
    workers = min(processors, runs);
  }

  void emit() {
    const RowHeap heap(product, b.select(has_wide_rows, product.x.entry_count(), b.i64(0)));
    b.launch({workers}, "product: count rows", [&] { count_rows(heap); });
    free_scratch();
    product.allocate();
    b.launch({workers}, "product: fill rows", [&] { fill_rows(heap); });
    free_scratch();
    heap.free();
  }

private:
  /// A row whose columns lie in the window that starts at `origin`.
  struct Row {
    Val number, origin;
    Span entries;
  };

  /// The worker's own array, of which `count` elements start as `initial`. It has room for a vector beyond them.
  Val own_array(Scalar element, Val count, const char* name, Val initial = {}) {
    const Val stride = (quotient(count, 64) + 2) * 64;
    b.on_host([&] { scratch.push_back(b.alloc(element, workers * stride).named(name)); });
    const Val own = b.offset(scratch.back(), resize(b.block_id(), Scalar::I64) * stride);
    if (initial.exists()) b.for_(b.i64(0), count, b.i64(1), [&](Val at) { b.store(own, at, initial); });
    return own;
  }

  void free_scratch() {
    for (const Val array : scratch) b.free(array);
    scratch.clear();
  }

  Val first_row_of(Val run) const {
    const Val start = run * run_length;
    return partition_point(b.i64(0), product.rows,
                           [&](Val row) { return row + product.x.entries_before(row) < start; });
  }

  void for_claimed_rows(const std::function<void(const Row&)>& narrow, const std::function<void(Val)>& wide) {
    b.on_host([&] { b.clear(scratch.emplace_back(b.alloc(Scalar::I64, b.i64(1)).named("next_run")), b.i64(1)); });
    const Val next_run = scratch.back();
    auto claim = [&] { return Vals{b.atomic("add", next_run, b.i64(0), b.i64(1))}; };
    auto visit = [&](Val row) {
      const Span entries = product.x_row(row);
      auto bound = [&] {
        const Vals bounds = loop(entries, product.no_bounds(),
                                 [&](Val entry, const Vals& so_far) { return product.widen(so_far, entry); });
        const Val least = resize(bounds[1], Scalar::I64);
        return Vals{least, bounds[2].to(Scalar::I64) - least < window};
      };
      const Vals placed = b.choose(has_wide_rows, bound, [&] { return Vals{b.i64(0), b.boolean(true)}; });
      b.if_(placed[1], [&] { narrow({row, placed[0], entries}); }, [&] { wide(row); });
    };
    b.while_(
        claim(), [&](const Vals& run) { return run[0] < runs; },
        [&](const Vals& run) {
          const Val first = first_row_of(run[0]);
          b.for_(first, first_row_of(run[0] + 1), b.i64(1), visit);
          return claim();
        });
  }

  using Step = std::function<Vals(Val, const Vals&)>;
  Vals loop(const Span& span, const Vals& initial, const Step& step) const {
    const Val first = resize(span.first, Scalar::I64);
    return b.for_(first, resize(span.last, Scalar::I64), b.i64(1), initial, step);
  }
  void repeat(Val count, const std::function<void(Val)>& body) const { b.for_(b.i64(0), count, b.i64(1), body); }

  /// Counts the products for which `visit(x_entry, y_entry, slot, count so far)` is true.
  Val count_products(const Row& row, const std::function<Val(Val, Val, Val, Val)>& visit) const {
    return loop(row.entries, {b.i64(0)}, [&](Val x_entry, const Vals& before) {
      return loop(product.y_row(x_entry), before, [&](Val y_entry, const Vals& count) {
        const Val slot = resize(product.column(y_entry), Scalar::I64) - row.origin;
        return Vals{count[0] + visit(x_entry, y_entry, slot, count[0]).to(Scalar::I64)};
      });
    })[0];
  }

  void count_rows(const RowHeap& heap) {
    const Val last_rows = own_array(product.index, window, "last_rows", b.integer(product.index, -1));
    auto narrow = [&](const Row& row) {
      const Val stamp = row.number.to(product.index);
      const Val size = count_products(row, [&](Val, Val, Val slot, Val) {
        const Val is_new = b.load(last_rows, slot) != stamp;
        b.store(last_rows, slot, stamp);
        return is_new;
      });
      b.store(product.positions, row.number, size.to(product.index));
    };
    for_claimed_rows(narrow, [&](Val row) { heap.count(row); });
  }

  void fill_rows(const RowHeap& heap) {
    Vals sums;
    for (const Val identity : identities) sums.push_back(own_array(identity.scalar(), window, "sums", identity));
    const Val zero = b.zero(Scalar::U64), seen = own_array(Scalar::U8, window, "seen", b.zero(Scalar::U8));
    found = own_array(Scalar::I32, window, "found");
    sorted = own_array(Scalar::I32, window, "sorted");
    words = own_array(Scalar::U64, ceil_div(window, 64), "words", zero);
    summary = own_array(Scalar::U64, ceil_div(window, 64 * 64), "summary", zero);
    ranks = b.local(Scalar::I32, most_ranked, Space::Private).named("ranks");
    auto narrow = [&](const Row& row) {
      const Val size = count_products(row, [&](Val x_entry, Val y_entry, Val slot, Val count) {
        const Vals term = product.term(row.number, x_entry, y_entry);
        store_all(sums, slot, product.accumulators.combine(load_all(sums, slot), term));
        const Val is_new = b.load(seen, slot) == 0;
        b.store(seen, slot, b.integer(Scalar::U8, 1));
        b.store(found, count, slot.to(Scalar::I32));
        return is_new;
      });
      b.if_(size <= most_ranked, [&] { sort_by_ranks(size); }, [&] { sort_by_bitmap(size); });
      const Val start = resize(product.positions[row.number], Scalar::I64);
      repeat(size, [&](Val n) {
        const Val slot = resize(b.load(sorted, n), Scalar::I64);
        product.store(start + n, row.number, row.origin + slot, load_all(sums, slot));
        store_all(sums, slot, identities);
        b.store(seen, slot, b.zero(Scalar::U8));
      });
    };
    for_claimed_rows(narrow, [&](Val row) { heap.fill(row); });
  }

  void sort_by_ranks(Val size) const {
    b.for_(b.i64(0), size, b.i64(rank_lanes), [&](Val first) {
      const Val own = b.load(found, first, {.lanes = rank_lanes});
      const Vals lower = loop({b.i64(0), size}, {b.zero(own.type())}, [&](Val n, const Vals& so_far) {
        return Vals{so_far[0] + (b.load(found, n) < own).to(Scalar::I32)};
      });
      b.store(ranks, first, lower[0]);
    });
    repeat(size, [&](Val n) {
      const Val rank = b.load(ranks, n);
      b.store(sorted, rank, b.load(found, n));
    });
  }

  void set_bit(Val bitmap, Val bit) const {
    const Val at = bit >> 6, word = b.load(bitmap, at);
    b.store(bitmap, at, word | (1 << bit.to(Scalar::U64)));
  }

  /// Visits the bits of one word in ascending order, and clears it.
  Vals drain_word(Val bitmap, Val at, const Vals& initial, const Step& step) const {
    const Val word = b.load(bitmap, at);
    b.store(bitmap, at, b.zero(Scalar::U64));
    return slice(b.while_(
                     joined({word}, initial), [](const Vals& state) { return state[0] != 0; },
                     [&](const Vals& state) {
                       const Val below = state[0] - 1,
                                 lowest = b.apply(Opcode::Popcount, {below & !state[0]}).to(Scalar::I64);
                       const Vals next = step(at * 64 + lowest, slice(state, 1));
                       return joined({state[0] & below}, next);
                     }),
                 1);
  }

  /// `summary` has a bit for each of `words`, so that a scan skips the empty ones.
  void sort_by_bitmap(Val size) const {
    const Vals range = loop({b.i64(0), size}, {window, b.i64(0)}, [&](Val n, const Vals& so_far) {
      const Val slot = resize(b.load(found, n), Scalar::I64);
      set_bit(words, slot);
      set_bit(summary, slot >> 6);
      return Vals{min(so_far[0], slot), max(so_far[1], slot)};
    });
    loop({range[0] >> 12, (range[1] >> 12) + 1}, {b.i64(0)}, [&](Val group, const Vals& before) {
      return drain_word(summary, group, before, [&](Val word, const Vals& so_far) {
        return drain_word(words, word, so_far, [&](Val slot, const Vals& count) {
          b.store(sorted, count[0], slot.to(Scalar::I32));
          return Vals{count[0] + 1};
        });
      });
    });
  }

  Product& product;
  Builder& b;
  const Vals& identities;
  Val window, has_wide_rows, run_length, runs, workers;
  Vals scratch;
  Val found, sorted, words, summary, ranks; // a filling worker's
};

} // namespace

void schedule_product_on_cpu(Product& product) { CpuProduct(product).emit(); }

} // namespace sparsec::passes
