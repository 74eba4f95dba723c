// Emits the loops of a planned traversal.
#include "passes/loops/enumeration.h"

namespace sparsec::passes {
namespace {

ValueSpan slots_of(const Step& step) {
  return step.is_read() ? Read{*step.condition->op}.subscripts() : ValueSpan(step.condition->op->operands);
}

bool stays_in_range(const Step& step, const Step::Solved& solved) {
  return step.is_read() && slots_of(step)[solved.slot] == solved.index &&
         spans(solved.index, Read{*step.condition->op}.tensor(), solved.slot);
}

Vals key_of(Evaluator& evaluator, const Step& step) {
  Vals key(slots_of(step).size());
  for (const int slot : step.keys) key[slot] = evaluator(slots_of(step)[slot]);
  return key;
}

Vals sweep_extents(Evaluator& evaluator, const Step& step) {
  Vals extents;
  for (const Step::Solved& solved : step.solved) {
    const Val high = evaluator(high_of(solved.index));
    extents.push_back(max(high - evaluator(low_of(solved.index)), 0));
  }
  return extents;
}

/// How many values of each solved index one entry stands for.
Vals repeats_of(Evaluator& evaluator, const Step& step) {
  Vals repeats;
  for (const Step::Solved& solved : step.solved)
    repeats.push_back(solved.divisor == 1 ? evaluator.site.b.i64(1)
                                          : clamp(evaluator(high_of(solved.index)), 1, solved.divisor));
  return repeats;
}

} // namespace

void remark_on_transposition(Site& site, const Op& read) {
  site.diagnostics.remark("plan-loops", read.location,
                          quoted_name(read.operands[0]) + " is transposed: it is read against the order of " +
                              "its format, through sorted coordinates that its handle keeps");
}

Enumeration::Enumeration(Site& site, Traversal planned, bool numbered_rows)
    : traversal(std::move(planned)), site(site) {
  site.b.on_host([&] {
    for (const Nest& nest : traversal.nests) {
      auto& row = views.emplace_back(nest.steps.size());
      for (size_t n = 0; n < row.size(); ++n) {
        if (!nest.steps[n].is_read()) continue;
        const Op& read = *nest.steps[n].condition->op;
        if (row[n]
                .emplace(site.storage(read.operands[0]), nest.steps[n].keys, numbered_rows && n == 0)
                .is_sorted_copy())
          remark_on_transposition(site, read);
      }
    }
  });
}

size_t Enumeration::depth() const {
  size_t deepest = 1;
  for (const Nest& nest : traversal.nests) deepest = std::max(deepest, nest.steps.size());
  return deepest;
}

Point Enumeration::start(Val nest) const { return {nest, Vals(traversal.indices.size(), site.b.i64(0))}; }

Val Enumeration::candidates_of_whole_read() const {
  Evaluator host(site);
  const Val repeats = product(site.b, repeats_of(host, traversal.nests[0].steps[0]));
  return first_view().entry_count() * repeats;
}

bool Enumeration::is_exact() const {
  if (traversal.nests.size() != 1 || traversal.nests[0].steps.size() != 1) return false;
  const Step& step = traversal.nests[0].steps[0];
  return !step.condition || (step.checked.empty() && std::ranges::all_of(step.solved, [&](const Step::Solved& solved) {
                               return stays_in_range(step, solved);
                             }));
}

Vals Enumeration::for_nest(Val nest, const std::function<Vals(size_t)>& body, size_t first) const {
  if (first + 1 >= traversal.nests.size()) return body(first);
  return site.b.choose(
      nest == int64_t(first), [&] { return body(first); }, [&] { return for_nest(nest, body, first + 1); });
}

void Enumeration::bind(Evaluator& evaluator, const Point& point) const {
  for (size_t n = 0; n < point.indices.size(); ++n) evaluator.bind(traversal.indices[n], point.indices[n]);
  evaluator.located.insert(evaluator.located.end(), point.located.begin(), point.located.end());
}

Val& Enumeration::index_in(Point& point, const Value* index) const {
  return point.indices[std::ranges::find(traversal.indices, index) - traversal.indices.begin()];
}

Span Enumeration::candidates_in(Evaluator& evaluator, size_t nest, size_t n) const {
  Builder& b = site.b;
  const std::vector<Step>& steps = traversal.nests[nest].steps;
  if (n >= steps.size() || (steps[n].condition && !steps[n].is_read())) return {b.i64(0), b.i64(1)};
  const Step& step = steps[n];
  if (!step.condition) return {b.i64(0), product(b, sweep_extents(evaluator, step))};
  const Read read{*step.condition->op};
  const Vals key = key_of(evaluator, step);
  Vals unproved = key;
  for (const int d : step.keys)
    if (is_constant(read.valid(), 1) || spans(read.subscripts()[d], read.tensor(), d)) unproved[d] = {};
  const Val valid = site.storage(read.tensor()).contains(unproved);
  const Span entries = views[nest][n]->span(key, valid);
  const Val repeats = product(b, repeats_of(evaluator, step));
  return {entries.first * repeats, entries.last * repeats};
}

Span Enumeration::candidates(const Evaluator& outer, size_t step, const Point& from) const {
  const Vals span = for_nest(from.nest, [&](size_t nest) {
    Evaluator evaluator(&outer);
    bind(evaluator, from);
    const Span found = candidates_in(evaluator, nest, step);
    return Vals{found.first, found.last};
  });
  return {span[0], span[1]};
}

Val Enumeration::advance_in(const Evaluator& outer, size_t nest, size_t n, Point& point, Val number) const {
  Val fits = site.b.boolean(true);
  if (n >= traversal.nests[nest].steps.size()) return fits;
  const Step& step = traversal.nests[nest].steps[n];
  Evaluator before(&outer);
  bind(before, point);
  if (!step.condition) {
    const Vals digits = digits_of(number, sweep_extents(before, step));
    for (size_t d = 0; d < digits.size(); ++d)
      index_in(point, step.solved[d].index) = digits[d] + before(low_of(step.solved[d].index));
    return fits;
  }

  const ValueSpan slots = slots_of(step);
  const Vals key = key_of(before, step);
  const Vals digits = digits_of(number, joined({number}, repeats_of(before, step)));
  View::Entry entry = step.is_read() ? views[nest][n]->entry(key, digits[0]) : View::Entry{Vals(2, key[step.keys[0]])};
  // What is computed from an index out of its range could read astray, so later subscripts wait for `fits`.
  auto slot_at_point = [&](int slot) {
    auto compute = [&] {
      Evaluator evaluator(&outer);
      bind(evaluator, point);
      return Vals{evaluator(slots[slot])};
    };
    return (slots[slot]->op ? site.b.choose(fits, compute, [&] { return Vals{site.b.i64(0)}; }) : compute())[0];
  };
  auto digit = digits.begin();
  for (const Step::Solved& solved : step.solved) {
    const Val offset = solved.divisor > 1 ? site.b.i64(0) : slot_at_point(solved.slot); // the index is still 0
    const Val scaled = entry.coordinates[solved.slot] * solved.divisor + *++digit;
    const Val index = solved.negated ? offset - scaled : scaled - offset;
    if (solved.divisor > 1) entry.coordinates[solved.slot] = index / solved.divisor; // as the read will compute it
    index_in(point, solved.index) = index;
    if (stays_in_range(step, solved)) continue;
    fits = fits & (before(low_of(solved.index)) <= index);
    fits = fits & (index < before(high_of(solved.index)));
  }
  for (const int slot : step.checked) fits = fits & (slot_at_point(slot) == entry.coordinates[slot]);
  if (step.is_read()) point.located.push_back({Read{*step.condition->op}.tensor(), entry.coordinates, entry.position});
  return fits;
}

Val Enumeration::advance(const Evaluator& outer, size_t step, Point& point, Val number) const {
  if (traversal.nests.size() == 1) return advance_in(outer, 0, step, point, number);
  const Vals moved = for_nest(point.nest, [&](size_t nest) {
    Point copy = point;
    const Val fits = advance_in(outer, nest, step, copy, number);
    return joined({fits}, copy.indices);
  });
  point.indices = slice(moved, 1);
  return moved[0];
}

void Enumeration::relocate(const Evaluator& outer, Point& point, const Vals& positions) const {
  for (const Step& step : traversal.nests[0].steps) {
    if (!step.is_read() || point.located.size() == positions.size()) continue;
    const Read read{*step.condition->op};
    Evaluator evaluator(&outer);
    bind(evaluator, point);
    point.located.push_back({read.tensor(), evaluator(read.subscripts()), positions[point.located.size()]});
  }
}

Val Enumeration::arrive(Evaluator& evaluator, const Point& point) const {
  bind(evaluator, point);
  Val owned = site.b.boolean(true);
  if (traversal.any_one) return owned;
  for (size_t nest = 0; nest + 1 < traversal.nests.size(); ++nest) {
    Val taken = int64_t(nest) < point.nest;
    for (Value* condition : traversal.nests[nest].conditions) taken = taken & evaluator(condition);
    owned = owned & !taken;
  }
  return owned;
}

Vals Enumeration::fold_below(const Evaluator& outer, size_t step, Point point, Val number, const Vals& initial,
                             const Visit& visit) const {
  const Val fits = advance(outer, step, point, number);
  auto inside = [&] {
    if (step + 1 < depth()) return fold_step(outer, step + 1, point, initial, visit);
    Evaluator at(&outer);
    const Val owned = arrive(at, point);
    return visit(at, owned, initial);
  };
  return site.b.choose(fits, inside, [&] { return initial; });
}

Vals Enumeration::fold_step(const Evaluator& outer, size_t step, const Point& from, const Vals& initial,
                            const Visit& visit) const {
  const Span span = candidates(outer, step, from);
  return site.b.for_(span.first, span.last, site.b.i64(1), initial, [&](Val number, const Vals& so_far) {
    return fold_below(outer, step, from, number, so_far, visit);
  });
}

Vals Enumeration::fold(const Evaluator& outer, const Vals& initial, const Visit& visit) const {
  Builder& b = site.b;
  const auto nests = int64_t(traversal.nests.size());
  if (nests > 1 && !traversal.any_one)
    return b.for_(b.i32(0), b.i32(nests), b.i32(1), initial,
                  [&](Val nest, const Vals& so_far) { return fold_step(outer, 0, start(nest), so_far, visit); });
  if (nests == 0) return initial;
  Vals shortest; // a nest, and its length
  for (int64_t nest = 0; nest < nests; ++nest) {
    const Span span = candidates(outer, 0, start(b.i32(nest)));
    const Vals own{b.i32(nest), span.last - span.first};
    shortest = nest == 0 ? own : b.select(own[1] < shortest[1], own, shortest);
  }
  return fold_step(outer, 0, start(shortest[0]), initial, visit);
}

} // namespace sparsec::passes
