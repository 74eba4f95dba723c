// The merge on a GPU. A block takes a tile, and cuts it again among its threads.
//
// To count, each thread runs a few steps of the sequential merge from shared memory and keeps its decisions as bit
// masks: its trace. To fill, each step gets a thread of its own, which finds its place in every operand and in the
// result by counting bits. Neighbouring threads then touch neighbouring entries, and nothing is searched or compared.
#include "passes/assembly/merge_sequence.h"
#include "passes/schedule/scan_block.h"

namespace sparsec::passes {
namespace {

using enum Scalar;

constexpr int threads = 128;
constexpr int mask_bits = 16, masks_per_word = 4;
constexpr int most_steps = mask_bits - 1; // an odd count keeps the threads of a warp on different banks
constexpr int few_operands = 4;           // whose code is worth unrolling
constexpr int steps_in_flight = 4;        // that a thread loads before it computes the first
constexpr int resident_blocks = 10;       // which leaves registers for those loads

/// A trace has a mask for each operand, of the steps that take an entry from it. Two more say which steps end a row,
/// and which give an entry of the result.
size_t trace_words(size_t operands) { return (operands + 2 + masks_per_word - 1) / masks_per_word; }

/// The steps of a thread, if a tile of so many fits in shared memory.
std::optional<int> steps_per_thread(size_t operands, Scalar key, const Target& target) {
  const auto tables =
      int(trace_words(operands)) * (2 * threads + mask_bits) * byte_size(U64) + threads * byte_size(U64);
  const int item = byte_size(key) + int(operands) * byte_size(U16);
  for (int steps = most_steps; steps > 0; steps -= 2)
    if ((threads * steps + 2) * item + tables <= target.shared_bytes) return steps;
  return std::nullopt;
}

Vals to_words(const Vals& fields) {
  Vals words;
  for (size_t n = 0; n < fields.size(); ++n) {
    const Val shifted = resize(fields[n], U64) << int64_t(n % masks_per_word * mask_bits);
    if (n % masks_per_word == 0) words.push_back(shifted);
    else words.back() = words.back() | shifted;
  }
  return words;
}

Val field(const Vals& words, size_t n) {
  return (words[n / masks_per_word] >> int64_t(n % masks_per_word * mask_bits)).to(U32) & ((1 << mask_bits) - 1);
}

Val popcount(Val mask) { return mask.builder->apply(Opcode::Popcount, {mask}); }

class GpuMerge {
public:
  GpuMerge(Merge& merge, const Target& target)
      : merge(merge), b(merge.site.b), target(target), operands(merge.inputs.size()), ended(operands),
        kept(operands + 1), words(trace_words(operands)),
        steps(steps_per_thread(operands, merge.key_type, target).value_or(1)), capacity(threads * steps) {}

  void emit() {
    const Val tiles = merge.cut_tiles(capacity - int(operands - 1));
    traces = b.alloc(U64, tiles * int64_t(words * threads)).named("traces");
    b.launch({tiles, threads}, "merge: count", [&] { count(); });
    merge.allocate_result();
    b.launch({.blocks = tiles, .threads = threads, .min_blocks = resident_blocks}, "merge: fill", [&] { fill(); });
    b.free(traces);
  }

private:
  /// One step of one thread's trace.
  struct Step {
    Val owner;   // that thread
    Vals bits;   // for each mask, whether it has the step
    Vals before; // and how many earlier steps of the tile it has
    Merge::Point point;
  };

  Val tile() { return resize(b.block_id(), I64); }
  Val trace_word(size_t word) { return b.offset(traces, (tile() * int64_t(words) + int64_t(word)) * threads); }

  /// Copies the tile's keys to shared memory, operand after operand, and where its rows start there.
  SortedRows stage(const Cut& from, const Cut& to) {
    Vals offsets{b.i32(0)}, sources;
    for (size_t k = 0; k < operands; ++k) {
      offsets.push_back(offsets.back() + (to.at[k] - from.at[k]).to(I32));
      sources.push_back(b.offset(merge.inputs[k].keys, from.at[k]));
    }
    Vals loaded;
    for (int item = 0; item < steps; ++item) {
      const Val at = b.thread_id() + item * threads;
      Vals source{sources[0], offsets[0]};
      for (size_t k = 1; k < operands; ++k) source = b.select(at >= offsets[k], {sources[k], offsets[k]}, source);
      loaded.push_back(b.load(source[0], resize(at - source[1], I64), {.mask = at < offsets.back(), .constant = true}));
    }

    const SortedRows whole = merge.sorted_rows();
    const Val rows = (to.row - from.row).to(I32);
    Vals starts;
    for (size_t k = 0; k < operands; ++k) starts.push_back(b.local(U16, capacity + 2, Space::Shared).named("starts"));
    b.for_(b.thread_id(), rows + 2, b.i32(threads), [&](Val row) {
      const Cut start = whole.row_start(from.row + resize(row, I64));
      for (size_t k = 0; k < operands; ++k) {
        const Val inside = clamp(start.at[k], from.at[k], to.at[k]) - from.at[k];
        b.store(starts[k], row, (inside.to(I32) + offsets[k]).to(U16));
      }
    });
    const Val keys = b.local(merge.key_type, capacity, Space::Shared).named("keys");
    for (int item = 0; item < steps; ++item) b.store(keys, b.thread_id() + item * threads, loaded[item]);
    b.barrier();
    return {operands, rows, whole.no_key, [this, starts](size_t k, Val row) { return b.load(starts[k], row).to(I32); },
            [this, keys](size_t, Val at, Val mask) { return b.load(keys, at, {.mask = mask}); }};
  }

  /// The masks of the operands and of the row ends. A key is the thread's if its last entry is among the thread's
  /// items.
  Vals run_steps(const SortedRows& tile) {
    const Val origin = tile.row_start(b.i32(0)).work(), end = tile.row_start(tile.rows + 1).work() - 1;
    const Val first = min(origin + b.thread_id() * steps, end), limit = min(first + steps, end);
    const Cut cut = tile.cut(first);
    const Val none = b.zero(U32);
    const Vals initial = joined(joined(cut.at, Vals(operands + 1, none)), {cut.row});
    auto step = [&](Val number, const Vals& state) {
      Cut next{state.back(), slice(state, 0, operands)};
      const Cut row_end = tile.row_start(min(next.row, tile.rows) + 1);
      Vals heads, moves, masks = slice(state, operands, operands + 1);
      for (size_t k = 0; k < operands; ++k) heads.push_back(tile.key_if(k, next.at[k], next.at[k] < row_end.at[k]));
      const Val least = lowest(heads), ends_row = least == tile.no_key;
      for (size_t k = 0; k < operands; ++k) {
        const Val is_least = heads[k] == least;
        moves.push_back(is_least & !ends_row);
        next.at[k] = next.at[k] + moves[k].to(I32);
      }
      moves.push_back(ends_row);
      next.row = next.row + ends_row.to(I32);
      const Val is_own = next.work() <= limit, bit = b.select(is_own, 1 << number.to(U32), none);
      for (size_t n = 0; n <= operands; ++n) masks[n] = b.select(moves[n], masks[n] | bit, masks[n]);
      return joined(joined(next.at, masks), {next.row});
    };
    const Vals last = b.for_(b.i32(0), b.i32(steps), b.i32(1), initial, step, operands <= few_operands ? steps : 0);
    return slice(last, operands, operands + 1);
  }

  /// Loads the entries that a step takes, if it is kept.
  Merge::Point load_point(const Cut& from, const Step& step) {
    Merge::Point point{from.row + resize(step.before[ended], I64), b.zero(merge.key_type),
                       slice(step.bits, 0, operands)};
    Val lacks_key = step.bits[kept];
    for (size_t k = 0; k < operands; ++k) {
      const Merge::Input& input = merge.inputs[k];
      const Val mask = step.bits[k] & step.bits[kept], gives_key = step.bits[k] & lacks_key;
      auto load = [&](Val array, Val wanted) {
        const Val own = b.offset(array, from.at[k]);
        return b.load(own, resize(step.before[k], I64), {.mask = wanted, .constant = true});
      };
      const Val key = load(input.keys, gives_key);
      point.key = k == 0 ? key : b.select(gives_key, key, point.key);
      lacks_key = lacks_key & !step.bits[k];
      if (!input.values.exists()) point.elements.push_back(b.boolean(true));
      else if (!input.order.exists()) point.elements.push_back(load(input.values, mask));
      else point.elements.push_back(b.load(input.values, load(input.order, mask), {.mask = mask, .constant = true}));
    }
    return point;
  }

  /// Deals the steps of the block's traces out to its threads, which all call `visit` equally often.
  void for_each_step(const Cut& from, const Vals& trace, const std::function<void(const Step&)>& visit) {
    Vals counts, tables;
    for (size_t n = 0; n <= kept; ++n) counts.push_back(popcount(field(trace, n)));
    counts = to_words(counts);
    for (size_t word = 0; word < words; ++word) {
      const Val before = scan_threads_of_block(b, target, counts[word], threads).before;
      tables.push_back(b.local(U64, 2 * threads, Space::Shared).named("traces"));
      b.store(tables[word], b.thread_id() * 2, b.vector({trace[word], before}), {.aligned = true});
    }
    b.barrier();

    const bool is_light = operands <= few_operands && merge.site.statement.reductions().empty();
    const int batch = is_light ? steps_in_flight : 1, owners = threads / mask_bits;
    const Val bit = 1 << remainder(b.thread_id(), mask_bits).to(U32), lower = bit - 1;
    const Val own = quotient(b.thread_id(), mask_bits);
    b.for_(b.i32(0), b.i32(threads), b.i32(batch * owners), [&](Val first) {
      std::vector<Step> loaded;
      for (int n = 0; n < batch; ++n) {
        Step step{first + own + n * owners};
        Vals masks, sums;
        for (const Val table : tables) {
          const Val both = b.load(table, step.owner * 2, {.lanes = 2, .aligned = true});
          masks.push_back(b.extract(both, 0));
          sums.push_back(b.extract(both, 1));
        }
        for (size_t m = 0; m <= kept; ++m) {
          const Val mask = field(masks, m), sum = field(sums, m);
          step.bits.push_back((mask & bit) != 0);
          step.before.push_back(sum + popcount(mask & lower));
        }
        step.point = load_point(from, step);
        loaded.push_back(step);
      }
      // Without this the assembler saves registers by finishing each step before it loads the next.
      b.create(Opcode::WarpBarrier, {}, Types{});
      for (const Step& step : loaded) visit(step);
    });
  }

  /// The thread's steps where the statement is present, among the candidates that the trace keeps.
  Val evaluate_presence(const Cut& from, const Vals& trace) {
    const Val present = b.local(U16, threads, Space::Shared).named("present");
    for_each_step(from, trace, [&](const Step& step) {
      const Val holds = b.choose(
          step.bits[kept], [&] { return Vals{merge.is_present(step.point)}; },
          [&] { return Vals{b.boolean(false)}; })[0];
      const Val votes = b.create_one(Opcode::Ballot, {holds}, target.warp_size > 32 ? U64 : U32);
      const Val lane = remainder(b.thread_id(), target.warp_size),
                own = (votes >> resize(lane, votes.scalar())).to(U16);
      b.store(present, step.owner, own, {.mask = remainder(lane, mask_bits) == 0});
    });
    b.barrier();
    return b.load(present, b.thread_id()).to(U32);
  }

  void count() {
    const Cut from = merge.tile_start(tile()), to = merge.tile_start(tile() + 1);
    Vals masks = run_steps(stage(from, to));
    const auto [may, exact] = merge.operands.presence(slice(masks, 0, operands));
    masks.push_back(may);
    if (!exact) masks.back() = evaluate_presence(from, to_words(masks));
    const Vals trace = to_words(masks);
    for (size_t word = 0; word < words; ++word) b.store(trace_word(word), b.thread_id(), trace[word]);
    const Val size = scan_threads_of_block(b, target, popcount(masks.back()), threads).total;
    merge.store_size(tile(), size, is_first_thread(b, target));
  }

  void fill() {
    const Cut from = merge.tile_start(tile());
    const Val base = merge.entries_before(tile()), row_ends = b.offset(merge.positions, from.row + 1);
    Vals trace;
    for (size_t word = 0; word < words; ++word) trace.push_back(trace_word(word)[b.thread_id()]);
    for_each_step(from, trace, [&](const Step& step) {
      const Val number = resize(step.before[kept], I64), row = resize(step.before[ended], I64);
      b.store(row_ends, row, (base + number).to(row_ends.scalar()), {.mask = step.bits[ended]});
      b.if_(step.bits[kept], [&] { merge.store_entry(tile(), number, step.point); });
    });
  }

  Merge& merge;
  Builder& b;
  const Target& target;
  const size_t operands, ended, kept; // the last two number masks of a trace
  const size_t words;
  const int steps, capacity;
  Val traces; // [tile][word][thread]
};

} // namespace

bool fits_gpu_merge(size_t operands, const Target& target) {
  return steps_per_thread(operands, I64, target).has_value();
}

void emit_gpu_merge(Merge& merge, const Target& target) { GpuMerge(merge, target).emit(); }

} // namespace sparsec::passes
