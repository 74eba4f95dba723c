// Which of a sparse assignment's reads can be walked together, and what their entries say about its presence.
#include "passes/assembly/merge_operands.h"

namespace sparsec::passes {
namespace {

Values in_level_order(const Format& format, ValueSpan subscripts) {
  Values indices;
  for (const Level& level : format.levels) indices.push_back(subscripts[level.dimension]);
  return indices;
}

bool is_unblocked(const Format& format) {
  return std::ranges::all_of(format.levels, [](const Level& level) { return level.split == Split::Whole; });
}

} // namespace

bool lists_entries(const Format& format) { return is_unblocked(format) && format.sparse_depth() == format.rank; }

bool has_dense_rows(const Format& format) {
  return format.rank == 2 && lists_entries(format) && format.levels[0].kind == LevelKind::Dense;
}

Values level_indices(const Loop& statement, const Op& op) {
  if (op.code != Opcode::Read) return {};
  const Read read{op};
  if (!lists_entries(read.format()) || !std::ranges::is_permutation(read.subscripts(), statement.subscripts()))
    return {};
  for (int d = 0; d < read.format().rank; ++d)
    if (!spans(read.subscripts()[d], read.tensor(), d)) return {};
  return in_level_order(read.format(), read.subscripts());
}

Values level_indices(const Loop& statement) {
  const Format& format = *statement.destinations()[0]->type.format;
  const bool fits = statement.op.code == Opcode::Assign && format.rank <= 2 && is_unblocked(format);
  return fits && statement.covers_destination() ? in_level_order(format, statement.subscripts()) : Values{};
}

PointOperands::PointOperands(Site& site, const std::function<bool(const Values&)>& accept) : site(site) {
  for (const auto& op : site.statement.body().ops) {
    const Values indices = level_indices(site.statement, *op);
    if (indices.empty() || !accept(indices)) continue;
    const Value* tensor = Read{*op}.tensor();
    const auto same = std::ranges::find_if(
        list, [&](const PointOperand& operand) { return operand.tensor == tensor && operand.indices == indices; });
    if (same == list.end()) list.push_back({tensor, indices, {op.get()}});
    else same->reads.push_back(op.get());
  }
}

std::optional<size_t> PointOperands::find(const Op* read) const {
  for (size_t n = 0; n < list.size(); ++n)
    if (std::ranges::count(list[n].reads, read) > 0) return n;
  return std::nullopt;
}

PointOperands::Bound PointOperands::presence(const Vals& stored, const Vals& missing) const {
  using enum Opcode;
  const Val never = site.b.zero(stored[0].type()), always = !never;
  bool exact = true;
  std::map<std::pair<const Value*, bool>, Val> known;
  std::function<Val(const Value*, bool)> may_be;
  auto derive = [&](const Value* value, bool wanted) {
    if (value->constant) return is_constant(value, wanted) ? always : never;
    auto operand = [&](size_t n, bool truth) { return may_be(value->op->operands[n], truth); };
    if (value->is(Not)) return operand(0, !wanted);
    if (value->is(And) || value->is(Or)) {
      const Val first = operand(0, wanted), second = operand(1, wanted);
      return value->is(And) == wanted ? first & second : first | second;
    }
    if (value->is(Select)) {
      const Val holds = operand(0, true), yes = holds & operand(1, wanted);
      const Val fails = operand(0, false);
      return yes | (fails & operand(2, wanted));
    }
    if (value->is(Opcode::Read) && value->index == 0) {
      if (const auto n = find(value->op))
        return wanted ? stored[*n] & operand(1, true) : missing[*n] | operand(1, false);
      if (passes::Read{*value->op}.format().is_dense()) return operand(1, wanted);
    }
    exact = false;
    return always;
  };
  may_be = [&](const Value* value, bool wanted) {
    if (const auto found = known.find({value, wanted}); found != known.end()) return found->second;
    const Val derived = derive(value, wanted);
    return known[{value, wanted}] = derived;
  };
  const Val may = may_be(site.statement.present(), true);
  return {may, exact};
}

PointOperands::Bound PointOperands::presence(const Vals& stored) const {
  Vals missing;
  for (const Val one : stored) missing.push_back(!one);
  return presence(stored, missing);
}

bool PointOperands::confine_statement() const {
  return !list.empty() && presence(Vals(size(), site.b.boolean(false))).may.is(0);
}

bool PointOperands::decide_presence() const { return presence(Vals(size(), site.b.boolean(false))).exact; }

bool PointOperands::imply_presence() const {
  const auto [may, exact] = presence(Vals(size(), site.b.boolean(true)));
  return exact && may.is(1);
}

bool PointOperands::needs(const Value* index) const {
  const Region& body = site.statement.body();
  bool needed = contains(site.statement.values(), index);
  walk(body,
       [&](const Op& op) { needed |= &op != body.ops.back().get() && !find(&op) && contains(op.operands, index); });
  return needed;
}

void PointOperands::bind(Evaluator& at, const Vals& stored, const Vals& elements) const {
  // In the statement's order, since whether a read is valid may depend on earlier ones.
  for (const auto& op : site.statement.body().ops)
    if (const auto n = find(op.get())) {
      at.bind(op->result(0), stored[*n] & at(Read{*op}.valid()));
      at.bind(op->result(1), elements[*n]);
    }
}

} // namespace sparsec::passes
