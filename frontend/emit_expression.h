// Translates settled terms to IR: a bool that says whether the term is present, and a value.
#pragma once
#include <map>
#include <unordered_map>

#include "frontend/program.h"

namespace sparsec::frontend {

/// `value` means nothing where `present` is false.
struct Maybe {
  ir::Val present, value;
};

/// Thrown when a program expands past a limit.
struct TooLarge {
  ir::Location location;
  std::string message;
};

/// What each symbol stands for at the insertion point.
struct Bindings {
  std::map<const Symbol*, ir::Val> values; // a number, or a tensor; of rank 0 for a scalar on the device
  std::map<const Symbol*, ir::Vals> sizes;
  std::map<const Symbol*, std::pair<ir::Val, ir::Val>> ranges; // of indices
  int emitted = 0, depth = 0;
};

/// Counts a term or a statement towards the limits, and towards the depth while it lives.
class Step {
public:
  static constexpr int term = 1, statement = 6; // by the stack that they take

  Step(Bindings& bindings, ir::Location location, int depth = term);
  Step(const Step&) = delete;
  ~Step() { bindings.depth -= depth; }

private:
  Bindings& bindings;
  int depth;
};

/// Emits the terms of one region, each once. A region within it has an emitter of its own.
class ExpressionEmitter {
public:
  ExpressionEmitter(ir::Builder& builder, Bindings& bindings, const ExpressionEmitter* outer = nullptr)
      : b(builder), bindings(bindings), outer(outer) {}

  Maybe emit(const Term& term);
  /// The value, or 0 where it is absent.
  ir::Val number(const Term& term) { return or_zero(emit(term)); }
  /// The region `^(a, b) -> combined`.
  ir::RegionSpec combine_region(const Combiner& combiner);
  /// Binds indices to the arguments of a region that runs over these bounds.
  void bind_indices(std::span<const Symbol* const> indices, const ir::Vals& bounds, const ir::Vals& arguments);

  static ir::Val or_zero(Maybe x);

private:
  Maybe compute(const Term& term);
  Maybe read(const Term& term);
  Maybe apply(const Term& term);
  Maybe apply_on_zeros(const Term& term, const std::vector<Maybe>& operands);
  Maybe apply_semiring(const Term& term);
  Maybe reduce(const Term& term, std::span<const Symbol* const> indices);
  Maybe find_best(const Term& term);
  Maybe choose(ir::Val condition, Maybe yes, Maybe no);
  ir::Vals bounds_of(std::span<const Symbol* const> indices);
  ir::Val any_present(const ir::Vals& bounds, ir::Val term_present, ir::Val found);

  ir::Builder& b;
  Bindings& bindings;
  const ExpressionEmitter* outer;
  std::unordered_map<const Term*, Maybe> done;
};

ir::Val emit_literal(ir::Builder& builder, const Term& literal);
/// The value of a settled constant that is an integer or a bool.
std::optional<int64_t> evaluate(const Term& constant);

} // namespace sparsec::frontend
