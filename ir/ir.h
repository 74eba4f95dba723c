// The SSA IR: a module holds ops, an op holds regions, and a region is one block of ops with arguments.
#pragma once
#include <array>
#include <complex>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ir/location.h"
#include "ir/type.h"

namespace sparsec::ir {

enum Trait : unsigned {
  Pure = 1 << 0,          // its results depend on its operands alone
  Commutes = 1 << 1,      // its two operands may swap
  Function = 1 << 2,      // a function of the math library
  Writes = 1 << 3,        // stays even if its results are unused
  EffectsOfBody = 1 << 4, // stays if an op in its regions must
  Isolated = 1 << 5,      // its regions use no value from outside
  Statement = 1 << 6,     // a tensor statement, whose regions become device code
  Host = 1 << 7,          // only in host code
  Device = 1 << 8,        // its regions are device code
  Positional = 1 << 9,    // differs between threads
  Convergent = 1 << 10,   // threads execute it together
  OnTensor = 1 << 11,     // device code that takes a tensor of the host
};

enum class Opcode : uint8_t {
#define SPARSEC_OP(name, spelling, rule, regions, traits) name,
#include "ir/ops.def"
#undef SPARSEC_OP
};

struct OpInfo {
  std::string_view spelling;
  unsigned regions;
  unsigned traits;
};

const OpInfo& info(Opcode code);
std::optional<Opcode> find_opcode(std::string_view spelling);

/// A bool, an integer (sign- or zero-extended as its type says) or a null pointer is in `integer`; a float, already
/// rounded to its type, or a complex number is in `number`. A vector has it in every lane.
struct Constant {
  int64_t integer = 0;
  std::complex<double> number;
};

struct Op;
struct Region;

/// A result of an op, an argument of a region, or a constant. Equal constants of a module are one value.
struct Value {
  Type type;
  Op* op = nullptr;         // whose result this is
  Region* region = nullptr; // whose argument this is
  unsigned index = 0;       // among those results or arguments
  std::optional<Constant> constant;
  std::string name; // a hint for the printer

  /// The region where the value comes into scope; null for a constant.
  const Region* home() const;
  bool is(Opcode code) const;
};

/// A flag is the integer 1.
using Attribute = std::variant<int64_t, std::string, std::vector<std::string>>;

class Attributes {
public:
  using Entry = std::pair<std::string, Attribute>;

  Attributes() = default;
  Attributes(std::initializer_list<Entry> entries) : entries(entries) {}

  const Attribute* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }
  /// An attribute that is missing reads as 0 or as empty.
  int64_t integer(std::string_view key) const;
  std::string text(std::string_view key) const;
  std::vector<std::string> list(std::string_view key) const;
  void set(std::string_view key, Attribute value);

  auto begin() const { return entries.begin(); }
  auto end() const { return entries.end(); }
  bool empty() const { return entries.empty(); }
  bool operator==(const Attributes&) const = default;

private:
  std::vector<Entry> entries;
};

struct Region {
  Op* parent = nullptr;
  std::vector<std::unique_ptr<Value>> arguments;
  std::vector<std::unique_ptr<Op>> ops;

  Value* argument(size_t n) const { return arguments[n].get(); }
  Value* add_argument(Type type, std::string name = {});
  Op& append(std::unique_ptr<Op> op);
  /// The operands of the closing `yield`.
  std::span<Value* const> yielded() const;
  /// Whether `inner` is this region or lies within it.
  bool encloses(const Region* inner) const;
};

struct Op {
  Opcode code;
  Location location;
  std::vector<Value*> operands;
  std::vector<std::unique_ptr<Value>> results;
  Attributes attributes;
  std::vector<std::unique_ptr<Region>> regions;
  Region* parent = nullptr;

  bool has(Trait trait) const { return (info(code).traits & trait) != 0; }
  Value* result(size_t n = 0) const { return results[n].get(); }
  Region& region(size_t n = 0) const { return *regions[n]; }
  Value* add_result(Type type);
  Region& add_region();
  /// Whether the op must stay when nothing uses its results.
  bool has_effects() const;
};

struct Module {
  std::unique_ptr<Region> body = std::make_unique<Region>(); // funcs and the device module; no yield
  std::string target;                                        // set once a pass has committed to one
  std::vector<std::shared_ptr<const SourceFile>> files;      // that locations point to

  /// `value` is wrapped or rounded to the type first.
  Value* constant(const Type& type, Constant value);
  /// The func or kernel of this name.
  Op* find_symbol(std::string_view name) const;
  /// The region of the device module, if there is one.
  Region* kernels() const;

private:
  std::map<std::array<uint64_t, 4>, std::unique_ptr<Value>> constants;
};

/// Calls `visit` on each op of the region in order, an op before those in its regions.
template <class Visit> void walk(const Region& region, const Visit& visit) {
  for (const auto& op : region.ops) {
    visit(*op);
    for (const auto& inner : op->regions) walk(*inner, visit);
  }
}

/// The values that the op's regions use and that are defined outside it, in order of first use; no constants.
std::vector<Value*> captures(const Op& op);

} // namespace sparsec::ir
