// The op table, and queries on ops, regions and modules.
#include "ir/ir.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "ir/fold.h"

namespace sparsec::ir {
namespace {

constexpr OpInfo op_table[] = {
#define SPARSEC_OP(name, spelling, rule, regions, traits) {spelling, regions, traits},
#include "ir/ops.def"
#undef SPARSEC_OP
};

template <class T> T attribute_or_empty(const Attribute* attribute) {
  const T* found = attribute ? std::get_if<T>(attribute) : nullptr;
  return found ? *found : T{};
}

Op* find_named(const Region& region, std::string_view name) {
  for (const auto& op : region.ops)
    if (op->attributes.text("name") == name) return op.get();
  return nullptr;
}

} // namespace

const OpInfo& info(Opcode code) { return op_table[size_t(code)]; }

std::optional<Opcode> find_opcode(std::string_view spelling) {
  const auto* found = std::ranges::find(op_table, spelling, &OpInfo::spelling);
  return found == std::end(op_table) ? std::nullopt : std::optional(Opcode(found - op_table));
}

const Region* Value::home() const { return op ? op->parent : region; }
bool Value::is(Opcode code) const { return op && op->code == code; }

const Attribute* Attributes::find(std::string_view key) const {
  for (const Entry& entry : entries)
    if (entry.first == key) return &entry.second;
  return nullptr;
}

int64_t Attributes::integer(std::string_view key) const { return attribute_or_empty<int64_t>(find(key)); }
std::string Attributes::text(std::string_view key) const { return attribute_or_empty<std::string>(find(key)); }

std::vector<std::string> Attributes::list(std::string_view key) const {
  return attribute_or_empty<std::vector<std::string>>(find(key));
}

void Attributes::set(std::string_view key, Attribute value) {
  const auto found = std::ranges::find(entries, key, &Entry::first);
  if (found == entries.end()) entries.emplace_back(key, std::move(value));
  else found->second = std::move(value);
}

Value* Region::add_argument(Type type, std::string name) {
  const auto index = unsigned(arguments.size());
  return arguments.emplace_back(new Value{std::move(type), nullptr, this, index, {}, std::move(name)}).get();
}

Op& Region::append(std::unique_ptr<Op> op) {
  op->parent = this;
  return *ops.emplace_back(std::move(op));
}

std::span<Value* const> Region::yielded() const { return ops.back()->operands; }

bool Region::encloses(const Region* inner) const {
  while (inner && inner != this) inner = inner->parent ? inner->parent->parent : nullptr;
  return inner == this;
}

Value* Op::add_result(Type type) {
  const auto index = unsigned(results.size());
  return results.emplace_back(new Value{std::move(type), this, nullptr, index}).get();
}

Region& Op::add_region() {
  Region& region = *regions.emplace_back(std::make_unique<Region>());
  region.parent = this;
  return region;
}

bool Op::has_effects() const {
  if (has(Writes) || has(Isolated)) return true;
  if (!has(EffectsOfBody)) return false;
  for (const auto& region : regions)
    for (const auto& op : region->ops)
      if (op->code != Opcode::Yield && op->has_effects()) return true;
  return false;
}

Value* Module::constant(const Type& type, Constant value) {
  value = type.is_pointer() ? Constant{} : normalized(type.scalar, value);
  const uint64_t tag =
      uint64_t(type.kind) | uint64_t(type.scalar) << 8 | uint64_t(type.space) << 16 | uint64_t(type.lanes) << 24;
  auto& slot = constants[{tag, uint64_t(value.integer), std::bit_cast<uint64_t>(value.number.real()),
                          std::bit_cast<uint64_t>(value.number.imag())}];
  if (!slot) slot.reset(new Value{type, nullptr, nullptr, 0, value});
  return slot.get();
}

Op* Module::find_symbol(std::string_view name) const {
  if (Op* function = find_named(*body, name)) return function;
  const Region* device = kernels();
  return device ? find_named(*device, name) : nullptr;
}

Region* Module::kernels() const {
  for (const auto& op : body->ops)
    if (op->code == Opcode::DeviceModule) return &op->region();
  return nullptr;
}

std::vector<Value*> captures(const Op& op) {
  std::vector<Value*> found;
  std::unordered_set<const Value*> seen;
  for (const auto& region : op.regions)
    walk(*region, [&](const Op& inner) {
      for (Value* operand : inner.operands)
        if (!operand->constant && !region->encloses(operand->home()) && seen.insert(operand).second)
          found.push_back(operand);
    });
  return found;
}

} // namespace sparsec::ir
