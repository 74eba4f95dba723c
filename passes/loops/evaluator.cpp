// Computes a statement's values at one point.
#include "passes/loops/evaluator.h"

#include <utility>

#include "ir/text.h"
#include "passes/loops/accumulators.h"
#include "passes/loops/enumeration.h"

namespace sparsec::passes {

Site::Site(Rewriter& host, const Op& op, Diagnostics& diagnostics, PatternOrigins& patterns)
    : host(host), b(host.b), statement{op}, dependence(op), diagnostics(diagnostics), patterns(patterns) {
  for (const Op* read : reads_in(op))
    if (!storages.contains(read->operands[0])) open(read->operands[0]);
}

Storage& Site::open(Value* tensor) {
  Storage& opened = storages.insert_or_assign(tensor, Storage(host(tensor), sizes_of(tensor))).first->second;
  opened.written = contains(statement.destinations(), tensor);
  return opened;
}

void Site::use_tables() {
  for (const Op* read : reads_in(statement.op)) {
    Storage& storage = storages.at(read->operands[0]);
    if (storage.format().is_dense() || std::exchange(storage.uses_tables, true)) continue;
    if (storage.levels[0].has_positions()) storage.levels[0].make_directory(storage.handle, "as stored");
  }
}

Vals Site::sizes_of(const Value* tensor) const {
  Vals sizes;
  for (int d = 0; d < tensor->type.format->rank; ++d) sizes.push_back(max(host(size_of(tensor, d)), 0));
  return sizes;
}

Val Site::extent(const Value* index) const { return max(host(high_of(index)) - host(low_of(index)), 0); }

bool Site::has_host_bounds(const Value* index) const {
  return !dependence.is_inside(low_of(index)) && !dependence.is_inside(high_of(index));
}

std::string Site::out_of_range() const {
  return concat("line ", statement.op.location.line, ": a subscript of ", quoted_name(statement.destinations()[0]),
                " is out of range");
}

Val Site::residual(Value* root, const std::function<std::optional<bool>(const Value*)>& assume) {
  std::unordered_map<const Value*, Val> known;
  std::function<Val(Value*)> find;
  auto derive = [&](Value* value) -> Val {
    using enum Opcode;
    if (!dependence.is_inside(value)) return host(value);
    if (const std::optional<bool> assumed = assume(value)) return b.boolean(*assumed);
    const Op* op = value->op;
    if (!op) return {};
    if (op->code == Read || op->code == Reduce) {
      const Val needed = value->index == 0 ? find(op->code == Read ? op->operands[1] : Loop{*op}.present()) : Val{};
      return needed.exists() && needed.is(0) ? needed : Val{};
    }
    if (!op->has(Pure)) return {};
    Vals operands;
    for (Value* operand : op->operands) operands.push_back(find(operand));
    if (std::ranges::all_of(operands, &Val::exists))
      return b.create_one(op->code, operands, value->type, op->attributes);
    if (op->code == Select && operands[0].exists() && operands[0].known()) return operands[operands[0].is(1) ? 1 : 2];
    if (op->code == Select) return operands[1].same(operands[2]) ? operands[1] : Val{};
    if (value->type == Scalar::Bool && (op->code == And || op->code == Or))
      for (const Val operand : operands)
        if (operand.exists() && operand.is(op->code == Or)) return operand;
    return {};
  };
  find = [&](Value* value) {
    if (const auto found = known.find(value); found != known.end()) return found->second;
    const Val derived = derive(value);
    return known[value] = derived;
  };
  return find(root);
}

Evaluator::Evaluator(Site& site, const Rewriter& outer)
    : site(site), rewriter(outer.nested([this](Rewriter& own, const Op& op) {
        if (op.code == Opcode::Read) own.bind_results(op, read(Read{op}));
        if (op.code == Opcode::Reduce) fold(op);
        return op.code == Opcode::Read || op.code == Opcode::Reduce;
      })) {}

Vals Evaluator::operator()(ValueSpan values) {
  Vals computed;
  for (Value* value : values) computed.push_back((*this)(value));
  return computed;
}

Span Evaluator::locate(const Read& read) {
  const Vals subscripts = (*this)(read.subscripts());
  const Val valid = (*this)(read.valid());
  for (const Located& entry : located)
    if (site.have_one_pattern(entry.tensor, read.tensor()) &&
        std::ranges::equal(entry.subscripts, subscripts, &Val::same))
      return {entry.position, {}, valid};
  return site.storage(read.tensor()).locate(subscripts, valid);
}

Vals Evaluator::read(const Read& read) {
  const Span found = locate(read);
  return {found.any, site.storage(read.tensor()).value_at(found.first, found.any)};
}

void Evaluator::fold(const Op& reduce) {
  if (const auto ahead = site.folded_ahead.find(&reduce); ahead != site.folded_ahead.end()) return ahead->second(*this);
  const Enumeration terms(site, plan_reduction(site.dependence, reduce, true));
  const Accumulators accumulators(site, {&reduce});
  const Vals folded = terms.fold(*this, accumulators.identities, [&](Evaluator& at, Val owned, const Vals& so_far) {
    return accumulators.absorb(so_far, at, owned);
  });
  accumulators.bind_results(*this, folded);
}

} // namespace sparsec::passes
