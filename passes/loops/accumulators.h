// The running values of reductions that share their loops, as one monoid. A fold that is a built-in operator starts
// from its identity. Any other carries a flag that says whether it has a value yet.
#pragma once
#include "passes/loops/evaluator.h"

namespace sparsec::passes {

class Accumulators {
public:
  /// A `scatter` counts as a reduction without results.
  /// The loops bind the first reduction's indices. Where `is_present_if_any` holds, the caller knows the presence.
  Accumulators(Site& site, const std::vector<const Op*>& reductions,
               const std::function<bool(const Op&)>& is_present_if_any = {});

  Vals identities;

  /// At a point of the loops: whether there is anything to fold in, and then that.
  Vals term(Evaluator& at, Val owned) const;
  Vals combine(const Vals& a, const Vals& b) const;
  Vals absorb(const Vals& so_far, Evaluator& at, Val owned) const;
  /// The accumulators that hold just these values of the only reduction, and back.
  Vals holding(const Vals& values) const;
  Vals values_in(const Vals& folded) const { return parts[0].values(folded); }
  /// `combine` as a region of a primitive.
  RegionSpec combiner() const;
  /// `any` says whether the loops had a point.
  void bind_results(Evaluator& evaluator, const Vals& folded, Val any = {}) const;

private:
  struct Part {
    const Op* reduce;
    bool flagged, has_identity;
    size_t first; // its place among the accumulators, where the flag comes before the values

    Vals values(const Vals& all) const { return slice(all, first + flagged, Loop{*reduce}.values().size()); }
  };

  Site& site;
  std::vector<Part> parts;
};

} // namespace sparsec::passes
