// Views of the tensor stage's ops, and what their values depend on.
#pragma once
#include <algorithm>

#include "ir/rewriter.h"

namespace sparsec::passes {

using namespace ir;

using Values = std::vector<Value*>;
using ValueSpan = std::span<Value* const>;

inline bool contains(ValueSpan values, const Value* value) { return std::ranges::find(values, value) != values.end(); }
inline bool includes(ValueSpan all, ValueSpan some) {
  return std::ranges::all_of(some, [&](const Value* value) { return contains(all, value); });
}
/// Appends those of `more` that `values` lacks.
void unite(Values& values, ValueSpan more);
inline bool is_constant(const Value* value, int64_t integer) {
  return value->constant && value->constant->integer == integer;
}

/// An op that binds indices: `assign`, `scatter`, `define` or `reduce`.
struct Loop {
  const Op& op;

  const Region& body() const { return op.region(); }
  Values indices() const;
  ValueSpan destinations() const { return ValueSpan(op.operands).first(op.operands.size() - bounds().size()); }
  ValueSpan bounds() const { return ValueSpan(op.operands).last(2 * body().arguments.size()); }
  Value* present() const { return body().yielded()[0]; }
  /// What is stored or folded.
  ValueSpan values() const;
  ValueSpan subscripts() const { return body().yielded().subspan(1 + values().size()); }
  /// Whether the points are exactly the destination's elements.
  bool covers_destination() const;
  /// The `reduce` ops directly in the body.
  std::vector<const Op*> reductions() const;
};

struct Read {
  const Op& op;

  Value* tensor() const { return op.operands[0]; }
  Value* valid() const { return op.operands[1]; }
  ValueSpan subscripts() const { return ValueSpan(op.operands).subspan(2); }
  const Format& format() const { return *tensor()->type.format; }
};

/// The reads anywhere in the op's regions.
std::vector<const Op*> reads_in(const Op& op);
/// Whether some op within `scope` has the value as an operand.
bool is_used(const Value* value, const Region& scope);

Value* low_of(const Value* index);
Value* high_of(const Value* index);

/// The `input`, `output`, `blank` or `define` that a tensor value is a later state of; null if there is none.
const Op* declaration_of(const Value* tensor);
Value* size_of(const Value* tensor, int dimension);
/// Whether the subscript is an index that runs over exactly this dimension.
bool spans(const Value* subscript, const Value* tensor, int dimension);
/// The tensor's name in quotes, for messages.
std::string quoted_name(const Value* tensor);

/// Which of a statement's indices each value in it varies with.
class Dependence {
public:
  explicit Dependence(const Op& statement) : statement(statement) {}

  bool is_inside(const Value* value) const;
  const Values& of(Value* value);
  bool on(Value* value, const Value* index) { return contains(of(value), index); }

  const Op& statement;

private:
  std::unordered_map<const Value*, Values> known;
};

/// Everything in the statement that goes into the value, itself included, short of the bodies of reductions.
Values ingredients_of(const Dependence& dependence, Value* value);
bool involves_reduction(const Dependence& dependence, Value* value);

/// Copies, through `rewriter`, just the ops of a statement that the value needs.
Val demand(Rewriter& rewriter, const Dependence& dependence, Value* value);

/// A new tensor statement from `0..sizes`, that assigns all of each destination.
Vals assign_whole(Builder& b, const Vals& destinations, const Vals& sizes, const Body& present_and_values);

} // namespace sparsec::passes
