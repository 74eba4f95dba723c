// Runs the loops of a traversal in parallel, in batches.
#include "passes/assembly/expand.h"

namespace sparsec::passes {
namespace {

/// A batch is this many candidates, or as many as the entries so far, which bounds the cost of copying those.
constexpr int64_t least_batch = 1 << 22;

/// The points that the outer loops have reached. Before the first loop there is one for each nest, and no arrays.
struct Frontier {
  Val count;
  Val nests; // negative for a candidate that was no point
  Vals indices, positions;
};

class Expander {
public:
  explicit Expander(const Expansion& job) : job(job), loops(job.loops), b(job.site.b) {}

  Entries expand(size_t step, const Frontier& frontier, const Entries& entries) const {
    Val starts, firsts, total; // each parent's first candidate: among all, and by its own loop's numbers
    if (step == 0 && is_whole_loop()) {
      total = first_loop_length();
    } else {
      starts = b.alloc(Scalar::I64, frontier.count + 1).named("starts");
      firsts = b.alloc(Scalar::I64, frontier.count).named("firsts");
      b.map(frontier.count, "count candidates", [&](Val parent) {
        auto length = [&] {
          const Evaluator outer(job.site);
          const Span span = loops.candidates(outer, step, point_at(outer, frontier, parent));
          b.store(firsts, parent, span.first);
          return Vals{span.last - span.first};
        };
        const Val is_point = frontier.nests.exists() ? frontier.nests[parent] >= 0 : b.boolean(true);
        b.store(starts, parent, b.choose(is_point, length, [&] { return Vals{b.i64(0)}; })[0]);
      });
      total = scan_total(starts, frontier.count);
    }
    const Body batch = [&](const Vals& state) {
      const Entries so_far = entries.from(slice(state, 1));
      const Val done = state[0], size = batch_size(total - done, so_far);
      // Before the first loop the parents are the nests, which are few enough to search.
      auto begin = [&](Val parent) { return starts[parent] - done; };
      const Val parents = step > 0 ? list_segments(frontier.count, begin, size, Scalar::I64) : Val{};
      auto take = [&](const Evaluator& outer, Val n, Point& point) {
        const Val candidate = done + n;
        if (!starts.exists()) return loops.advance(outer, step, point = loops.start(b.i32(0)), candidate);
        auto has_begun = [&](Val at) { return starts[at] <= candidate; };
        const Val parent = step > 0 ? parents[n + 1] : partition_point(b.i64(1), frontier.count, has_begun) - 1;
        point = point_at(outer, frontier, parent);
        const Val first = firsts[parent];
        return loops.advance(outer, step, point, first + (candidate - starts[parent]));
      };
      const Entries more = step + 1 < loops.depth() ? descend(step, size, take, so_far) : collect(size, take, so_far);
      if (step > 0) b.free(parents);
      return joined({done + size}, more.carried());
    };
    const Vals last =
        b.while_(joined({b.i64(0)}, entries.carried()), [&](const Vals& state) { return state[0] < total; }, batch);
    if (starts.exists()) {
      b.free(firsts);
      b.free(starts);
    }
    return entries.from(slice(last, 1));
  }

private:
  /// Moves a point to a batch's candidate, and says whether it is one of the loop's points.
  using Take = std::function<Val(const Evaluator& outer, Val number, Point& point)>;

  /// Whether the first loop has one nest and runs from 0 to a number that the host knows.
  bool is_whole_loop() const {
    if (loops.traversal.nests.size() != 1 || loops.traversal.nests[0].steps.empty()) return false;
    const Step& step = loops.traversal.nests[0].steps[0];
    return step.condition ? step.is_read() && step.keys.empty() : job.site.has_host_bounds(step.solved[0].index);
  }

  Val first_loop_length() const {
    if (loops.traversal.nests[0].steps[0].is_read()) return loops.candidates_of_whole_read();
    return loops.candidates(Evaluator(job.site), 0, loops.start(b.i32(0))).last;
  }

  Val batch_size(Val left, const Entries& entries) const {
    const Val size = min(left, max(entries.count, least_batch));
    if (entries.coordinates[0].scalar() == Scalar::I64) return size;
    const Val room = INT32_MAX - entries.count;
    b.if_(room < min(left, least_batch), [&] {
      b.fail(quoted_name(job.site.statement.destinations()[0]) +
             " has too many entries for 32-bit positions; add 'index i64' to its format");
    });
    return min(size, room);
  }

  Point point_at(const Evaluator& outer, const Frontier& frontier, Val number) const {
    const bool has_one_nest = loops.traversal.nests.size() == 1;
    Point point = loops.start(has_one_nest              ? b.i32(0)
                              : frontier.nests.exists() ? frontier.nests[number]
                                                        : number.to(Scalar::I32));
    for (size_t n = 0; n < frontier.indices.size(); ++n)
      if (frontier.indices[n].exists()) point.indices[n] = frontier.indices[n][number];
    Vals positions;
    for (const Val array : frontier.positions) positions.push_back(array[number]);
    loops.relocate(outer, point, positions);
    return point;
  }

  Entries descend(size_t step, Val size, const Take& take, const Entries& entries) const {
    Frontier next{size, b.alloc(Scalar::I32, size).named("nests")};
    Vals arrays{next.nests};
    auto new_array = [&] {
      b.on_host([&] { arrays.push_back(b.alloc(Scalar::I64, size)); });
      return arrays.back();
    };
    b.map(size, "take candidates", [&](Val n) {
      const Evaluator outer(job.site);
      Point point;
      const Val fits = take(outer, n, point);
      b.store(next.nests, n, b.select(fits, point.nest, b.i32(-1)));
      for (const Val index : point.indices) {
        next.indices.push_back(index.is(0) ? Val{} : new_array());
        if (!index.is(0)) b.store(next.indices.back(), n, index);
      }
      for (const Located& entry : point.located) b.store(next.positions.emplace_back(new_array()), n, entry.position);
    });
    const Entries more = expand(step + 1, next, entries);
    for (const Val array : arrays) b.free(array);
    return more;
  }

  Entries collect(Val size, const Take& take, const Entries& entries) const {
    return job.settle(entries.append(size, "compute candidates", [&](Val n, const Entries::Keep& keep) {
      const Evaluator outer(job.site);
      Point point;
      b.if_(take(outer, n, point), [&] {
        Evaluator at(&outer);
        b.if_(loops.arrive(at, point), [&] { job.visit(at, keep); });
      });
    }));
  }

  const Expansion& job;
  const Enumeration& loops;
  Builder& b;
};

} // namespace

Entries Expansion::run(const Entries& entries) const {
  const auto nests = int64_t(loops.traversal.nests.size());
  return nests == 0 ? entries : Expander(*this).expand(0, {site.b.i64(nests)}, entries);
}

} // namespace sparsec::passes
