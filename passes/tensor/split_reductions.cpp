// Gives a reduction a statement of its own where it cannot share its statement's loops: when it would be repeated at
// many points, when it runs over other entries than its neighbours, or when its terms must find the points.
// Leaves statements whose parallel reductions make one pass together; any others run inside a thread.
#include "ir/fold.h"
#include "passes/pipeline.h"
#include "passes/tensor/masks.h"
#include "passes/tensor/support.h"
#include "passes/tensor/temporary.h"

namespace sparsec::passes {
namespace {

struct Split {
  const Op* reduce;
  bool sparse;
  std::string why;
};

class Splitter {
public:
  explicit Splitter(const Op& op) : statement{op}, dependence(op) {}

  std::optional<Split> find() {
    const bool is_dense = statement.op.code == Opcode::Assign && statement.destinations()[0]->type.format->is_dense();
    generator = generating_reduction(dependence);
    return is_dense ? find_in_dense() : find_in(statement.op, {}, statement.indices());
  }

  /// Emits the reduction's own statement, then the statement without it.
  void apply(Rewriter& outer, const Split& split) {
    Builder& b = outer.b;
    const Op& reduce = *split.reduce;
    const Values indices = free_indices(reduce);
    Vals lows, sizes;
    for (const Value* index : indices) {
      lows.push_back(outer(low_of(index)));
      sizes.push_back(max(outer(high_of(index)) - lows.back(), 0));
    }
    Values kept;
    Types types;
    for (size_t n = 1; n < reduce.results.size(); ++n)
      if (is_used(reduce.result(n), statement.body())) {
        kept.push_back(reduce.result(n));
        types.push_back(reduce.result(n)->type);
      }
    using enum Temporary::Layout;
    const auto layout = split.sparse ? Sparse : is_used(reduce.result(), statement.body()) ? DenseFlagged : Dense;
    const Values masks = split.sparse ? masks_of(dependence, reduce) : Values{};
    b.location = reduce.location;
    const Temporary temporary(b, layout, "", sizes, types, [&](const Vals& points) {
      Rewriter inner = outer.nested();
      for (size_t n = 0; n < indices.size(); ++n) inner.bind(indices[n], points[n].named(indices[n]->name) + lows[n]);
      Val present = demand(inner, dependence, reduce.result());
      for (Value* mask : masks) present = present & demand(inner, dependence, mask);
      return joined({present}, inner(kept));
    });
    Rewriter rest = outer.nested([&](Rewriter& inner, const Op& op) {
      if (&op != &reduce) return false;
      Vals subscripts;
      for (size_t n = 0; n < indices.size(); ++n) subscripts.push_back(inner(indices[n]) - lows[n]);
      const Vals found = temporary.read(b.boolean(true), subscripts);
      const Val identity = split.sparse ? identity_of(b, reduce.region(1)) : Val{};
      inner.bind(reduce.result(), found[0]);
      for (size_t n = 0; n < kept.size(); ++n)
        inner.bind(kept[n], identity.exists() ? b.select(found[0], found[1 + n], identity) : found[1 + n]);
      return true;
    });
    outer.bind_results(statement.op, rest.copy(statement.op));
  }

private:
  /// Outermost first.
  Values free_indices(const Op& reduce) {
    Values indices = dependence.of(reduce.result());
    std::ranges::sort(indices, [](const Value* a, const Value* b) {
      return a->region == b->region ? a->index < b->index : a->region->encloses(b->region);
    });
    return indices;
  }

  bool has_fixed_shape(const Op& reduce) {
    return std::ranges::none_of(free_indices(reduce), [&](const Value* index) {
      return dependence.is_inside(low_of(index)) || dependence.is_inside(high_of(index));
    });
  }

  /// Whether some tensor of the statement already spends memory on every value of the index.
  bool is_affordable(const Value* index) const {
    auto stores_all = [&](const Value* tensor, ValueSpan subscripts) {
      const Format& format = *tensor->type.format;
      for (const Level& level : format.levels) {
        if (level.kind != LevelKind::Dense) break;
        if (subscripts[level.dimension] == index) return true;
      }
      return false;
    };
    return stores_all(statement.destinations()[0], statement.subscripts()) ||
           std::ranges::any_of(reads_in(statement.op),
                               [&](const Op* read) { return stores_all(read->operands[0], Read{*read}.subscripts()); });
  }

  /// Whether sparse reads other than the one that drives the reduction confine the statement's indices too.
  bool joins_sparse_operands(const Op& reduce) {
    Values all = free_indices(reduce);
    unite(all, Loop{reduce}.indices());
    const Traversal whole = plan_traversal(dependence, support_of(dependence, Loop{reduce}.present(), all), all);
    const Traversal inner = plan_reduction(dependence, reduce);
    if (inner.nests.size() != 1 || inner.nests[0].conditions.empty()) return false;
    return std::ranges::any_of(free_indices(reduce), [&](Value* index) {
      return !contains(whole.swept(), index) && !dependence.on(inner.nests[0].conditions[0], index);
    });
  }

  /// Whether masks leave the reduction only sparse points of a matrix or a larger tensor.
  bool is_masked(const Op& reduce) {
    const Values indices = free_indices(reduce);
    if (indices.size() < 2) return false;
    Support support{{}};
    for (Value* mask : masks_of(dependence, reduce))
      support = intersection(support, support_of(dependence, mask, indices));
    return plan_traversal(dependence, support, indices).swept().empty();
  }

  std::optional<Split> find_in_dense() {
    const Values indices = statement.indices();
    std::vector<const Op*> reductions = statement.reductions();
    std::erase_if(reductions, [](const Op* reduce) { return is_tiny(*reduce); });
    const Op* leader = nullptr;
    for (const Op* reduce : reductions)
      if (includes(free_indices(*reduce), indices)) leader = reduce;
    for (const Op* reduce : reductions) {
      if (is_masked(*reduce)) return Split{reduce, true, "it is needed only at the entries of a mask"};
      if (joins_sparse_operands(*reduce)) return Split{reduce, true, "its terms come from several sparse operands"};
      if (!leader) return Split{reduce, false, "it has the same value at many points"};
      auto needs_it = [&](const Op* other) {
        return uses_result(other->operands, *reduce) || uses_result(captures(*other), *reduce);
      };
      if (std::ranges::any_of(reductions, needs_it)) return Split{reduce, false, "another reduction needs its result"};
      if (!share_loops(dependence, *leader, *reduce))
        return Split{reduce, false, "it runs over other entries than the next reduction"};
    }
    for (const Op* reduce : reductions)
      if (auto split = find_in(*reduce, indices, Loop{*reduce}.indices())) return split;
    return std::nullopt;
  }

  bool uses_result(const Values& roots, const Op& reduce) const {
    Values seen = roots;
    for (size_t n = 0; n < seen.size(); ++n) {
      const Op* op = seen[n]->op;
      if (op == &reduce) return true;
      if (op && dependence.is_inside(seen[n])) unite(seen, op->operands);
    }
    return false;
  }

  /// Looks at the reductions directly in a loop that enumerates `own` while `known` are fixed.
  std::optional<Split> find_in(const Op& op, const Values& known, const Values& own) {
    const Loop loop{op};
    Values all = known;
    unite(all, own);
    const Support support = support_of(dependence, loop.present(), own);
    const Values swept = plan_traversal(dependence, support, own).swept();
    for (const Op* reduce : loop.reductions()) {
      const Values free = free_indices(*reduce);
      if (reduce != generator && !is_tiny(*reduce) && has_fixed_shape(*reduce)) {
        if (free.empty() || (free.size() == 1 && all.size() > 1 && is_affordable(free[0])))
          return Split{reduce, false, "it has the same value at many points"};
        auto has_it = [&](const Conjunction& conjunction) { return contains(conjunction, reduce->result()); };
        const bool can_confine = std::ranges::any_of(support, has_it) &&
                                 std::ranges::any_of(free, [&](const Value* index) { return contains(swept, index); });
        if (!(generator && &op == &statement.op) && can_confine && confines_outer_indices(dependence, *reduce))
          return Split{reduce, true, "its terms find the points where the value is present"};
      }
      Values inner = reduce == generator ? all : Values{};
      unite(inner, Loop{*reduce}.indices());
      if (auto split = find_in(*reduce, all, inner)) return split;
    }
    return std::nullopt;
  }

  const Loop statement;
  Dependence dependence;
  const Op* generator = nullptr;
};

} // namespace

void split_reductions(Module& module, Context& context) {
  auto is_statement = [](const Op& op) { return op.has(Statement) && op.has(Writes) && !op.results.empty(); };
  for (;;) {
    bool found = false;
    walk(*module.body, [&](const Op& op) { found = found || (is_statement(op) && Splitter(op).find()); });
    if (!found) return;
    rewrite(module, [&](Rewriter& rewriter, const Op& op) {
      if (!is_statement(op)) return false;
      Splitter splitter(op);
      const std::optional<Split> split = splitter.find();
      if (!split) return false;
      context.diagnostics.remark("split-reductions", split->reduce->location,
                                 std::string("this reduction is stored in a ") + (split->sparse ? "sparse" : "dense") +
                                     " temporary: " + split->why);
      splitter.apply(rewriter, *split);
      return true;
    });
  }
}

} // namespace sparsec::passes
