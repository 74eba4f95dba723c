// Copies IR through a builder, so that a pass says only what it does with the ops that it changes.
#pragma once
#include "ir/builder.h"

namespace sparsec::ir {

class Rewriter {
public:
  /// Offered each op before it is copied. It returns true if it has emitted a replacement and bound the results.
  using Hook = std::function<bool(Rewriter&, const Op&)>;

  explicit Rewriter(Builder& builder, Hook hook = {}) : b(builder), hook(std::move(hook)) {}

  Builder& b;

  /// What stands for `old` now. A value that was never bound stands for what the enclosing rewriter says, or itself.
  Val operator()(Value* old) const;
  Vals operator()(std::span<Value* const> old) const;
  void bind(const Value* old, Val replacement) { bound[old] = replacement.value; }
  bool is_bound(const Value* old) const;
  void bind_results(const Op& op, const Vals& replacements);

  /// A rewriter that sees this one's bindings and adds its own, for copying a region more than once.
  Rewriter nested(Hook inner = {}) const;

  /// Offers the op to the hook, then copies it.
  void rewrite(const Op& op);
  /// Copies the op itself; the ops in its regions are rewritten.
  Vals copy(const Op& op);
  /// Rewrites the region's ops at the insertion point, and gives what it yields.
  Vals inline_region(const Region& region, const Vals& arguments);
  /// A region for `Builder::create` that is a rewritten copy of this one.
  RegionSpec region_like(const Region& region);

private:
  friend Module clone(const Module& module);

  Hook hook;
  bool foreign = false; // the constants belong to another module
  const Rewriter* outer = nullptr;
  std::unordered_map<const Value*, Value*> bound;
};

/// Replaces the module's ops with their rewritten copies, and drops what became dead.
void rewrite(Module& module, const Rewriter::Hook& hook);
Module clone(const Module& module);

/// Removes ops without effects whose results nothing uses, and unused results of `if`, `for` and `while`.
void remove_dead_code(Region& region);

} // namespace sparsec::ir
