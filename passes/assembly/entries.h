// A list of entries in device arrays, and the parallel steps that bring it into order.
#pragma once
#include "passes/loops/accumulators.h"

namespace sparsec::passes {

/// An array for each coordinate and each value. The steps below consume the list that they are called on.
struct Entries {
  Val count; // i64
  Vals coordinates, values;

  /// One entry, on the device. Its coordinates are i64.
  struct Item {
    Vals coordinates, values;
  };

  static Entries allocate(Val count, Scalar index, size_t rank, const Types& values);
  /// Another list of the same types.
  Entries allocate_like(Val count) const;
  void free() const;

  Item at(Val number) const;
  void store(Val number, const Item& item) const;

  /// As values that host control flow can carry, and back.
  Vals carried() const { return joined(joined({count}, coordinates), values); }
  Entries from(const Vals& carried) const;

  /// On the device: hands an entry over where `present`. It is called at most once for each candidate.
  using Keep = std::function<void(Val present, const Item& item)>;
  /// Appends, in order, the entries that `candidates` independent calls of `compute` keep.
  Entries append(Val candidates, const std::string& purpose,
                 const std::function<void(Val, const Keep&)>& compute) const;

  /// In the order of a format's levels, if no two have the same coordinates.
  Entries sort(const Format& format, const Vals& sizes) const;
  /// In that order, with the values of equal coordinates folded.
  Entries sort_and_fold(const Format& format, const Vals& sizes, const Accumulators& accumulators) const;
};

/// Replaces each of `count` integers with the sum of those before it, and gives the total on the host.
Val scan_total(Val integers, Val count);

std::string too_many_entries(const Value* tensor);
/// Fails the call if the tensor's positions cannot count this many entries.
void check_entry_count(Val count, const Value* tensor);

/// Makes the tensor hold the sorted, distinct entries, which have its element as their one value, and frees them.
void pack(const Entries& entries, Val tensor, const Vals& sizes, const std::string& name);
/// The same for a compressed vector, or a matrix with dense rows, where the entries have only their last coordinate
/// and `positions` says where each row starts.
void adopt_rows(const Entries& entries, Val positions, Val tensor, const Vals& sizes);

} // namespace sparsec::passes
