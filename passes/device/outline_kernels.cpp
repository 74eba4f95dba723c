// Moves the body of each launch into a kernel of the module's one device module. What the body captures becomes its
// parameters, and launches of one function with equal bodies share a kernel. Leaves no `launch`, and no `fail` in
// device code.
#include <algorithm>
#include <utility>

#include "ir/rewriter.h"
#include "ir/text.h"
#include "passes/pipeline.h"

namespace sparsec::passes {
namespace {

using namespace ir;

/// Whether two regions differ only in names and locations.
bool is_same(const Region& a, const Region& b, std::unordered_map<const Value*, const Value*>& twins) {
  auto pair_up = [&](const auto& x, const auto& y) {
    twins[x.get()] = y.get();
    return x->type == y->type;
  };
  auto same_value = [&](const Value* x, const Value* y) { return x->constant ? x == y : twins[x] == y; };
  auto same_region = [&](const auto& x, const auto& y) { return is_same(*x, *y, twins); };
  auto same_op = [&](const auto& x, const auto& y) {
    return x->code == y->code && x->attributes == y->attributes &&
           std::ranges::equal(x->operands, y->operands, same_value) &&
           std::ranges::equal(x->regions, y->regions, same_region) &&
           std::ranges::equal(x->results, y->results, pair_up);
  };
  return std::ranges::equal(a.arguments, b.arguments, pair_up) && std::ranges::equal(a.ops, b.ops, same_op);
}

class Outliner {
public:
  explicit Outliner(Module& module) : module(module) {}

  void outline_in(Region& region, const std::string& function) {
    for (size_t n = 0; n < region.ops.size(); ++n) {
      Op& op = *region.ops[n];
      if (op.code == Opcode::Launch) {
        n += lower_failures(op, n);
        outline(op, function);
      } else {
        for (const auto& inner : op.regions) outline_in(*inner, function);
      }
    }
  }

private:
  /// A thread fails by storing its message's code. Gives the number of host ops put before the launch.
  size_t lower_failures(Op& launch, size_t place) {
    Region prologue;
    Builder host(module, prologue);
    host.location = launch.location;
    Val word;
    walk(launch.region(), [&](Op& op) {
      if (op.code != Opcode::Fail) return;
      if (!word.exists()) word = host.create_one(Opcode::FaultWord, {}, Type::pointer(Scalar::I32)).named("fault");
      const Val code = host.create_one(Opcode::FaultCode, {}, Scalar::I32, std::exchange(op.attributes, {}));
      op.code = Opcode::Store;
      op.operands = {word.value, host.i32(0).value, host.boolean(true).value, code.value};
    });
    for (const auto& op : prologue.ops) op->parent = launch.parent;
    auto& ops = launch.parent->ops;
    ops.insert(ops.begin() + long(place), std::make_move_iterator(prologue.ops.begin()),
               std::make_move_iterator(prologue.ops.end()));
    return prologue.ops.size();
  }

  void outline(Op& launch, const std::string& function) {
    const std::vector<Value*> captured = captures(launch);
    auto kernel = std::make_unique<Op>(Op{Opcode::Kernel, launch.location});
    kernel->regions = std::exchange(launch.regions, {});
    Region& body = kernel->region();
    body.parent = kernel.get();
    std::unordered_map<const Value*, Value*> parameters;
    for (const Value* value : captured) parameters[value] = body.add_argument(value->type, value->name);
    walk(body, [&](Op& op) {
      for (Value*& operand : op.operands)
        if (const auto found = parameters.find(operand); found != parameters.end()) operand = found->second;
    });
    kernel->attributes = {{"name", ""}, {"function", function}};
    for (const auto& [key, value] : launch.attributes) kernel->attributes.set(key, value);

    launch.code = Opcode::Dispatch;
    launch.operands.insert(launch.operands.end(), captured.begin(), captured.end());
    launch.attributes = {{"kernel", add(std::move(kernel), function)}};
  }

  /// Gives the name of the kernel, or of an equal one that the module has.
  std::string add(std::unique_ptr<Op> kernel, const std::string& function) {
    if (!module.kernels()) module.body->append(std::make_unique<Op>(Op{Opcode::DeviceModule})).add_region();
    for (const auto& other : module.kernels()->ops) {
      std::unordered_map<const Value*, const Value*> twins;
      kernel->attributes.set("name", other->attributes.text("name"));
      if (kernel->attributes == other->attributes && is_same(kernel->region(), other->region(), twins))
        return other->attributes.text("name");
    }
    std::string name;
    do name = concat(function, "_kernel", next_number[function]++);
    while (module.find_symbol(name));
    kernel->attributes.set("name", name);
    module.kernels()->append(std::move(kernel));
    return name;
  }

  Module& module;
  std::unordered_map<std::string, int> next_number;
};

} // namespace

void outline_kernels(Module& module, Context&) {
  Outliner outliner(module);
  for (size_t n = 0; n < module.body->ops.size(); ++n)
    if (const Op& op = *module.body->ops[n]; op.code == Opcode::Func)
      outliner.outline_in(op.region(), op.attributes.text("name"));
}

} // namespace sparsec::passes
