// One copy of a primitive's scalar body, for a run of lanes at once and under a mask. Values are emitted when they are
// asked for, so a strategy decides which loads come first and which values several copies share.
#pragma once
#include "ir/rewriter.h"
#include "passes/schedule/anatomy.h"

namespace sparsec::passes {

/// The lanes `first + shift` and the `count - 1` after it.
struct Lanes {
  Val first, shift; // i64. Copies that differ only in `shift` share their addresses.
  int count = 1;
  Val mask;             // a bool, or a vector of them
  bool aligned = false; // the host has checked `Instance::is_aligned`

  static Lanes at(Val first, int count = 1);
};

class Instance {
public:
  Instance(const Anatomy& anatomy, Rewriter& host, Lanes lanes, Val mask)
      : lanes(lanes), mask(mask), anatomy(anatomy), host(host), b(host.b) {}

  /// The host's condition for `Lanes::aligned` with vectors of `count` lanes.
  static Val is_aligned(const Anatomy& anatomy, Rewriter& host, int count);

  const Lanes lanes;
  Val mask; // where it is false, nothing is touched and the values mean nothing
  /// Asked first for each value; it answers for those that another instance computes.
  std::function<Val(Value*)> elsewhere;
  /// Computes a `fold_lanes`.
  std::function<Vals(const Op&)> fold_lanes;
  bool streaming_stores = false;

  void bind(const Value* value, Val replacement) { known[value] = replacement.named(value->name).value; }
  Val operator()(Value* value);
  Vals operator()(std::span<Value* const> values);
  /// Emits the ops of the region that have effects.
  void run(const Region& region);

  /// Where an access along the lanes starts: the part that is the same for all entries, and the whole.
  Val origin(const Op& access);
  Val address(const Op& access);

private:
  Val lane_numbers();
  void emit(const Op& op);
  void emit_access(const Op& op);
  void emit_scalar(const Op& op);

  const Anatomy& anatomy;
  Rewriter& host;
  Builder& b;
  std::unordered_map<const Value*, Value*> known;
};

/// Applies a `combine` region to scalars, or to vectors lane by lane.
Vals combine_lanes(const Anatomy& anatomy, Rewriter& host, const Region& combine, const Vals& a, const Vals& b);

} // namespace sparsec::passes
