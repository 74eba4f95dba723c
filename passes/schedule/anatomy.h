// What a strategy needs to know about the body of a primitive: what each value varies with, and which memory accesses
// run along the lanes or along the entries. Pure analysis.
#pragma once
#include <optional>
#include <unordered_map>

#include "ir/ir.h"

namespace sparsec::passes {

using namespace ir;

/// The points of a map count as lanes.
enum Variance : unsigned { OfSegment = 1, OfEntry = 2, OfLane = 4 };

/// An access whose index is the lane plus these terms.
struct LaneAddress {
  std::vector<Value*> fixed, moving; // the terms that do not and that do vary with the entry
};

class Anatomy {
public:
  /// With `needs_alignment`, an access is along the lanes only if host values decide whether it is aligned.
  Anatomy(const Op& primitive, bool needs_alignment);

  bool is_inside(const Value* value) const { return variances.contains(value); }
  unsigned variance(const Value* value) const;
  unsigned variance(const Op& op) const;
  const LaneAddress* along_lanes(const Op& access) const;
  /// The host factor of a term `x * stride`, or null.
  Value* stride_of(const Value* term) const;

  /// The lanes that a thread can take at once with loads of this many bytes: 1 if the body has no vector form.
  int vector_lanes(int bytes) const;
  /// Whether some access that varies with the lane is not along the lanes.
  bool has_scattered_lanes = false;
  /// Host values that a vector's lanes must divide, for every access along the lanes to be aligned.
  std::vector<Value*> alignments;
  /// Loads of the element at the entry's own position, in arrays that the kernel does not write.
  std::vector<const Op*> streams;
  /// The loads along the lanes that vary with the entry.
  std::vector<const Op*> gathers;
  const Op* lane_fold = nullptr;

private:
  void study(const Region& region, std::initializer_list<unsigned> arguments, unsigned others = 0);
  void study_access(const Op& op);

  bool needs_alignment;
  bool has_vector_form = true;
  int widest_element = 0;
  std::unordered_map<const Value*, unsigned> variances;
  std::unordered_map<const Op*, LaneAddress> addresses;
};

/// The value without the conversions between integer types around it.
const Value* without_conversions(const Value* value);

} // namespace sparsec::passes
