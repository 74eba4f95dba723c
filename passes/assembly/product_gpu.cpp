// A product on a GPU: bound each row, put it in the bin of the schedule that suits it, count, scan and fill.
// The bins' sizes stay on the device. The host learns only which are used, and later the size of the result.
#include "passes/assembly/product_gpu.h"

#include "passes/schedule/fold.h"

namespace sparsec::passes {
namespace {

constexpr int bound_threads = 128;
constexpr int counting_threads = 1280, filling_threads = 1024; // on a multiprocessor, with no registers spilled
constexpr int longest_own_row = 32;        // that one thread bounds; its warp helps with longer ones
constexpr int longest_walked_row = 8192;   // unless it is a small part of X
constexpr int most_narrow_products = 8192; // that a warp takes
constexpr int least_narrow_products = 256; // that pay for a bitmap over the row
constexpr int least_window_products = 128; // on average, that make windows cheaper than sorting
constexpr int products_per_window = 1 << 17, narrowest_window = 1024; // where a row is cut to share out its work

// The bins of tries follow these.
constexpr int sorted_bin = 0, window_bin = 1, narrow_bin = 2, first_trie_bin = 3, no_bin = -1;

class GpuProduct {
public:
  explicit GpuProduct(Product& product) : product(product), b(product.b), target(product.context.target) {
    for (const int size : {8, 32, 128, 256})
      if (trie_bytes(product, size, true) * Group::per_block(size) < target.shared_bytes) trie_sizes.push_back(size);
    const int count = first_trie_bin + int(trie_sizes.size());
    census = b.alloc(Scalar::I64, b.i64(count + 2)).named("census");
    b.clear(census, b.i64(count + 2));
    window_total = {census, b.i64(count)};
    used_bins = {census, b.i64(count + 1)};
    const Val least = b.alloc(product.y_index, product.rows).named("least");
    const Val greatest = b.alloc(product.y_index, product.rows).named("greatest");
    scratch = {census, least, greatest};
    for (int n = 0; n < count; ++n) {
      // Two bins share an array, from its two ends.
      if (n % 2 == 0) scratch.push_back(b.alloc(product.index, product.rows).named("rows"));
      bins.push_back({{}, {census, b.i64(n)}, scratch.back(), n % 2 ? product.rows - 1 : Val{}, least, greatest});
    }
  }

  void emit() {
    bin_rows();
    const Val used = used_bins.fetch(b.boolean(true));
    for (size_t n = 0; n < bins.size(); ++n) bins[n].used = (used & (int64_t{1} << n)) != 0;
    const WindowedRows windowed(product, bins[window_bin], window_total);
    const SortedRows sorted(product, bins[sorted_bin]);
    auto run_groups = [&](bool fills) {
      windowed.emit(fills);
      emit_narrow_rows(product, bins[narrow_bin], fills);
      for (size_t n = 0; n < trie_sizes.size(); ++n)
        emit_trie_rows(product, bins[first_trie_bin + n], trie_sizes[n], fills);
    };
    run_groups(false);
    product.allocate();
    run_groups(true);
    b.map(product.rows, "product: fill tiny rows",
          [&](Val row) { merge_if_tiny(product, row, product.x_row(row), true); });
    sorted.fill();
    windowed.free();
    for (const Val array : scratch) b.free(array);
  }

private:
  /// Also counts the tiny rows. A warp takes fewer rows where they are long.
  void bin_rows() const {
    const int warp = target.warp_size;
    const Val mean = quotient(product.x.entry_count(), max(product.rows, 1));
    const Val rows_per_warp = clamp(quotient(b.i64(int64_t{warp} * 8), max(mean, 1)), 1, warp);
    const Val share = b.select(mean < longest_own_row, b.i64(warp), rows_per_warp);
    const Val longest = clamp(product.x.entry_count() >> 10, longest_walked_row, int64_t{1} << 30);
    b.launch({ceil_div(product.rows, share * (bound_threads / warp)), bound_threads}, "product: bin rows", [&] {
      const Val first_warp = resize(b.block_id(), Scalar::I64) * (bound_threads / warp);
      const Val first_row = (first_warp + resize(quotient(b.thread_id(), warp), Scalar::I64)) * share;
      const Val lane = resize(b.thread_id() & (warp - 1), Scalar::I64), wanted = first_row + lane;
      const Val has_row = lane < share, active = has_row & (wanted < product.rows), row = min(wanted, product.rows - 1);
      const Span all = product.x_row(row), entries{all.first, b.select(active, all.last, all.first)};
      const Val is_tiny = merge_if_tiny(product, row, entries, false);
      const Val length = resize(entries.last - entries.first, Scalar::I64), is_read = length <= longest;
      const Vals bounds = bound(entries.first, b.select(is_read & !is_tiny, length, b.i64(0)).to(Scalar::I32));
      auto place = [&] { return Vals{place_row(row, length, bounds)}; };
      auto pass_over = [&] {
        b.store(product.positions, row, b.zero(product.index), {.mask = active & !is_tiny});
        return Vals{b.select(is_read, b.i32(no_bin), b.i32(sorted_bin))};
      };
      append(b.choose(bounds[0] > 0, place, pass_over)[0], row);
    });
  }

  Vals bound(Val first, Val length) const {
    const int warp = target.warp_size;
    auto read = [&](Val first_entry, Val from, Val to, int step) {
      return b.for_(
          from, to, b.i32(step), product.no_bounds(),
          [&](Val n, const Vals& so_far) { return product.widen(so_far, first_entry + resize(n, product.x_index)); },
          4);
    };
    const Val lane = b.thread_id() & (warp - 1), is_long = length > longest_own_row;
    const Vals own = read(first, b.i32(0), b.select(is_long, b.i32(0), length), 1);
    auto any_waits = [](const Vals& state) { return state[0] != 0; };
    return slice(b.while_(joined({ballot(target, is_long)}, own), any_waits,
                          [&](const Vals& state) {
                            const Val below = state[0] - 1, owner = popcount(below & !state[0]),
                                      its_first = b.shuffle(first, owner, b.i32(warp));
                            Vals bounds = read(its_first, lane, b.shuffle(length, owner, b.i32(warp)), warp);
                            for (int distance = 1; distance < warp; distance *= 2) {
                              Vals other;
                              for (const Val value : bounds) other.push_back(b.shuffle_xor(value, b.i32(distance)));
                              bounds = {bounds[0] + other[0], min(bounds[1], other[1]), max(bounds[2], other[2])};
                            }
                            const Vals next = b.select(lane == owner, bounds, slice(state, 1));
                            return joined({state[0] & below}, next);
                          }),
                 1);
  }

  /// The selection rule: gives the bin of a row that has products, and records what its schedule needs.
  Val place_row(Val row, Val length, const Vals& bounds) const {
    b.store(bins[0].least, row, bounds[1]);
    b.store(bins[0].greatest, row, bounds[2]);
    const Val products = bounds[0], span = resize(bounds[2] - bounds[1], Scalar::I64) + 1,
              items = max(products, length);
    const Val needed = ceil_div(span, widest_window), each = quotient(products, needed);
    const Val fills_windows = each >= least_window_products, repays_searches = each * 2 >= length;
    const Val is_single = needed == 1;
    Val bin = b.select(is_single | (fills_windows & repays_searches), b.i32(window_bin), b.i32(sorted_bin));
    const Val has_short_offsets = span <= INT32_MAX;
    for (size_t n = trie_sizes.size(); n-- > 0;) {
      const Val fits = items <= int64_t{trie_sizes[n]} * ProductWalk::batch;
      bin = b.select(fits & has_short_offsets, b.i32(first_trie_bin + int64_t(n)), bin);
    }
    const Val is_narrow = span <= widest_narrow_row(target), is_busy = items > least_narrow_products;
    const Val suits_warp = is_busy & (items <= most_narrow_products);
    bin = b.select(is_narrow & suits_warp, b.i32(narrow_bin), bin);
    b.if_(bin == window_bin, [&] {
      const Val by_work = ceil_div(products, products_per_window),
                shared_out = min(by_work, ceil_div(span, narrowest_window));
      const Val windows = ceil_div(span, ceil_div(span, max(needed, shared_out))); // so that none is empty
      b.store(product.positions, row, windows.to(product.index));
      window_total.add(windows);
    });
    return bin;
  }

  /// A warp reserves its places in a bin together, which also keeps neighbouring rows close.
  void append(Val bin, Val row) const {
    const Val lane = b.thread_id() & (target.warp_size - 1);
    b.if_(b.any(bin != no_bin), [&] {
      Val count = b.i32(0), before = b.i32(0);
      for (int64_t n = 0; n < std::ssize(bins); ++n) {
        const Val members = ballot(target, bin == n), lower = members & ((1 << lane.to(members.scalar())) - 1);
        const Val size = popcount(members), rank = popcount(lower);
        count = b.select(lane == n, size, count);
        before = b.select(bin == n, rank, before);
      }
      auto reserve = [&] {
        const Val first = b.atomic("add", census, lane, resize(count, Scalar::I64));
        b.if_(first == 0, [&] { used_bins.add(1 << resize(lane, Scalar::I64)); });
        return Vals{first};
      };
      const Val reserved = b.choose(count > 0, reserve, [&] { return Vals{b.i64(0)}; })[0];
      const Val first = b.shuffle(reserved, max(bin, 0), b.i32(target.warp_size)),
                place = first + resize(before, Scalar::I64);
      const Val stored = row.to(product.index);
      for (int64_t n = 0; n < std::ssize(bins); ++n)
        b.store(bins[n].rows, bins[n].place(place), stored, {.mask = bin == n});
    });
  }

  Product& product;
  Builder& b;
  const Target& target;
  std::vector<int> trie_sizes; // of their groups
  std::vector<RowBin> bins;
  Val census; // the bins' counters, and then the next two
  Counter window_total, used_bins;
  Vals scratch;
};

} // namespace

Val Counter::fetch(Val is_used) const {
  Builder& b = *array.builder;
  return b.choose(is_used, [&] { return Vals{b.fetch(array, at)}; }, [&] { return Vals{b.i64(0)}; })[0];
}

void RowBin::launch(const Product& product, int group_size, int bytes, bool fills, const std::string& which,
                    const std::function<void(const Group&, Val, Val)>& body) const {
  Builder& b = product.b;
  // Several waves of blocks even out the rows' costs, but most blocks of a small product would find nothing to do.
  const Val processors = b.create_one(Opcode::Processors, {}, Scalar::I64),
            most = ceil_div(product.rows, Group::per_block(group_size));
  const Val one_wave = processors * 16, blocks = min(most, clamp(most >> 2, one_wave, one_wave * 8));
  const int threads = Group::block_threads(group_size);
  const int min_blocks = resident_blocks(product, threads, bytes * Group::per_block(group_size), fills);
  const std::string schedule = (fills ? "product: fill " : "product: count ") + which;
  b.launch({.blocks = b.select(used, blocks, b.i64(0)), .threads = threads, .min_blocks = min_blocks}, schedule, [&] {
    const Group group(b, product.context.target, group_size, bytes);
    group.for_tasks(count.array[count.at], [&](Val task, Val active) { body(group, row(task), active); });
  });
}

int accumulator_bytes(const Product& product) {
  int bytes = 0;
  for (const Val identity : product.accumulators.identities) bytes += byte_size(identity.scalar());
  return bytes;
}

int resident_blocks(const Product& product, int threads, int bytes, bool fills) {
  if (accumulator_bytes(product) > 4 || product.y_index != Scalar::I32) return 0; // these need their registers
  const int by_memory = 9 * product.context.target.shared_bytes / (2 * bytes);
  const int resident = fills ? tuned(product.context, "product-filling-threads", filling_threads)
                             : tuned(product.context, "product-counting-threads", counting_threads);
  return std::min(resident / threads, by_memory);
}

void schedule_product_on_gpu(Product& product) { GpuProduct(product).emit(); }

} // namespace sparsec::passes
