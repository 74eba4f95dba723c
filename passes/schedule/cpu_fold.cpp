// The CPU's strategy for a segmented fold. Tasks take parts of equal work, whose cuts depend on the data alone, so
// that results do not change with the number of threads. Lanes are vector registers: a row's accumulators stay in
// them while its entries pass, and the dense rows of later entries are prefetched.
#include "passes/schedule/partition.h"
#include "passes/schedule/strategies.h"

namespace sparsec::passes {
namespace {

constexpr int64_t least_task_work = 1 << 15, most_tasks = 128;
constexpr int row_weight = 3, cache_line = 64;

class CpuFold {
public:
  explicit CpuFold(const Fold& fold) : fold(fold), anatomy(fold.anatomy), b(fold.b) {
    vector = anatomy.vector_lanes(fold.target.vector_bytes);
    if (anatomy.has_scattered_lanes) vector = std::min(vector, 8);
    // Eight accumulators hide an addition's latency, and leave half of the registers for the rest.
    widest = anatomy.has_scattered_lanes || vector == 1 ? vector : vector * std::min(8, 256 / fold.target.vector_bytes);
  }

  void emit() {
    const Val extent = anatomy.lane_fold ? fold.host(anatomy.lane_fold->operands[0]) : fold.width;
    const Val total = fold.entries + fold.count * row_weight,
              least = ceil_div(b.i64(least_task_work), quotient(extent, 8) + 1);
    const Val work = max(ceil_div(total, most_tasks), max(least, 64));
    const Partition partition(fold, work, quotient(work, 2), row_weight);
    b.launch({partition.parts, 1}, "tasks of equal work", [&] {
      const Partition::Part part = partition.part(b.block_id());
      // Only the first and last rows can be split. With one lane, testing every row for that would show.
      const bool peels = fold.width.is(1) && fold.reduces();
      const Val last = part.rows - 1;
      b.for_(b.i64(0), part.rows, peels ? max(last, 1) : b.i64(1), [&](Val local) {
        const Val row = part.first_row + local, begin = max(fold.begin(row), part.first_entry);
        const Val end = min(fold.begin(row + 1), part.last_entry);
        for_chunks(fold.width, {}, [&](const Lanes& lanes, const Vals&) {
          partition.deliver(part, local, lanes, fold_row(row, begin, end, lanes));
          return Vals{};
        });
      });
      if (peels) fold_whole_rows(part.first_row + 1, part.first_row + last);
    });
    partition.merge();
  }

private:
  void fold_whole_rows(Val first, Val last) const {
    const Lanes lane = Lanes::at(b.i64(0));
    b.for_(first, last, b.i64(1), {fold.begin(min(first, fold.count))}, [&](Val row, const Vals& begin) {
      const Val end = fold.begin(row + 1);
      fold.finish(row, lane, fold_row(row, begin[0], end, lane));
      return Vals{end};
    });
  }

  /// Covers the lanes with the widest chunks that fit, and the rest with single vectors under a mask.
  Vals for_chunks(Val extent, Vals carried, const std::function<Vals(const Lanes&, const Vals&)>& body) const {
    if (extent.is(1)) return body(Lanes::at(b.i64(0)), carried);
    Val done = b.i64(0);
    for (const int count : {widest, widest / 2}) {
      if (count < 2 * vector) continue;
      const Val end = extent & ~int64_t(count - 1);
      carried = b.for_(done, end, b.i64(count), carried,
                       [&](Val first, const Vals& so_far) { return body(Lanes::at(first, count), so_far); });
      done = end;
    }
    return b.for_(done, extent, b.i64(vector), carried, [&](Val first, const Vals& so_far) {
      Lanes lanes = Lanes::at(first, vector);
      Vals steps;
      for (int lane = 0; lane < vector; ++lane) steps.push_back(b.i32(lane));
      const Val left = min(extent - first, vector).to(Scalar::I32);
      if (vector > 1) lanes.mask = b.vector(steps) < left;
      return body(lanes, so_far);
    });
  }

  void prefetch(Val position, const Lanes& lanes) const {
    Instance ahead(anatomy, fold.host, lanes, b.boolean(true));
    const Val distance = position + fold.tuned("prefetch", 24);
    fold.bind_position(ahead, min(distance, fold.entries - 1));
    for (const Op* gather : anatomy.gathers) {
      if ((anatomy.variance(*gather) & OfSegment) || !gather->operands[2]->constant) continue;
      const Val address = ahead.address(*gather);
      for (int lane = 0; lane < lanes.count; lane += cache_line / byte_size(address.scalar()))
        b.create(Opcode::Prefetch, {address, b.i64(lane)}, Types{});
    }
  }

  Vals fold_entry(Val row, Val position, const Lanes& lanes, const Vals& so_far) const {
    Instance entry(anatomy, fold.host, lanes, b.boolean(true));
    fold.bind_segment(entry, row);
    fold.bind_position(entry, position);
    entry.fold_lanes = [&](const Op& op) { return fold_lanes(op, entry, position); };
    if (!anatomy.lane_fold && !fold.is_uniform()) prefetch(position, lanes);
    entry.run(fold.term());
    return fold.absorb(so_far, entry, b.boolean(true));
  }

  Vals fold_row(Val row, Val begin, Val end, const Lanes& lanes) const {
    auto one_by_one = [&](Val first, const Vals& initial) {
      return b.for_(first, end, b.i64(1), initial,
                    [&](Val position, const Vals& so_far) { return fold_entry(row, position, lanes, so_far); });
    };
    const Vals identities = fold.spread_identities(lanes.count);
    const int chains = fold.tuned("chains", 4);
    if (!fold.width.is(1) || !fold.reduces() || chains == 1) return one_by_one(begin, identities);
    // One chain of additions would wait for each; a short row overlaps with the next instead.
    auto in_chains = [&] {
      const size_t size = identities.size();
      Vals all;
      for (int chain = 0; chain < chains; ++chain) all = joined(all, identities);
      const Val rest = end - ((end - begin) & (chains - 1));
      all = b.for_(begin, rest, b.i64(chains), all, [&](Val position, const Vals& so_far) {
        Vals next;
        for (int chain = 0; chain < chains; ++chain)
          next = joined(next, fold_entry(row, position + chain, lanes, slice(so_far, chain * size, size)));
        return next;
      });
      Vals folded = slice(all, 0, size);
      for (int chain = 1; chain < chains; ++chain) folded = fold.combine(folded, slice(all, chain * size, size));
      return joined({rest}, folded);
    };
    const Vals state =
        b.choose(end - begin >= fold.tuned("chain_length", 16), in_chains, [&] { return joined({begin}, identities); });
    return one_by_one(state[0], slice(state, 1));
  }

  Vals fold_lanes(const Op& op, Instance& entry, Val position) const {
    const Vals operands = fold.host(op.operands);
    auto combine = [&](const Vals& x, const Vals& y) { return combine_lanes(anatomy, fold.host, op.region(1), x, y); };
    auto halve_to = [&](Vals values, int count) {
      for (int half = values[0].type().lanes / 2; half >= count; half /= 2) {
        Vals low, high;
        for (const Val value : values) low.push_back(b.extract(value, 0, half));
        for (const Val value : values) high.push_back(b.extract(value, half, half));
        values = combine(low, high);
      }
      return values;
    };
    auto spread = [&](int count) {
      Vals identities;
      for (const Val identity : slice(operands, 1)) identities.push_back(b.splat(identity, count));
      return identities;
    };
    for (Value* captured : captures(op)) entry(captured);
    const int count = operands[0].is(1) ? 1 : vector;
    return halve_to(for_chunks(operands[0], spread(count),
                               [&](const Lanes& lanes, const Vals& so_far) {
                                 prefetch(position, lanes);
                                 Instance chunk(anatomy, fold.host, lanes, b.boolean(true));
                                 chunk.elsewhere = [&](Value* value) {
                                   return op.region(0).encloses(value->home()) ? Val{} : entry(value);
                                 };
                                 const Vals term = chunk(op.region(0).yielded());
                                 Vals values = b.select(term[0] & lanes.mask, slice(term, 1), spread(lanes.count));
                                 for (Val& value : values) value = b.splat(value, lanes.count);
                                 return combine(so_far, halve_to(values, count));
                               }),
                    1);
  }

  const Fold& fold;
  const Anatomy& anatomy;
  Builder& b;
  int vector, widest; // lanes in a register, and in a chunk
};

} // namespace

void emit_cpu_fold(const Fold& fold) { CpuFold(fold).emit(); }

} // namespace sparsec::passes
