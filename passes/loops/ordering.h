// Sorting by several coordinates.
#pragma once
#include "passes/indexing.h"

namespace sparsec::passes {

struct SortKey {
  Val extent;                 // the coordinates are below it
  Scalar width;               // and fit this signed type
  std::function<Val(Val)> at; // an item's coordinate, as i64
};

/// An allocation that lists the items `0..count` in stable order of the keys, the first being the most significant.
Val sorted_order(Builder& b, Val count, std::span<const SortKey> keys, Scalar item_type);

} // namespace sparsec::passes
