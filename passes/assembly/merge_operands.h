// Which of a sparse assignment's reads can be walked together, and what their entries say about its presence.
#pragma once
#include "passes/loops/evaluator.h"

namespace sparsec::passes {

/// Whether the format has one level for each dimension, of which the last lists its coordinates.
bool lists_entries(const Format& format);
/// Whether it is a dense level above a compressed one, like `csr` and `csc`.
bool has_dense_rows(const Format& format);

/// The statement's indices in the order of a read's levels, if the read runs over all of a tensor that lists its
/// entries, once for each point of the statement. Otherwise none.
Values level_indices(const Loop& statement, const Op& read);
/// The same for the destination. None unless the statement assigns all of a vector or matrix that is not blocked.
Values level_indices(const Loop& statement);

/// A tensor that the statement reads at its own point.
struct PointOperand {
  const Value* tensor;
  Values indices; // in the order of its levels
  std::vector<const Op*> reads;
};

class PointOperands {
public:
  /// Takes the reads whose order of levels `accept` accepts.
  PointOperands(Site& site, const std::function<bool(const Values&)>& accept);

  size_t size() const { return list.size(); }
  const PointOperand& operator[](size_t n) const { return list[n]; }

  struct Bound {
    Val may;    // false only where the statement's value is absent
    bool exact; // and true only where it is present
  };
  /// The presence at a point that each operand may store and may miss. These are bools, or have a bit for each point.
  Bound presence(const Vals& stored, const Vals& missing) const;
  Bound presence(const Vals& stored) const;
  /// Whether the value is absent wherever no operand has an entry.
  bool confine_statement() const;
  /// Whether the operands' patterns alone decide where the value is present.
  bool decide_presence() const;
  /// Whether it is present wherever every operand has an entry.
  bool imply_presence() const;
  /// Whether the statement needs the index for more than reading the operands.
  bool needs(const Value* index) const;

  /// Tells an evaluator, whose indices are bound, what the operands hold at its point.
  void bind(Evaluator& at, const Vals& stored, const Vals& elements) const;

private:
  std::optional<size_t> find(const Op* read) const;

  Site& site;
  std::vector<PointOperand> list;
};

} // namespace sparsec::passes
