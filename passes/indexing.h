// Index arithmetic that loop planning and the schedules share.
#pragma once
#include "ir/builder.h"

namespace sparsec::passes {

using namespace ir;

/// The first of `first..last` where `holds` is false, given that it is true up to there and false afterwards.
Val partition_point(Val first, Val last, const std::function<Val(Val)>& holds);

/// Host code for an array whose element n + 1 is the segment that holds position n, for each of `count` positions.
/// `begin` ascends with the segment, and takes the number of segments too. Segments may reach beyond the positions.
Val list_segments(Val segments, const std::function<Val(Val)>& begin, Val count, Scalar type);

Val product(Builder& b, const Vals& factors);
/// The row-major number of a point, and back.
Val linearize(Builder& b, const Vals& digits, const Vals& extents);
Vals digits_of(Val number, const Vals& extents);

/// The bits that every number below `extent` fits in.
Val bits_below(Val extent);
/// The least power of two that is at least `number`, which is positive.
Val power_of_two_above(Val number);
inline Val clamp(Val value, Val low, Val high) { return min(max(value, low), high); }
inline Val clamp(Val value, int64_t low, int64_t high) { return min(max(value, low), high); }

} // namespace sparsec::passes
