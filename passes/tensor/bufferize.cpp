// Keeps all the states of a tensor in the handle of its declaration, and updates that in place. A statement that reads
// its destination at other points than the one it writes gets a copy to read. Leaves statements without results,
// marks declarations whose zeros nothing reads as `uninitialized`, and releases each temporary after its last use.
#include "passes/pipeline.h"
#include "passes/tensor/temporary.h"

namespace sparsec::passes {
namespace {

/// Whether the read is of just the element that the statement then replaces.
bool reads_in_place(const Op& statement, const Op& read) {
  const bool keeps_positions = Read{read}.format().is_dense() || statement.attributes.has("keeps_pattern");
  return statement.code == Opcode::Assign && keeps_positions && read.parent == &statement.region() &&
         std::ranges::equal(Read{read}.subscripts(), Loop{statement}.subscripts());
}

bool reads_behind_itself(const Op& op, const Value* destination) {
  return std::ranges::any_of(
      reads_in(op), [&](const Op* read) { return read->operands[0] == destination && !reads_in_place(op, *read); });
}

Val snapshot(Rewriter& rewriter, Value* tensor) {
  Builder& b = rewriter.b;
  Vals sizes;
  for (int d = 0; d < tensor->type.format->rank; ++d) sizes.push_back(rewriter(size_of(tensor, d)));
  const Val copy = b.create_one(Opcode::Blank, sizes, tensor->type);
  return assign_whole(b, {copy}, sizes, [&](const Vals& indices) {
    const Vals found = read_element(rewriter(tensor), b.boolean(true), indices);
    return Vals{tensor->type.format->is_dense() ? b.boolean(true) : found[0], found[1]};
  })[0];
}

bool copy_what_is_overwritten(Rewriter& rewriter, const Op& op, Diagnostics& diagnostics) {
  if (!op.has(Statement) || op.results.empty()) return false;
  std::unordered_map<const Value*, Val> copies;
  for (Value* destination : Loop{op}.destinations())
    if (reads_behind_itself(op, destination)) {
      diagnostics.remark("bufferize", op.location,
                         quoted_name(destination) + " is copied, because the statement reads what it overwrites");
      copies[destination] = snapshot(rewriter, destination);
    }
  Rewriter statement = rewriter.nested([&](Rewriter& inner, const Op& read) {
    if (read.code != Opcode::Read || !copies.contains(read.operands[0]) || reads_in_place(op, read)) return false;
    inner.bind_results(
        read, read_element(copies[read.operands[0]], inner(Read{read}.valid()), inner(Read{read}.subscripts())));
    return true;
  });
  rewriter.bind_results(op, statement.copy(op));
  return true;
}

bool is_declaration(const Op& op) {
  return op.code == Opcode::Input || op.code == Opcode::Output || op.code == Opcode::Blank;
}

/// Checks that each tensor operand is the latest state of a declared tensor, which is all that a handle can hold.
class ChainChecker {
public:
  explicit ChainChecker(Diagnostics& diagnostics) : diagnostics(diagnostics) {}

  void check(const Region& region) {
    for (const auto& argument : region.arguments) advance(argument.get());
    for (const auto& op : region.ops) {
      for (const Value* operand : op->operands)
        if (operand->type.is_tensor()) check_use(*op, operand);
      const auto before = latest;
      for (const auto& inner : op->regions) {
        latest = before;
        check(*inner);
      }
      for (const auto& result : op->results) advance(result.get());
    }
  }

private:
  void advance(const Value* value) {
    if (value->type.is_tensor()) latest[declaration_of(value)] = value;
  }

  void check_use(const Op& op, const Value* tensor) {
    const Op* declaration = declaration_of(tensor);
    if (!declaration && (op.has(Statement) || op.code == Opcode::Read))
      diagnostics.error(op.location, "a statement's tensors come from tensor.input, tensor.output or tensor.blank");
    else if (declaration && latest[declaration] != tensor)
      diagnostics.error(op.location, quoted_name(tensor) + " has been overwritten since this value of it");
  }

  Diagnostics& diagnostics;
  std::unordered_map<const Op*, const Value*> latest;
};

void use_handles(Module& module) {
  std::vector<Op*> ops;
  walk(*module.body, [&](Op& op) { ops.push_back(&op); });
  for (Op* op : ops)
    for (Value*& operand : op->operands)
      if (const Op* declaration = operand->type.is_tensor() ? declaration_of(operand) : nullptr)
        operand = declaration->result();
  for (Op* op : ops) {
    if ((op->has(Statement) && op->has(Writes)) || op->code == Opcode::Offload) op->results.clear();
    if (op->code == Opcode::Func) op->region().ops.back()->operands.clear();
  }
  remove_dead_code(*module.body);
}

bool uses(const Op& op, const Value* tensor) { return contains(op.operands, tensor) || contains(captures(op), tensor); }

bool overwrites_whole(const Op& op, const Value* tensor) {
  if (op.code != Opcode::Assign || op.attributes.has("keeps_pattern") || contains(captures(op), tensor)) return false;
  return !tensor->type.format->is_dense() || (Loop{op}.covers_destination() && is_constant(Loop{op}.present(), 1));
}

void plan_lifetimes(Region& region) {
  for (size_t n = 0; n < region.ops.size(); ++n) {
    Op& op = *region.ops[n];
    if (!op.has(Statement))
      for (const auto& inner : op.regions) plan_lifetimes(*inner);
    if (!is_declaration(op) || op.code == Opcode::Input) continue;
    std::vector<size_t> users;
    for (size_t later = n + 1; later < region.ops.size(); ++later)
      if (uses(*region.ops[later], op.result())) users.push_back(later);
    if (users.empty()) continue;
    if (overwrites_whole(*region.ops[users[0]], op.result())) op.attributes.set("uninitialized", 1);
    const Opcode last = region.ops[users.back()]->code;
    if (op.code != Opcode::Blank || last == Opcode::Release || last == Opcode::Yield) continue;
    auto release = std::make_unique<Op>(Op{Opcode::Release, op.location, {op.result()}});
    release->parent = &region;
    region.ops.insert(region.ops.begin() + long(users.back()) + 1, std::move(release));
  }
}

} // namespace

void bufferize(Module& module, Context& context) {
  ChainChecker(context.diagnostics).check(*module.body);
  if (context.diagnostics.has_errors()) return;
  rewrite(module, [&](Rewriter& rewriter, const Op& op) {
    return copy_what_is_overwritten(rewriter, op, context.diagnostics);
  });
  use_handles(module);
  plan_lifetimes(*module.body);
}

} // namespace sparsec::passes
