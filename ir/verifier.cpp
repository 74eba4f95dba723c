// Checks what holds for all ops alike: the links between them, scopes, regions, and where an op may stand.
#include "ir/verifier.h"

#include <memory_resource>
#include <unordered_set>

#include "ir/target.h"
#include "ir/text.h"
#include "ir/verifier_rules.h"

namespace sparsec::ir {
namespace {

template <class... Parts> void require(bool holds, const Op& op, const Parts&... message) {
  if (!holds) throw Violation{&op, concat(message...)};
}

/// Why no value can have this type; empty if one can.
std::string_view type_problem(const Type& type) {
  if (type.is_vector() && is_complex(type.scalar)) return "a vector has no complex lanes";
  if (type.scalar == Scalar::Pattern && (!type.is_tensor() || type.format->is_dense() || type.format->pads()))
    return "only a sparse tensor that does not pad is a pattern";
  return {};
}

Place place_inside(const Op& op, Place outside) {
  if (op.code == Opcode::Func) return Place::Host;
  if (op.code == Opcode::DeviceModule) return Place::DeviceModule;
  return op.has(Statement) ? Place::Statement : op.has(Device) ? Place::Device : outside;
}

/// Isolated ops stand only where no value is in scope, so their isolation needs no check of its own.
void check_place(const Op& op, Place place) {
  if (op.code == Opcode::Kernel) return require(place == Place::DeviceModule, op, "must be in the device module");
  if (op.has(Isolated)) return require(place == Place::Module, op, "must be at the top of the module");
  require(place != Place::Module && place != Place::DeviceModule, op, "must be in a func or a kernel");
  if (op.has(Host) || op.has(Statement)) require(place == Place::Host, op, "must be in host code");
  if (op.has(Positional) || op.has(Convergent) || op.has(OnTensor))
    require(place == Place::Device, op, "must be in device code");
}

class Verifier {
public:
  explicit Verifier(const Module& module) : module(module) {}

  void run() {
    // Kernels come first, so that a dispatch can trust the kernel that it names.
    const Op* device_module = nullptr;
    for (const auto& op : module.body->ops) {
      if (op->code != Opcode::DeviceModule) continue;
      require(!device_module, *op, "is the second of its module");
      device_module = op.get();
      check(*op, *module.body, Place::Module);
    }
    for (const auto& op : module.body->ops)
      if (op.get() != device_module) check(*op, *module.body, Place::Module);
  }

private:
  void check(const Op& op, const Region& parent, Place place) {
    require(op.parent == &parent, op, "is not linked to its region");
    check_place(op, place);
    for (size_t n = 0; n < op.operands.size(); ++n) check_use(op, n, place);

    unsigned regions = info(op.code).regions;
    require(op.regions.size() == regions, op, "takes ", regions, " regions, not ", op.regions.size());
    for (const auto& region : op.regions) check(*region, op, place_inside(op, place));

    for (size_t n = 0; n < op.results.size(); ++n) {
      require(op.result(n)->op == &op && op.result(n)->index == n, op, "is not linked to result ", n);
      define(*op.result(n), op, place);
    }
    check_rule(module, op, place);
    if (op.code == Opcode::Func || op.code == Opcode::Kernel) {
      std::string name = op.attributes.text("name");
      require(symbols.insert(name).second, op, "has the name '", name, "', which is taken");
    }
  }

  void check(const Region& region, const Op& owner, Place place) {
    require(region.parent == &owner, owner, "is not linked to its regions");
    size_t outer_values = in_order.size();
    for (size_t n = 0; n < region.arguments.size(); ++n) {
      const Value& argument = *region.argument(n);
      require(argument.region == &region && argument.index == n, owner, "is not linked to argument ", n);
      define(argument, owner, place);
    }
    for (const auto& op : region.ops) {
      require(op->code != Opcode::Yield || op == region.ops.back(), *op, "must be the last op of its region");
      check(*op, region, place);
    }
    bool yields = !region.ops.empty() && region.ops.back()->code == Opcode::Yield;
    require(yields || place == Place::DeviceModule, owner, "has a region that does not end in 'yield'");
    for (; in_order.size() > outer_values; in_order.pop_back()) in_scope.erase(in_order.back());
  }

  void check_use(const Op& op, size_t n, Place place) const {
    const Value* value = op.operands[n];
    require(value != nullptr, op, "lacks operand ", n);
    if (!in_scope.contains(value)) {
      require(value->constant.has_value(), op, "uses a value that is not in scope, as operand ", n);
      check_type(value->type, op);
    }
    if (!value->type.is_tensor() || op.code == Opcode::Read) return;
    require(place == Place::Host || op.has(OnTensor), op, "uses a tensor outside host code");
    require(!value->is(Opcode::Define), op, "uses a 'tensor.define', which only 'read' may do");
  }

  static void check_type(const Type& type, const Op& op) {
    if (std::string_view problem = type_problem(type); !problem.empty())
      throw Violation{&op, concat("has a value of type ", spelling(type), ", but ", problem)};
  }

  void define(const Value& value, const Op& op, Place place) {
    check_type(value.type, op);
    require(!value.type.is_tensor() || place == Place::Host, op, "has a tensor outside host code");
    require(value.type.space == Space::Global || place == Place::Device, op,
            "has a shared or private pointer outside device code");
    in_scope.insert(&value);
    in_order.push_back(&value);
  }

  const Module& module;
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_set<const Value*> in_scope{&arena};
  std::vector<const Value*> in_order; // the same values, innermost last
  std::unordered_set<std::string> symbols;
};

} // namespace

bool verify(const Module& module, Diagnostics& diagnostics) {
  if (!module.target.empty() && !find_target(module.target)) {
    diagnostics.error({}, concat("there is no target '", module.target, "'"));
    return false;
  }
  try {
    Verifier(module).run();
    return true;
  } catch (const Violation& violation) {
    const Op& op = *violation.op;
    diagnostics.error(op.location, concat("'", info(op.code).spelling, "' ", violation.message));
    return false;
  }
}

} // namespace sparsec::ir
