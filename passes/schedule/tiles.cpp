// The strategy for one lane and rows of any lengths. A block takes one part of the entries with 16-byte loads and
// leaves their terms in shared memory; groups of threads, sized for the part, then fold its rows. Loads never wait
// for row boundaries, so it runs at the memory's speed. It loses on small matrices, where its barrier is the cost.
#include <bit>
#include <deque>

#include "passes/schedule/partition.h"
#include "passes/schedule/strategies.h"

namespace sparsec::passes {
namespace {

constexpr int threads = 128, quad = 4, row_weight = 2;
constexpr int most_term_bytes = 32;
/// A row waits for a whole warp if its group would take more steps than this.
constexpr int most_steps = 32;

class Tiles {
public:
  explicit Tiles(const Fold& fold)
      : fold(fold), b(fold.b), quads(fold.tuned("tile_quads", 2)), capacity(threads * quads * quad),
        // A part grows by the slack when its cut moves, and by up to 3 when its loads are aligned.
        partition(fold, b.i64(capacity - capacity / 16 - quad), b.i64(capacity / 16), row_weight) {}

  void emit() {
    b.launch({partition.parts, threads, {}, fold.resident_blocks(threads, registers())}, "tiles", [&] {
      for (const Val identity : fold.identities)
        terms.push_back(b.local(identity.scalar(), capacity, Space::Shared).named("terms"));
      starts = b.local(Scalar::U16, capacity / row_weight + 4, Space::Shared).named("starts");
      thread = b.thread_id();
      part = partition.part(b.block_id());
      base = part.first_entry & ~int64_t(quad - 1);
      begin = (part.first_entry - base).to(Scalar::I32);
      end = (part.last_entry - base).to(Scalar::I32);
      rows = part.rows.to(Scalar::I32);
      const Vals streamed = load_streams();
      note_row_starts();
      compute_terms(streamed);
      b.barrier();
      fold_rows();
    });
    partition.merge();
  }

private:
  int registers() const {
    int loaded = 0, narrow = 3; // a coordinate, a value and a gather of 32 bits need no more than this
    for (const auto& op : fold.term().ops)
      if (op->code == Opcode::Load) loaded += registers_for(op->result()->type.scalar);
    return std::max(loaded, narrow) * quads * quad + fold.tuned("tile_registers", loaded > narrow ? 16 : 8);
  }

  Val slot(int q) const { return (thread + q * threads) * quad; }

  /// For each quad, each element and each stream.
  Vals load_streams() const {
    const std::vector<const Op*>& streams = fold.anatomy.streams;
    auto load = [&](bool whole_quads) {
      Vals loaded(size_t(quads) * quad * streams.size());
      for (int q = 0; q < quads; ++q)
        for (size_t s = 0; s < streams.size(); ++s) {
          const Val at = b.offset(fold.host(streams[s]->operands[0]), base + fold.narrow(slot(q)));
          const int lanes = whole_quads && !is_complex(at.scalar()) ? std::min(quad, 16 / byte_size(at.scalar())) : 1;
          for (int i = 0; i < quad; i += lanes) {
            const Access access{(whole_quads ? slot(q) : slot(q) + i) < end, lanes, true, true, lanes > 1};
            const Val piece = b.load(at, b.i32(i), access);
            for (int lane = 0; lane < lanes; ++lane)
              loaded[(q * quad + i + lane) * streams.size() + s] = b.extract(piece, lane);
          }
        }
      return loaded;
    };
    // The caller's arrays have no padding, so the very last quad is read by elements.
    const Val has_room = part.last_entry <= fold.narrow(fold.entries & ~int64_t(quad - 1));
    return b.choose(has_room, [&] { return load(true); }, [&] { return load(false); });
  }

  void note_row_starts() const {
    b.for_(thread, rows + 1, b.i32(threads), [&](Val row) {
      const Val start = clamp(fold.begin(part.first_row + fold.narrow(row)), part.first_entry, part.last_entry);
      b.store(starts, row, (start - base).to(Scalar::U16));
    });
  }

  void compute_terms(const Vals& streamed) const {
    const std::vector<const Op*>& streams = fold.anatomy.streams;
    std::deque<Instance> entries;
    for (int n = 0; n < quads * quad; ++n) {
      const Val at = slot(n / quad) + n % quad;
      Val has = at < end;
      if (n < quad - 1) has = has & (at >= begin);
      Instance& entry = entries.emplace_back(fold.anatomy, fold.host, Lanes::at(b.i64(0)), has);
      fold.bind_position(entry, base + fold.narrow(at));
      for (size_t s = 0; s < streams.size(); ++s) entry.bind(streams[s]->result(), streamed[n * streams.size() + s]);
    }
    for (const auto& op : fold.term().ops) // all of a thread's loads are in flight together
      if (op->code == Opcode::Load)
        for (Instance& entry : entries) entry(op->result());

    for (int q = 0; q < quads; ++q) {
      std::vector<Vals> values(terms.size());
      for (int i = 0; i < quad; ++i) {
        const Vals term = entries[q * quad + i](fold.term().yielded());
        for (size_t n = 0; n < terms.size(); ++n)
          values[n].push_back(b.select(term[0], term[1 + n], fold.identities[n]));
      }
      for (size_t n = 0; n < terms.size(); ++n) {
        const int lanes = is_complex(terms[n].scalar()) ? 1 : std::min(quad, 16 / byte_size(terms[n].scalar()));
        for (int i = 0; i < quad; i += lanes)
          b.store(terms[n], slot(q) + i, b.vector(slice(values[n], i, lanes)), {.aligned = lanes > 1});
      }
    }
  }

  /// By groups of `width` threads; the first of a group has the result.
  Vals fold_terms(Val first, Val last, Val width) const {
    const Vals own = b.for_(
        first + (thread & (width - 1)), last, width, fold.identities,
        [&](Val at, const Vals& so_far) {
          Vals term;
          for (const Val array : terms) term.push_back(b.load(array, at));
          return fold.combine(so_far, term);
        },
        width.known() ? 0 : fold.tuned("tile_unroll", 4));
    return fold.combine_threads(own, b.i32(1), width);
  }

  void fold_rows() const {
    // The widest groups that still take every row in one pass.
    const int warp = fold.target.warp_size;
    const Val shift =
        clamp(std::countr_zero(unsigned(threads)) - bits_below(rows), 0, std::countr_zero(unsigned(warp)));
    const Val width = 1 << shift, group = thread >> shift, leads = (thread & (width - 1)) == 0;
    b.for_(b.i32(0), rows, threads >> shift, [&](Val pass) {
      const Val row = pass + group, has_row = row < rows;
      const Val first = b.load(starts, min(row, rows)).to(Scalar::I32),
                last = b.load(starts, min(row + 1, rows)).to(Scalar::I32);
      const Val length = last - first, is_long = length > width * most_steps;
      const Vals folded = fold_terms(first, b.select(is_long, first, last), width);
      const Val waiting = b.create_one(Opcode::Ballot, {is_long & leads}, warp == 64 ? Scalar::U64 : Scalar::U32);
      const Vals state = b.while_(
          joined({waiting}, folded), [](const Vals& at) { return at[0] != 0; },
          [&](const Vals& at) {
            const Val owner = (warp - 1) - b.apply(Opcode::Clz, {at[0]}).to(Scalar::I32), all = b.i32(warp);
            const Val from = b.shuffle(first, owner, all), to = b.shuffle(last, owner, all);
            Vals whole = fold_terms(from, to, all);
            for (Val& value : whole) value = b.shuffle(value, b.i32(0), all);
            const Val rest = at[0] ^ (1 << owner.to(at[0].scalar()));
            return joined({rest}, b.select((thread & (warp - 1)) == owner, whole, slice(at, 1)));
          });
      b.if_(has_row & leads, [&] { partition.deliver(part, fold.narrow(row), Lanes::at(b.i64(0)), slice(state, 1)); });
    });
  }

  const Fold& fold;
  Builder& b;
  const int quads, capacity;
  const Partition partition;

  Partition::Part part;
  Vals terms;
  Val starts, thread;
  Val base;             // the position of the tile's first slot
  Val begin, end, rows; // of the part, in slots
};

} // namespace

bool fits_tiles(const Fold& fold) {
  int bytes = 0;
  for (const Val identity : fold.identities) bytes += byte_size(identity.scalar());
  unsigned variance = 0;
  for (const auto& op : fold.term().ops) variance |= fold.anatomy.variance(*op);
  return fold.reduces() && fold.width.is(1) && !fold.is_uniform() && !fold.anatomy.lane_fold &&
         !(variance & OfSegment) && bytes <= most_term_bytes;
}

void emit_tiles(const Fold& fold) { Tiles(fold).emit(); }

} // namespace sparsec::passes
