// The running values of reductions that share their loops, as one monoid.
#include "passes/loops/accumulators.h"

#include "ir/fold.h"

namespace sparsec::passes {

Accumulators::Accumulators(Site& site, const std::vector<const Op*>& reductions,
                           const std::function<bool(const Op&)>& is_present_if_any)
    : site(site) {
  Builder& b = site.b;
  for (const Op* reduce : reductions) {
    const Val identity = identity_of(b, reduce->region(1));
    const bool needs_presence = !reduce->results.empty() && is_used(reduce->result(), site.statement.body()) &&
                                !(is_present_if_any && is_present_if_any(*reduce));
    parts.push_back({reduce, needs_presence || !identity.exists(), identity.exists(), identities.size()});
    if (parts.back().flagged) identities.push_back(b.boolean(false));
    for (const Value* term : Loop{*reduce}.values())
      identities.push_back(identity.exists() ? identity : b.zero(term->type));
  }
}

Vals Accumulators::term(Evaluator& at, Val owned) const {
  Builder& b = site.b;
  const Values indices = Loop{*parts[0].reduce}.indices();
  Vals terms{owned};
  for (const Part& part : parts) {
    const Loop loop{*part.reduce};
    for (const Value* index : loop.indices()) at.bind(index, at(indices[index->index]));
    const Val present = at(loop.present());
    Vals values = at(loop.values());
    if (parts.size() == 1) terms[0] = terms[0] & present;
    else values = b.select(present, values, part.values(identities));
    if (part.flagged) terms.push_back(parts.size() == 1 ? b.boolean(true) : present);
    terms = joined(terms, values);
  }
  return terms;
}

Vals Accumulators::combine(const Vals& a, const Vals& b) const {
  Builder& builder = site.b;
  Vals combined;
  for (const Part& part : parts) {
    const Vals left = part.values(a), right = part.values(b);
    Vals values = site.host.nested().inline_region(part.reduce->region(1), joined(left, right));
    if (!part.has_identity) values = builder.select(b[part.first], builder.select(a[part.first], values, right), left);
    if (part.flagged) combined.push_back(a[part.first] | b[part.first]);
    combined = joined(combined, values);
  }
  return combined;
}

Vals Accumulators::absorb(const Vals& so_far, Evaluator& at, Val owned) const {
  const Vals next = term(at, owned);
  return site.b.select(next[0], combine(so_far, slice(next, 1)), so_far);
}

Vals Accumulators::holding(const Vals& values) const {
  return joined(Vals(parts[0].flagged, site.b.boolean(true)), values);
}

RegionSpec Accumulators::combiner() const {
  return {types_of(joined(identities, identities)), [this](const Vals& both) {
            return combine(slice(both, 0, identities.size()), slice(both, identities.size()));
          }};
}

void Accumulators::bind_results(Evaluator& evaluator, const Vals& folded, Val any) const {
  for (const Part& part : parts) {
    // With neither a flag nor `any`, nothing uses the presence.
    evaluator.bind(part.reduce->result(), part.flagged   ? folded[part.first]
                                          : any.exists() ? any
                                                         : site.b.boolean(true));
    const Vals values = part.values(folded);
    for (size_t n = 0; n < values.size(); ++n) evaluator.bind(part.reduce->result(n + 1), values[n]);
  }
}

} // namespace sparsec::passes
