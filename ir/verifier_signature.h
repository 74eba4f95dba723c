// The terms in which the rules of the ops are written.
#pragma once
#include "ir/text.h"
#include "ir/verifier_rules.h"

namespace sparsec::ir {

/// A set of types, and its name for messages.
struct TypeClass {
  std::string_view name;
  bool (*admits)(const Type&);
};

/// A rule takes the operands, results, arguments or yielded values of an op one by one, saying what each must be.
class Values {
public:
  using Owned = std::span<const std::unique_ptr<Value>>;

  Values(const Op& op, std::string_view noun, std::span<Value* const> values, int region = -1)
      : op(op), noun(noun), region(region), used(values) {}
  Values(const Op& op, std::string_view noun, Owned values, int region = -1)
      : op(op), noun(noun), region(region), owned(values) {}

  size_t left() const { return used.size() + owned.size() - taken; }
  bool next_is(const TypeClass& kind) const { return left() > 0 && kind.admits(next()); }

  /// Gives the type of the value taken.
  const Type& take(const TypeClass& kind);
  Values& take(const Type& type, size_t count = 1);
  Values& take(std::span<const Type> types);
  std::vector<Type> take_while(const TypeClass& kind);
  std::vector<Type> take_rest(const TypeClass& kind);
  /// None may be left.
  void end() const;

private:
  const Type& next() const { return owned.empty() ? used[taken]->type : owned[taken]->type; }
  std::string position() const;
  [[noreturn]] void mismatch(std::string_view wanted) const;

  const Op& op;
  std::string_view noun;
  int region;
  std::span<Value* const> used;
  Owned owned; // one of the two is empty
  size_t taken = 0;
};

/// An op under check. What its rule does not ask for, the op must not have.
class Signature {
public:
  explicit Signature(const Op& op) : op(op), operands(op, "operand", op.operands), results(op, "result", op.results) {}

  /// After the rule: no operand, result or attribute is left over.
  void end() const;

protected:
  template <class... Parts> void require(bool holds, const Parts&... message) const {
    if (!holds) throw Violation{&op, concat(message...)};
  }

  Values arguments(int region) const { return {op, "argument", op.region(region).arguments, region}; }
  Values yielded(int region) const { return {op, "yielded value", op.region(region).yielded(), region}; }

  bool has(std::string_view key) const { return op.attributes.has(key); }
  int64_t integer(std::string_view key, int64_t low, int64_t high);
  const std::string& text(std::string_view key);
  const std::vector<std::string>& list(std::string_view key);
  bool flag(std::string_view key) { return has(key) && integer(key, 0, 1) != 0; }
  void optional_text(std::string_view key);

  const Op& op;
  Values operands, results;

private:
  template <class Kind> const Kind& attribute(std::string_view key, std::string_view kind);

  std::vector<const Attribute*> asked;
};

} // namespace sparsec::ir
