// Plans a sparse assignment whose entries are already known: it computes a value at each position of a pattern.
#include "passes/loops/accumulators.h"
#include "passes/loops/statements.h"
#include "passes/loops/view.h"
#include "passes/tensor/support.h"

namespace sparsec::passes {
namespace {

bool reads_point_of(const Op& op, const Site& site, const Value* tensor) {
  return op.code == Opcode::Read && site.have_one_pattern(op.operands[0], tensor) && is_constant(Read{op}.valid(), 1) &&
         std::ranges::equal(Read{op}.subscripts(), site.statement.subscripts());
}

/// The statement's presence where the tensor does or does not store the point, if nothing else varies it.
Val presence_given(Site& site, const Value* tensor, bool stored) {
  return site.residual(site.statement.present(), [&](const Value* value) -> std::optional<bool> {
    const bool is_its_presence = value->op && value->index == 0 && reads_point_of(*value->op, site, tensor);
    // Whether a program is accepted must not depend on which patterns turn out to be shared.
    const bool is_strict = site.statement.op.attributes.has("keeps_pattern");
    return is_its_presence && (!is_strict || value->op->operands[0] == tensor) ? std::optional(stored) : std::nullopt;
  });
}

bool is_confined_to(Site& site, const Value* tensor) {
  const Val outside = presence_given(site, tensor, false);
  return outside.exists() && outside.is(0);
}

class ValueMap {
public:
  ValueMap(Site& site, const Value* source)
      : site(site), b(site.b), statement(site.statement), source(source), pattern(site.storage(source)),
        view(pattern, {}) {
    for (const Op* reduce : statement.reductions()) {
      const Values indices = Loop{*reduce}.indices();
      const Traversal terms = plan_reduction(site.dependence, *reduce);
      if (!lane_fold && !is_tiny(*reduce) && indices.size() == 1 && site.has_host_bounds(indices[0]) &&
          terms.swept() == indices)
        lane_fold = reduce;
    }
  }

  void emit() {
    const int last = pattern.format().sparse_depth() - 1;
    const StoredLevel& level = pattern.levels[last];
    const bool by_rows = last > 0 && level.has_positions() && needs_coordinates_above(last);
    if (!by_rows && !lane_fold)
      return b.map(view.entry_count(), "compute each stored value", [&](Val position) { compute(position, {}); });

    const Val block = pattern.block_size(), entries = view.entry_count();
    const Scalar type = by_rows && block.is(1) && last == 1 ? pattern.format().index : Scalar::I64;
    const Body begin = [&](const Vals& at) {
      const Val segment = resize(at[0], Scalar::I64);
      return Vals{(by_rows ? level.first_child(segment) * block : segment * entries).to(type)};
    };
    const Body term = [&](const Vals& at) {
      const Val position = resize(at[1], Scalar::I64);
      compute(position, by_rows ? resize(at[0], Scalar::I64) : Val{});
      return Vals{b.boolean(true)};
    };
    const Body nothing = [](const Vals&) { return Vals{}; };
    Vals operands{by_rows ? pattern.levels[last - 1].count : b.i64(1), entries, b.i64(1)};
    Attributes attributes;
    if (by_rows) {
      operands.push_back(pattern.handle);
      attributes.set("layout", "as stored");
    }
    b.create(Opcode::Segments, operands, attributes,
             {{{type}, begin}, {{type, type, Scalar::I64}, term}, {{}, nothing}, {{type, Scalar::I64}, nothing}});
  }

private:
  bool needs_coordinates_above(int level) const {
    Values above;
    for (int n = 0; n < level; ++n) above.push_back(statement.subscripts()[pattern.levels[n].dimension]);
    auto uses_them = [&](ValueSpan operands) {
      return std::ranges::any_of(operands, [&](const Value* operand) { return contains(above, operand); });
    };
    bool needed = uses_them(statement.values());
    walk(statement.body(), [&](const Op& op) {
      if (&op != statement.body().ops.back().get() && !reads_point_of(op, site, source))
        needed |= uses_them(op.operands);
    });
    return needed;
  }

  void compute(Val position, Val parent) const {
    const Vals coordinates = view.entry({}, position, parent).coordinates;
    Evaluator at(site);
    for (size_t d = 0; d < coordinates.size(); ++d) at.bind(statement.subscripts()[d], coordinates[d]);
    at.located.push_back({source, coordinates, position});
    if (lane_fold) fold_lanes(at);
    Val value = at(statement.values()[0]);
    if (statement.op.attributes.has("keeps_pattern"))
      value = b.select(at(statement.present()), value, b.zero(value.type()));
    b.store(site.storage(statement.destinations()[0]).values, position, value);
  }

  void fold_lanes(Evaluator& at) const {
    const Accumulators accumulators(site, {lane_fold});
    const Value* index = lane_fold->region().argument(0);
    at(captures(*lane_fold));
    const Body term = [&](const Vals& lane) {
      Evaluator inner(&at);
      inner.bind(index, lane[0] + inner(low_of(index)));
      return accumulators.term(inner, b.boolean(true));
    };
    const Vals folded = b.create(Opcode::FoldLanes, joined({site.extent(index)}, accumulators.identities), {},
                                 {{{Scalar::I64}, term}, accumulators.combiner()},
                                 [&](const Op&) { return types_of(accumulators.identities); });
    accumulators.bind_results(at, folded);
  }

  Site& site;
  Builder& b;
  const Loop& statement;
  const Value* source;
  const Storage& pattern;
  const View view;
  const Op* lane_fold = nullptr; // a dense reduction that a team of threads shares
};

void fill_values(Site& site, const Value* source) {
  if (site.open(site.statement.destinations()[0]).values.exists()) ValueMap(site, source).emit();
}

} // namespace

bool plan_shared_pattern(Site& site) {
  const Loop& statement = site.statement;
  Value* destination = statement.destinations()[0];
  if (statement.op.attributes.has("keeps_pattern")) {
    const std::string name = quoted_name(destination);
    if (is_confined_to(site, destination)) fill_values(site, destination);
    else
      site.diagnostics
          .error(statement.op.location,
                 "the value may be present outside the pattern of " + name + ", and a sparse inout keeps its pattern")
          .fix("follow the value with 'where' and the left side, or assign to a result");
    return true;
  }
  for (const Op* read : reads_in(statement.op)) {
    const Value* source = read->operands[0];
    if (!reads_point_of(*read, site, source) || *source->type.format != *destination->type.format) continue;
    bool same_shape = true;
    for (int d = 0; d < source->type.format->rank; ++d) same_shape &= size_of(source, d) == size_of(destination, d);
    const Val everywhere = presence_given(site, source, true);
    if (!same_shape || !everywhere.exists() || !is_confined_to(site, source)) continue;
    site.diagnostics.remark("plan-loops", statement.op.location,
                            quoted_name(destination) + " shares the pattern of " + quoted_name(source));
    Builder& b = site.b;
    const Val handle = site.host(destination);
    auto share = [&] {
      b.create(Opcode::Share, {handle, site.storage(source).handle}, Types{});
      fill_values(site, source);
    };
    b.if_(everywhere, share, [&] { b.create(Opcode::Shape, joined({handle}, site.sizes_of(destination)), Types{}); });
    if (everywhere.is(1)) site.patterns.note(statement.op, source);
    return true;
  }
  return false;
}

} // namespace sparsec::passes
