// Turns the tensor accesses of target regions into arithmetic on the tensors' arrays. Expects handles, as bufferize
// leaves them, and leaves no `omp.values`, `omp.locate`, `omp.entries` or `omp.entry`.
#include <map>

#include "passes/loops/storage.h"
#include "passes/openmp/region.h"
#include "passes/pipeline.h"

namespace sparsec::passes {
namespace {

/// The entries along the dimension of a tensor's last level. They hang from one position of the levels above the
/// dimension's first level, the `lead`. A number stands for a position of the lead, or if that holds blocks, for a
/// place in one of its blocks. Where no level can lead, it stands for a coordinate.
class Fiber {
public:
  Fiber(const Storage& storage, Vals subscripts) : storage(storage), subscripts(std::move(subscripts)) {
    const auto& levels = storage.levels;
    dimension = levels.back().dimension;
    depth = size_t(std::ranges::find(levels, dimension, &Level::dimension) - levels.begin());
  }

  Vals numbers(Val valid) const {
    Builder& b = *valid.builder;
    if (!has_lead()) return {b.i64(0), b.select(valid, storage.sizes[dimension], b.i64(0))};
    const Span parents = descend(storage.root, 0, depth, valid);
    const Val first = lead().first_child(parents.first), last = lead().first_child(parents.last);
    return {first * lead().block, b.select(valid, last, first) * lead().block};
  }

  Vals entry(Val number) {
    Builder& b = *number.builder;
    const Val always = b.boolean(true);
    Span span = storage.root;
    subscripts[dimension] = number;
    if (has_lead()) {
      const Val position = quotient(number, lead().block), start = lead().share_of(lead().coordinate(position));
      subscripts[dimension] = start + remainder(number, lead().block);
      span = {position, position + 1, always};
    }
    span = descend(span, has_lead() ? depth + 1 : 0, storage.levels.size(), always);
    return {span.any, span.first, subscripts[dimension]};
  }

private:
  const StoredLevel& lead() const { return storage.levels[depth]; }
  bool has_lead() const { return lead().unique && lead().split != Split::Remainder; }

  Span descend(Span span, size_t from, size_t to, Val valid) const {
    for (const StoredLevel& level : std::span(storage.levels).subspan(from, to - from))
      span = level.find(span, level.part_of(subscripts[level.dimension]), valid);
    return span;
  }

  const Storage& storage;
  Vals subscripts;
  int dimension;
  size_t depth;
};

Vals resolve(const Op& op, const Storage& storage, const Vals& operands) {
  if (op.code == Opcode::Elements) return {storage.values};
  const Vals subscripts = slice(operands, 2);
  if (op.code == Opcode::Entries) return Fiber(storage, subscripts).numbers(operands[1]);
  if (op.code == Opcode::Entry) return Fiber(storage, subscripts).entry(operands[1]);
  const Span found = storage.locate(subscripts, operands[1]);
  return {found.any, found.first};
}

} // namespace

void resolve_elements(Module& module, Context& context) {
  if (!has_target_region(module)) return;
  std::map<const Value*, Storage> storages; // of the region at hand
  rewrite(module, [&](Rewriter& rewriter, const Op& op) {
    if (op.has(OnTensor) && storages.contains(op.operands[0])) {
      rewriter.bind_results(op, resolve(op, storages.at(op.operands[0]), rewriter(op.operands)));
      return true;
    }
    if (op.code != Opcode::Offload) return false;
    storages.clear();
    for (Value* tensor : captures(op)) {
      if (!tensor->type.is_tensor()) continue;
      if (!op.results.empty() || !tensor->op || tensor->op != declaration_of(tensor)) {
        context.diagnostics.error(op.location, "resolve-elements comes between bufferize and plan-loops");
        break;
      }
      Vals sizes;
      for (int d = 0; d < tensor->type.format->rank; ++d) sizes.push_back(rewriter(size_of(tensor, d)));
      storages.try_emplace(tensor, rewriter(tensor), sizes);
    }
    return false;
  });
}

} // namespace sparsec::passes
