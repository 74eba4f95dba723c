// Builds IR so that the emitting code reads like the code it stands for. The builder holds the location and the
// insertion point, folds constants and identities, reuses equal pure ops, and leaves on the host whatever arithmetic
// in a statement or a launch depends on host values alone.
#pragma once
#include <concepts>
#include <functional>
#include <unordered_map>

#include "ir/ir.h"

namespace sparsec::ir {

class Builder;

/// A value together with its builder, so that operators can emit ops. C++ leaves the order of operands unspecified:
/// where two siblings both emit, name them first.
struct Val {
  Builder* builder = nullptr;
  Value* value = nullptr;

  bool exists() const { return value != nullptr; }
  const Type& type() const { return value->type; }
  Scalar scalar() const { return value->type.scalar; }
  bool same(Val other) const { return value == other.value; }
  /// The value of an integer or bool constant.
  std::optional<int64_t> known() const;
  bool is(int64_t integer) const { return known() == integer; }
  /// Converted to this element type.
  Val to(Scalar element) const;
  /// Gives the printer a name for it, unless it has one.
  Val named(std::string_view name) const;
  /// Loads an element that the kernel does not write.
  Val operator[](Val index) const;
};

using Vals = std::vector<Val>;
using Types = std::vector<Type>;

/// Fills a region: takes its arguments, and gives what it yields.
using Body = std::function<Vals(const Vals&)>;

struct RegionSpec {
  Types arguments;
  Body body;
};

struct Access {
  Val mask;               // none: always
  int lanes = 1;          // of a load
  bool constant = false;  // the kernel does not write this memory
  bool streaming = false; // used once
  bool aligned = false;   // to the size of the vector
};

class Builder {
public:
  /// Appends to `region`.
  Builder(Module& module, Region& region);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Module& module;
  Location location; // of the ops to come

  Val wrap(Value* value) { return {this, value}; }

  // Any op. `create` may fold it, so it gives values and not an op.
  Vals create(Opcode code, const Vals& operands, const Types& results, Attributes attributes = {});
  Val create_one(Opcode code, const Vals& operands, const Type& result, Attributes attributes = {});
  /// An op with regions, each closed by a yield of what its body gives. `results` may look at the finished op.
  Vals create(Opcode code, const Vals& operands, Attributes attributes, const std::vector<RegionSpec>& regions,
              const std::function<Types(const Op&)>& results = {});

  // Constants, of scalar or vector type.
  Val integer(const Type& type, int64_t value);
  Val real(const Type& type, double value);
  Val boolean(bool value) { return integer(Scalar::Bool, value); }
  Val i32(int64_t value) { return integer(Scalar::I32, value); }
  Val i64(int64_t value) { return integer(Scalar::I64, value); }
  /// Zero, false or the null pointer.
  Val zero(const Type& type) { return integer(type, 0); }

  /// Any op of the arithmetic section whose result type follows from its operands. A scalar beside a vector is spread.
  Val apply(Opcode code, Vals operands);
  Val select(Val condition, Val yes, Val no);
  Vals select(Val condition, const Vals& yes, const Vals& no);
  Val bitcast(Val value, const Type& type) { return create_one(Opcode::Bitcast, {value}, type); }
  Val splat(Val value, int lanes);
  Val vector(const Vals& elements);
  /// Lane `at`, or `lanes` of them from there. A scalar is the same in every lane.
  Val extract(Val vector, int at, int lanes = 1);

  Val offset(Val pointer, Val index);
  Val offset_bytes(Val pointer, Val bytes);
  Val load(Val pointer, Val index, const Access& access = {});
  void store(Val pointer, Val index, Val value, const Access& access = {});
  Val atomic(std::string_view kind, Val pointer, Val index, Val value);
  Val local(Scalar element, int64_t count, Space space);

  // Control flow. A constant condition emits only the branch taken.
  void if_(Val condition, const std::function<void()>& yes, const std::function<void()>& no = {});
  Vals choose(Val condition, const std::function<Vals()>& yes, const std::function<Vals()>& no);
  void for_(Val low, Val high, Val step, const std::function<void(Val)>& body);
  /// A loop stays rolled unless `unroll` asks the back end for more.
  Vals for_(Val low, Val high, Val step, const Vals& initial, const std::function<Vals(Val, const Vals&)>& body,
            int unroll = 0);
  Vals while_(const Vals& initial, const std::function<Val(const Vals&)>& condition, const Body& body);
  void fail(std::string message, const Vals& numbers = {});

  // The host side.
  /// Runs `body` with the insertion point on the host, before the statement or launch that is being built.
  void on_host(const std::function<void()>& body);
  /// Whether the value comes from outside the statement or launch that is being built.
  bool is_on_host(Val value) const;
  Val alloc(Scalar element, Val count);
  void free(Val allocation) { create(Opcode::Free, {allocation}, Types{}); }
  void clear(Val pointer, Val count) { create(Opcode::Zero, {pointer, count}, Types{}); }
  Val fetch(Val pointer, Val index) { return create_one(Opcode::Fetch, {pointer, index}, pointer.scalar()); }
  Vals memo(Val tensor, std::string key, const Vals& parameters, const std::function<Vals()>& body);
  void map(Val count, std::string purpose, const std::function<void(Val)>& body);

  // The device.
  struct Grid {
    Val blocks;
    int threads = 1;
    Val slices;         // none: one
    int min_blocks = 0; // that should fit on a multiprocessor together
  };
  void launch(const Grid& grid, std::string schedule, const std::function<void()>& body);
  Val thread_id() { return create_one(Opcode::ThreadId, {}, Scalar::I32); }
  Val block_id(int axis = 0) { return create_one(Opcode::BlockId, {}, Scalar::I32, {{"axis", axis}}); }
  Val grid_size(int axis = 0) { return create_one(Opcode::GridSize, {}, Scalar::I32, {{"axis", axis}}); }
  void barrier() { create(Opcode::Barrier, {}, Types{}); }
  Val shuffle(Val value, Val lane, Val width);
  Val shuffle_xor(Val value, Val distance);
  Val any(Val condition) { return create_one(Opcode::Any, {condition}, Scalar::Bool); }

private:
  struct Scope {
    Region* region;
    bool leaves_host; // the region is the outermost of device code
    std::unordered_multimap<size_t, Op*> reusable;
  };

  size_t host_scope() const;
  Vals results_of(const Op& op);

  std::vector<Scope> scopes;
};

/// The types of what region `n` of the op yields, for ops whose results are just those.
Types yielded_types(const Op& op, size_t n = 0);
Types types_of(const Vals& values);
Vals joined(Vals first, const Vals& second);
Vals slice(const Vals& values, size_t from, size_t count = SIZE_MAX);

// Operators. A C++ integer takes the type of the other operand. `&`, `|` and `!` serve bools too.
#define SPARSEC_OPERATOR(op, code, first, second)                                                                      \
  inline Val op(Val a, Val b) { return a.builder->apply(Opcode::code, {first, second}); }                              \
  inline Val op(Val a, int64_t b) { return op(a, a.builder->integer(a.type(), b)); }                                   \
  inline Val op(int64_t a, Val b) { return op(b.builder->integer(b.type(), a), b); }
SPARSEC_OPERATOR(operator+, Add, a, b)
SPARSEC_OPERATOR(operator-, Sub, a, b)
SPARSEC_OPERATOR(operator*, Mul, a, b)
SPARSEC_OPERATOR(operator/, Div, a, b)
SPARSEC_OPERATOR(operator%, Rem, a, b)
SPARSEC_OPERATOR(operator&, And, a, b)
SPARSEC_OPERATOR(operator|, Or, a, b)
SPARSEC_OPERATOR(operator^, Xor, a, b)
SPARSEC_OPERATOR(operator<<, Shl, a, b)
SPARSEC_OPERATOR(operator>>, Shr, a, b)
SPARSEC_OPERATOR(operator==, Eq, a, b)
SPARSEC_OPERATOR(operator!=, Ne, a, b)
SPARSEC_OPERATOR(operator<, Lt, a, b)
SPARSEC_OPERATOR(operator<=, Le, a, b)
SPARSEC_OPERATOR(operator>, Lt, b, a)
SPARSEC_OPERATOR(operator>=, Le, b, a)
SPARSEC_OPERATOR(min, Min, a, b)
SPARSEC_OPERATOR(max, Max, a, b)
#undef SPARSEC_OPERATOR

inline Val operator-(Val a) { return a.builder->apply(Opcode::Neg, {a}); }
inline Val operator!(Val a) { return a.builder->apply(Opcode::Not, {a}); }

/// Division of numbers that are not negative, which is cheaper than the signed kind.
Val quotient(Val a, Val b);
Val remainder(Val a, Val b);
Val ceil_div(Val a, Val b);
inline Val quotient(Val a, int64_t b) { return quotient(a, a.builder->integer(a.type(), b)); }
inline Val remainder(Val a, int64_t b) { return remainder(a, a.builder->integer(a.type(), b)); }
inline Val ceil_div(Val a, int64_t b) { return ceil_div(a, a.builder->integer(a.type(), b)); }
/// An integer that is not negative, as a type that holds it. Widening it costs no sign extension.
Val resize(Val natural, Scalar to);

} // namespace sparsec::ir
