// Where a value can be present, and how to enumerate those points. Pure analysis: nothing here emits IR.
#pragma once
#include "passes/tensor/statement.h"

namespace sparsec::passes {

/// Conditions that all hold: the presence of a sparse read or of a reduction, or an equality with an index.
using Conjunction = Values;

/// Wherever the value is present, one of these conjunctions holds.
using Support = std::vector<Conjunction>;

/// The support of a presence formula, in conditions that vary with `indices`.
Support support_of(Dependence& dependence, Value* present, ValueSpan indices);
Support intersection(const Support& a, const Support& b);

/// One loop of a nest. It walks the entries of a sparse read that match the subscripts known so far, or solves an
/// equality, or, with no condition, runs its indices over their whole ranges.
struct Step {
  /// Operand `slot` (a subscript, or a side of the equality) is `index` or `-index` plus what is known. Or the
  /// subscript is `index / divisor`, and each entry stands for that many values of the index.
  struct Solved {
    int slot;
    Value* index;
    bool negated = false;
    int64_t divisor = 1;
  };

  Value* condition = nullptr;
  std::vector<int> keys;    // dimensions whose subscripts are known beforehand
  std::vector<int> checked; // dimensions whose subscripts are known afterwards, and must match the entry
  std::vector<Solved> solved;

  bool is_read() const { return condition && condition->is(Opcode::Read); }
  bool repeats_entries() const {
    return std::ranges::any_of(solved, [](const Solved& one) { return one.divisor > 1; });
  }
};

/// A loop nest that reaches every point of one conjunction once.
struct Nest {
  Conjunction conditions;
  std::vector<Step> steps;
};

struct Traversal {
  Values indices;
  std::vector<Nest> nests;
  /// The nests are not parts of a union but each reach every point, so the shortest will do.
  bool any_one = false;

  /// The indices that some nest runs over their whole range.
  Values swept() const;
};

/// Plans loops over `indices`; every other index is known. With `choices`, an intersection may be left to run time.
Traversal plan_traversal(Dependence& dependence, const Support& support, ValueSpan indices, bool choices = false);
Traversal plan_reduction(Dependence& dependence, const Op& reduce, bool choices = false);

/// Whether the levels of these dimensions lead the format, so that their entries can be found without sorting.
bool leads_format(const Format& format, std::span<const int> keys);

/// Whether two reductions visit the same points, so that one pass serves both.
bool share_loops(Dependence& dependence, const Op& first, const Op& second);
/// Whether a reduction has so few terms that a thread should just fold them.
bool is_tiny(const Op& reduce);
/// Whether a sparse read or an equality in the reduction's term narrows down an index of the loops around it.
bool confines_outer_indices(Dependence& dependence, const Op& reduce);

/// The reduction whose terms are the candidates of this sparse assignment, as in a product of sparse matrices: the
/// value is absent where it is, and nothing else confines the indices. Null if there is none.
const Op* generating_reduction(Dependence& dependence);

/// The loops that find the candidates of a sparse assignment or a scatter, with those of its `generator` if it has one.
Traversal plan_candidates(Dependence& dependence, const Op* generator);

} // namespace sparsec::passes
