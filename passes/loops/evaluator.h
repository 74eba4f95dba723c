// Computes a statement's values at one point. A sparse read searches for its entry, unless a loop already stands on
// it, and a reduction runs inside the thread, unless its results have been bound.
#pragma once
#include <map>

#include "ir/diagnostics.h"
#include "passes/loops/pattern_origins.h"
#include "passes/loops/storage.h"
#include "passes/tensor/statement.h"

namespace sparsec::passes {

class Evaluator;

/// A statement that is being planned, with its tensors' arrays at hand.
class Site {
public:
  Site(Rewriter& host, const Op& op, Diagnostics& diagnostics, PatternOrigins& patterns);

  Rewriter& host;
  Builder& b;
  const Loop statement;
  Dependence dependence;
  Diagnostics& diagnostics;
  PatternOrigins& patterns;
  /// Reductions that were folded ahead of the statement, and how to bind their results at a point.
  std::map<const Op*, std::function<void(Evaluator&)>> folded_ahead;

  const Storage& storage(const Value* tensor) const { return storages.at(tensor); }
  bool have_one_pattern(const Value* first, const Value* second) const {
    return patterns.agree(statement.op, first, second);
  }
  /// Queries the tensor's arrays, again if they have changed.
  Storage& open(Value* tensor);
  /// From now on, searches in the sparse operands go through tables that their patterns keep.
  void use_tables();
  Vals sizes_of(const Value* tensor) const;
  /// How many values an index with host bounds takes.
  Val extent(const Value* index) const;
  bool has_host_bounds(const Value* index) const;
  /// The message for a write outside the destination.
  std::string out_of_range() const;

  /// What a value is, as a constant or on the host, if `assume` gives the conditions that it is sure of.
  /// Nothing, if it may still vary.
  Val residual(Value* value, const std::function<std::optional<bool>(const Value*)>& assume);

private:
  std::map<const Value*, Storage> storages;
};

/// An entry that a loop stands on.
struct Located {
  const Value* tensor;
  Vals subscripts;
  Val position;
};

class Evaluator {
public:
  explicit Evaluator(Site& site) : Evaluator(site, site.host) {}
  /// Sees what `outer` has computed, and keeps its own values to itself. Each emitted region needs its own.
  explicit Evaluator(const Evaluator* outer) : Evaluator(outer->site, outer->rewriter) { located = outer->located; }
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  Site& site;
  std::vector<Located> located;

  void bind(const Value* value, Val replacement) { rewriter.bind(value, replacement.named(value->name)); }
  Val operator()(Value* value) { return demand(rewriter, site.dependence, value); }
  Vals operator()(ValueSpan values);
  /// The position of a read's entry, and whether it has one.
  Span locate(const Read& read);

private:
  Evaluator(Site& site, const Rewriter& outer);

  Vals read(const Read& read);
  void fold(const Op& reduce);

  Rewriter rewriter;
};

} // namespace sparsec::passes
