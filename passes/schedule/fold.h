// A segmented fold that is being scheduled: its regions as functions that a strategy calls.
#pragma once
#include "passes/indexing.h"
#include "passes/pass.h"
#include "passes/schedule/instance.h"

namespace sparsec::passes {

/// A schedule's parameter, unless `--tune` sets it.
int tuned(const Context& context, std::string_view name, int standard);

int registers_for(Scalar scalar);

/// Combines values over the threads `from`, `2 * from`, ... apart, below `to`. The first thread has the result.
Vals combine_threads(Vals values, Val from, Val to, const std::function<Vals(const Vals&, const Vals&)>& combine);

class Fold {
public:
  Fold(Rewriter& host, const Op& op, const Context& context);

  Rewriter& host;
  Builder& b;
  const Op& op;
  const Context& context;
  const Target& target;
  const Anatomy anatomy;

  Val count, entries, width; // i64, on the host
  Vals identities;
  /// Of segments and positions on the device. If 32 bits it has no sign, so that there is room to step past the end.
  Scalar position;

  bool reduces() const { return !identities.empty(); }
  bool is_uniform() const { return !op.attributes.has("layout"); }
  const Region& term() const { return op.region(1); }
  int tuned(std::string_view name, int standard) const { return passes::tuned(context, name, standard); }

  /// The blocks that fit on a multiprocessor with so many registers a thread. It is 0, for no promise, unless the
  /// body is so plain that its loads and accumulators are all that takes registers.
  int resident_blocks(int threads, int registers) const;

  /// A natural number as the type of positions.
  Val narrow(Val number) const { return resize(number, position); }
  Val begin(Val segment) const;
  void bind_segment(Instance& instance, Val segment) const;
  void bind_position(Instance& instance, Val at) const;

  Vals spread_identities(int lanes) const;
  Vals combine(const Vals& a, const Vals& b) const;
  /// Folds the instance's term in, where `has` and the term is present.
  Vals absorb(const Vals& so_far, Instance& instance, Val has) const;
  Vals combine_threads(const Vals& folded, Val from, Val to) const;
  void finish(Val segment, const Lanes& lanes, const Vals& folded) const;

  /// What `body` derives from the segments alone. A pattern that owns them keeps it; otherwise `release` frees it.
  Vals derive(const std::string& what, const Vals& parameters, const std::function<Vals()>& body) const;
  void release(const Vals& derived) const;

private:
  Val owner;
};

/// The partial results of rows that are folded in pieces: a slot for each piece, with a value for each lane.
class Partials {
public:
  Partials(const Fold& fold, Val slots);

  void store(Val slot, const Lanes& lanes, const Vals& folded) const;

  struct Split {
    Val segment, pieces;
    std::function<Val(Val piece)> slot;
  };
  /// Folds the pieces of each split row in a fixed order, finishes the row, and frees the slots.
  void merge(Val splits, const std::function<Split(Val)>& split_at) const;

private:
  const Fold& fold;
  Vals arrays;
};

} // namespace sparsec::passes
