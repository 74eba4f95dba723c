// Recognizes a reduction over two sparse matrices under a sparse mask.
#include "passes/assembly/masked_product.h"

#include "passes/tensor/support.h"

namespace sparsec::passes {
namespace {

/// Whether the read is of a whole sparse matrix without blocks, at these two indices in either order.
bool joins(const Op& op, const Value* first, const Value* second) {
  if (op.code != Opcode::Read) return false;
  const Read read{op};
  const Format& format = read.format();
  if (format.rank != 2 || format.levels.size() != 2 || format.sparse_depth() != 2) return false;
  const ValueSpan subscripts = read.subscripts();
  return contains(subscripts, first) && contains(subscripts, second) && spans(subscripts[0], read.tensor(), 0) &&
         spans(subscripts[1], read.tensor(), 1);
}

/// A read at these two indices without which the loop has no value.
const Op* required_read(Dependence& dependence, const Op& loop, Value* first, Value* second) {
  const Support support = support_of(dependence, Loop{loop}.present(), Values{first, second});
  if (support.empty()) return nullptr;
  for (const Value* condition : support[0]) {
    auto has_it = [&](const Conjunction& conjunction) { return contains(conjunction, condition); };
    if (joins(*condition->op, first, second) && std::ranges::all_of(support, has_it)) return condition->op;
  }
  return nullptr;
}

/// Conditions that hold wherever this one does.
Values consequences_of(Dependence& dependence, Value* condition) {
  Values found{condition};
  for (size_t n = 0; n < found.size(); ++n) {
    if (!found[n]->op || !dependence.is_inside(found[n])) continue;
    const Op& op = *found[n]->op;
    if (op.code == Opcode::And) unite(found, op.operands);
    if (op.code == Opcode::Select && is_constant(op.operands[2], 0)) unite(found, ValueSpan(op.operands).first(2));
    if (op.code == Opcode::Read && found[n]->index == 0) unite(found, Values{Read{op}.valid()});
  }
  return found;
}

void add_conditions(Dependence& dependence, MaskedProduct& product, const Op& loop) {
  auto is_known_at_entry = [&](Value* value) {
    return includes(Values{product.x, product.y}, dependence.of(value)) && !involves_reduction(dependence, value);
  };
  for (Value* condition : consequences_of(dependence, Loop{loop}.present())) {
    if (is_known_at_entry(condition)) product.gates.push_back(condition);
    if (!condition->is(Opcode::Lt) && !condition->is(Opcode::Le)) continue;
    Value *left = condition->op->operands[0], *right = condition->op->operands[1];
    if ((left == product.z && is_known_at_entry(right)) || (right == product.z && is_known_at_entry(left)))
      product.limits.push_back(condition);
  }
}

int outer_dimension(const Op& read) { return Read{read}.format().levels[0].dimension; }

/// The product that walks the pivot's entries as they are stored.
MaskedProduct around(const Op& pivot, const Op& first, const Op& second) {
  const ValueSpan indices = Read{pivot}.subscripts();
  MaskedProduct product{.pivot = &pivot, .near = &first, .far = &second};
  product.x = indices[outer_dimension(pivot)];
  product.y = indices[1 - outer_dimension(pivot)];
  if (!contains(Read{first}.subscripts(), product.x)) std::swap(product.near, product.far);
  product.z = Read{*product.near}.subscripts()[1 - dimension_of(*product.near, product.x)];
  return product;
}

int transpositions_in(const MaskedProduct& product) {
  return (dimension_of(*product.near, product.x) != outer_dimension(*product.near)) +
         (dimension_of(*product.far, product.y) != outer_dimension(*product.far));
}

/// The product of a reduction over k at the points (i, j) of the loop around it.
std::optional<MaskedProduct> product_at(Dependence& dependence, const Op& loop, const Op& reduce, const Values& ijk) {
  const Op* mask = required_read(dependence, loop, ijk[0], ijk[1]);
  const Op* left = required_read(dependence, reduce, ijk[0], ijk[2]);
  const Op* right = required_read(dependence, reduce, ijk[1], ijk[2]);
  auto fits = [&](const Op* read) { return read && Read{*read}.format().index == Read{*mask}.format().index; };
  if (!mask || !fits(left) || !fits(right)) return std::nullopt;
  MaskedProduct product = around(*mask, *left, *right);
  product.reduce = &reduce;
  return product;
}

std::optional<MaskedProduct> product_in(Dependence& dependence, const Op& loop, const Op& reduce) {
  Values indices = dependence.of(reduce.result());
  if (indices.size() != 2 || Loop{reduce}.indices().size() != 1) return std::nullopt;
  unite(indices, Loop{reduce}.indices());
  return product_at(dependence, loop, reduce, indices);
}

/// The op of a fold that is one operator on its two arguments.
const Op* operator_of(const Op& reduce) {
  const Region& combine = reduce.region(1);
  const Op* op = combine.arguments.size() == 2 ? combine.yielded()[0]->op : nullptr;
  const bool is_plain = op && op->has(Commutes) && op->operands[0] != op->operands[1] &&
                        op->operands[0]->region == &combine && op->operands[1]->region == &combine;
  return is_plain ? op : nullptr;
}

/// Whether folding the inner reduction's terms straight into the outer one gives the same value.
bool can_flatten(Dependence& dependence, const Op& outer, const Op& inner) {
  const Op *first = operator_of(outer), *second = operator_of(inner);
  if (!first || !second || first->code != second->code || Loop{outer}.values()[0] != inner.result(1)) return false;
  Value* present = Loop{outer}.present();
  // Another reduction in the condition would be repeated for each term.
  return Loop{outer}.reductions().size() == 1 && contains(consequences_of(dependence, present), inner.result()) &&
         !contains(ingredients_of(dependence, present), inner.result(1));
}

void find_below(Dependence& dependence, const Op& loop, std::vector<MaskedProduct>& found) {
  // The reductions of a dense assignment are the segments of its own fold.
  const bool has_points = loop.code != Opcode::Assign || !loop.operands[0]->type.format->is_dense();
  for (const Op* reduce : Loop{loop}.reductions()) {
    std::optional<MaskedProduct> product = has_points ? product_in(dependence, loop, *reduce) : std::nullopt;
    if (!product) {
      find_below(dependence, *reduce, found);
      continue;
    }
    add_conditions(dependence, *product, loop);
    add_conditions(dependence, *product, *reduce);
    found.push_back(std::move(*product));
  }
}

} // namespace

int dimension_of(const Op& read, const Value* index) { return Read{read}.subscripts()[1] == index; }

std::optional<MaskedProduct> find_masked_total(Dependence& dependence) {
  const Loop statement{dependence.statement};
  if (statement.op.code != Opcode::Assign || !statement.indices().empty() || statement.reductions().size() != 1)
    return std::nullopt;
  const Op& total = *statement.reductions()[0];
  const Loop loop{total};
  std::optional<MaskedProduct> masked;
  if (loop.indices().size() == 3) masked = product_at(dependence, total, total, loop.indices());
  if (loop.indices().size() == 2 && !loop.reductions().empty() && can_flatten(dependence, total, *loop.reductions()[0]))
    masked = product_in(dependence, total, *loop.reductions()[0]);
  if (!masked) return std::nullopt;

  // In one fold over triples the three reads are peers, so any of them can be the pivot.
  const std::vector<MaskedProduct> choices{*masked, around(*masked->near, *masked->pivot, *masked->far),
                                           around(*masked->far, *masked->pivot, *masked->near)};
  MaskedProduct product = *std::ranges::min_element(choices, {}, transpositions_in);
  product.reduce = masked->reduce;
  product.total = &total;
  add_conditions(dependence, product, total);
  if (product.reduce != &total) add_conditions(dependence, product, *product.reduce);
  return product;
}

std::vector<MaskedProduct> find_masked_products(Dependence& dependence) {
  std::vector<MaskedProduct> found;
  find_below(dependence, dependence.statement, found);
  return found;
}

} // namespace sparsec::passes
