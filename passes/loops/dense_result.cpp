// Plans an assignment to dense tensors. With no reduction it is a map. Otherwise the first loop of the reductions
// becomes the entries of a segmented fold, one index that their sparse operands lack becomes its lanes, and the
// other indices number the segments.
#include "passes/loops/accumulators.h"
#include "passes/loops/enumeration.h"
#include "passes/loops/statements.h"

namespace sparsec::passes {
namespace {

/// Outermost first, as the destination stores them.
Values indices_in_storage_order(const Loop& statement) {
  const Values indices = statement.indices();
  Values ordered;
  for (const Level& level : statement.destinations()[0]->type.format->levels)
    if (Value* subscript = statement.subscripts()[level.dimension]; contains(indices, subscript))
      unite(ordered, {&subscript, 1});
  unite(ordered, indices);
  return ordered;
}

Vals extents_of(const Site& site, const Values& indices) {
  Vals extents;
  for (const Value* index : indices) extents.push_back(site.extent(index));
  return extents;
}

void bind_indices(Evaluator& evaluator, const Values& indices, const Vals& digits) {
  for (size_t n = 0; n < indices.size(); ++n) evaluator.bind(indices[n], digits[n] + evaluator(low_of(indices[n])));
}

class RowFold {
public:
  RowFold(Site& site, const std::vector<const Op*>& reductions)
      : site(site), b(site.b), reductions(reductions), row_indices(indices_in_storage_order(site.statement)),
        traversal(plan_reduction(site.dependence, *reductions[0])), lane(take_lane()), layout(choose_layout()),
        terms(site, traversal, layout == Layout::Stored) {}

  void emit() {
    lay_out_segments();
    const Accumulators accumulators(site, reductions, [&](const Op& reduce) { return has_every_term(reduce); });
    const Val width = lane ? site.extent(lane) : b.i64(1);
    const Body begin_of = [&](const Vals& segment) {
      return Vals{begin(resize(segment[0], Scalar::I64)).to(position_type)};
    };
    const Body term = [&](const Vals& at) {
      return term_at(accumulators, resize(at[0], Scalar::I64), resize(at[1], Scalar::I64), at[2]);
    };
    const Body finish = [&](const Vals& at) {
      const Val segment = resize(at[0], Scalar::I64), first = begin(segment);
      Evaluator evaluator(site);
      enter(evaluator, segment, at[1]);
      accumulators.bind_results(evaluator, slice(at, 2), first < begin(segment + 1));
      store_point(evaluator);
      return Vals{};
    };
    Vals operands = joined({count, entries, width}, accumulators.identities);
    Attributes attributes;
    if (layout == Layout::Stored) operands.push_back(site.storage(driver().tensor()).handle);
    if (layout != Layout::Uniform)
      attributes.set("layout", layout == Layout::Stored ? terms.first_view().name() : "counted");
    Types finish_types{position_type, Scalar::I64};
    for (const Val identity : accumulators.identities) finish_types.push_back(identity.type());
    b.create(Opcode::Segments, operands, attributes,
             {{{position_type}, begin_of},
              {{position_type, position_type, Scalar::I64}, term},
              accumulators.combiner(),
              {finish_types, finish}});
    if (starts.exists()) b.free(starts);
  }

private:
  enum class Layout {
    Uniform, // every segment has the same candidates
    Stored,  // the segments are the rows of a sparse operand, perhaps repeated
    Counted, // their lengths are counted and scanned in each call
  };

  const Step& first_step() const { return traversal.nests[0].steps[0]; }
  Read driver() const { return {*first_step().condition->op}; }

  /// The innermost index that does not steer the loops, if neighbouring lanes would read neighbouring elements.
  Value* take_lane() {
    auto steers = [&](const Value* index) {
      Values steering = reductions[0]->operands;
      for (const Nest& nest : traversal.nests) unite(steering, nest.conditions);
      return std::ranges::any_of(steering, [&](Value* value) { return site.dependence.on(value, index); });
    };
    auto is_strided = [&](const Value* index) {
      return traversal.nests[0].conditions.empty() && std::ranges::any_of(reads_in(*reductions[0]), [&](const Op* op) {
               const Read read{*op};
               return site.dependence.on(op->result(), index) &&
                      contains(traversal.indices, read.subscripts()[read.format().levels.back().dimension]);
             });
    };
    for (auto at = row_indices.rbegin(); at != row_indices.rend(); ++at)
      if (Value* index = *at; !steers(index) && !is_strided(index)) {
        std::erase(row_indices, index);
        return index;
      }
    return nullptr;
  }

  Layout choose_layout() const {
    if (traversal.nests.size() > 1) return Layout::Counted;
    const Step& step = first_step();
    if (!step.condition) return site.has_host_bounds(step.solved[0].index) ? Layout::Uniform : Layout::Counted;
    if (step.repeats_entries()) return Layout::Counted;
    if (!step.is_read() || step.keys.empty()) return Layout::Uniform;
    Values rows;
    for (const int d : step.keys)
      if (Value* subscript = driver().subscripts()[d]; spans(subscript, driver().tensor(), d))
        unite(rows, {&subscript, 1});
    return rows.size() == step.keys.size() ? Layout::Stored : Layout::Counted;
  }

  void lay_out_segments() {
    if (layout == Layout::Stored) {
      const View& view = terms.first_view();
      for (const int d : first_step().keys) std::erase(row_indices, driver().subscripts()[d]);
      repeat_extents = joined(view.block_extents(), extents_of(site, row_indices));
      repeats = product(b, repeat_extents);
      count = product(b, view.row_extents()) * repeats;
      entries = view.entry_count() * repeats;
      const Storage& storage = site.storage(driver().tensor());
      const bool is_flat = repeats.is(1) && storage.block_size().is(1) && view.row_extents().size() == 1;
      if (is_flat && storage.levels.back().kind != LevelKind::TwoOfFour) position_type = storage.format().index;
      return;
    }
    count = product(b, extents_of(site, row_indices));
    if (layout == Layout::Uniform) {
      length = first_step().is_read() ? terms.first_view().entry_count() : spans_of_nests(Evaluator(site))[0].last;
      entries = count * length;
      return;
    }
    starts = b.alloc(Scalar::I64, count + 1).named("starts");
    b.map(count, "count the terms of each point", [&](Val segment) {
      Evaluator evaluator(site);
      enter(evaluator, segment, b.i64(0));
      Val total = b.i64(0);
      for (const Span& span : spans_of_nests(evaluator)) total = total + (span.last - span.first);
      b.store(starts, segment, total);
    });
    b.create(Opcode::Scan, {starts, count}, Types{});
    entries = b.fetch(starts, count);
  }

  std::vector<Span> spans_of_nests(const Evaluator& evaluator) const {
    std::vector<Span> found;
    for (size_t nest = 0; nest < traversal.nests.size(); ++nest)
      found.push_back(terms.candidates(evaluator, 0, terms.start(b.i32(int64_t(nest)))));
    return found;
  }

  Val begin(Val segment) const {
    if (layout == Layout::Uniform) return segment * length;
    if (layout == Layout::Counted) return starts[segment];
    const Vals digits = digits_of(segment, {count, repeats});
    const Val first = terms.first_view().entries_before(digits[0]);
    if (repeats.is(1)) return first;
    // Past the last segment there is no next row, and no repeat either.
    const Val last = terms.first_view().entries_before(digits[0] + (digits[1] > 0).to(Scalar::I64));
    const Val before_row = first * repeats;
    return before_row + digits[1] * (last - first);
  }

  void enter(Evaluator& evaluator, Val segment, Val lane_number) const {
    if (lane) bind_indices(evaluator, {lane}, {lane_number});
    if (layout != Layout::Stored)
      return bind_indices(evaluator, row_indices, digits_of(segment, extents_of(site, row_indices)));
    const View& view = terms.first_view();
    const Vals halves = digits_of(segment, {count, repeats});
    const Vals row = digits_of(halves[0], view.row_extents()),
               digits = joined(row, digits_of(halves[1], repeat_extents));
    const Vals key = view.key_at(digits);
    for (const int d : first_step().keys) evaluator.bind(driver().subscripts()[d], key[d]);
    bind_indices(evaluator, row_indices, slice(digits, digits.size() - row_indices.size()));
  }

  /// The nest and the candidate of its first step that a position stands for.
  std::pair<Val, Val> candidate_at(const Evaluator& evaluator, Val segment, Val position) const {
    Val nest = b.i32(0);
    if (layout == Layout::Stored && repeats.is(1)) return {nest, position};
    if (layout == Layout::Uniform && count.is(1)) return {nest, position};
    Val offset = position - begin(segment);
    if (layout == Layout::Uniform) return {nest, offset};
    if (layout == Layout::Stored) return {nest, offset + terms.first_view().entries_before(quotient(segment, repeats))};
    Val number;
    for (const Span& span : spans_of_nests(evaluator)) {
      const Val reaches = offset >= 0, own = span.first + offset;
      nest = number.exists() ? nest + reaches.to(Scalar::I32) : nest;
      number = number.exists() ? b.select(reaches, own, number) : own;
      offset = own - span.last;
    }
    return {nest, number};
  }

  Vals term_at(const Accumulators& accumulators, Val segment, Val position, Val lane_number) const {
    Evaluator evaluator(site);
    enter(evaluator, segment, lane_number);
    const auto [nest, number] = candidate_at(evaluator, segment, position);
    const Vals nothing = joined({b.boolean(false)}, accumulators.identities);
    return terms.fold_below(evaluator, 0, terms.start(nest), number, nothing,
                            [&](Evaluator& at, Val owned, const Vals& so_far) {
                              if (terms.depth() == 1) return accumulators.term(at, owned);
                              return joined({b.boolean(true)}, accumulators.absorb(slice(so_far, 1), at, owned));
                            });
  }

  /// Then the reduction is present just where its segment is not empty.
  bool has_every_term(const Op& reduce) const {
    const Conjunction own = plan_reduction(site.dependence, reduce).nests[0].conditions;
    const Val present = site.residual(Loop{reduce}.present(), [&](const Value* value) -> std::optional<bool> {
      const bool is_certain =
          contains(own, value) && value->is(Opcode::Read) && is_constant(Read{*value->op}.valid(), 1);
      return is_certain ? std::optional(true) : std::nullopt;
    });
    return terms.is_exact() && present.exists() && present.is(1);
  }

  Site& site;
  Builder& b;
  const std::vector<const Op*> reductions;
  Values row_indices; // those that number the segments, less the driver's keys
  const Traversal traversal;
  Value* const lane;
  const Layout layout;
  const Enumeration terms;

  Scalar position_type = Scalar::I64;
  Val count, entries;
  Val length;          // Uniform
  Val repeats;         // Stored: segments for each row of the driver
  Vals repeat_extents; // Stored
  Val starts;          // Counted
};

} // namespace

void store_point(Evaluator& at) {
  Site& site = at.site;
  const Loop& statement = site.statement;
  const Value* first = statement.destinations()[0];
  const Vals subscripts = at(statement.subscripts());
  const Val present = at(statement.present());
  Vals unproved = subscripts;
  for (size_t d = 0; d < subscripts.size(); ++d)
    if (spans(statement.subscripts()[d], first, int(d))) unproved[d] = {};
  const Val inside = site.storage(first).contains(unproved);
  const Vals values = at(statement.values());
  for (size_t n = 0; n < values.size(); ++n) {
    const Storage& storage = site.storage(statement.destinations()[n]);
    const Val position = storage.locate(subscripts, inside).first;
    site.b.store(storage.values, position, values[n], {.mask = present & inside});
  }
  site.b.if_(present & !inside, [&] { site.b.fail(site.out_of_range()); });
}

void plan_dense_result(Site& site) {
  for (Value* destination : site.statement.destinations()) site.open(destination);
  std::vector<const Op*> parallel;
  for (const Op* reduce : site.statement.reductions()) {
    if (is_tiny(*reduce) || plan_reduction(site.dependence, *reduce).nests.empty()) continue;
    if (parallel.empty() || share_loops(site.dependence, *parallel[0], *reduce)) parallel.push_back(reduce);
  }
  if (!parallel.empty()) return RowFold(site, parallel).emit();
  const Values indices = indices_in_storage_order(site.statement);
  const Vals extents = extents_of(site, indices);
  site.b.map(product(site.b, extents), "compute each element", [&](Val point) {
    Evaluator evaluator(site);
    bind_indices(evaluator, indices, digits_of(point, extents));
    store_point(evaluator);
  });
}

} // namespace sparsec::passes
