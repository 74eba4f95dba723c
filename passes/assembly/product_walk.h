// Spreads the products of a row evenly over a group, whatever the lengths of Y's rows. Products are numbered as the
// sequential loop meets them, and are folded in that order.
#pragma once
#include "passes/assembly/product.h"
#include "passes/assembly/product_group.h"

namespace sparsec::passes {

/// The columns `least..greatest`, inclusive. Where it `cuts` the row, the rows of Y are searched for its ends.
struct ColumnWindow {
  Val least, greatest, cuts;
};

class ProductWalk {
public:
  static constexpr int batch = 8; // products that a thread holds

  static int staging_bytes(const Product& product, int entries) { return entries * (4 + byte_size(product.y_index)); }

  /// Stages at most `capacity` entries of X, at the start of the group's memory.
  ProductWalk(const Product& product, const Group& group, Val row, int capacity);

  /// Finds the products that `count` (i32) entries of X have in the window, and says how many they are.
  Val stage(Val first_entry, Val count, const ColumnWindow& window) const;

  struct Held {
    Vals live;
    Vals offsets; // of the columns from an origin, as i32: where not live, that of another product or 0
    std::vector<Vals> terms;
    Val count; // of the whole group's live products
  };
  /// Loads a batch for each thread, from product `base` of the `made` that were staged.
  Held fetch(Val first_entry, Val count, Val made, Val base, Val origin, bool with_terms) const;

  /// Visits every batch of the row. `is_staged` says that the last walk had the same window.
  void walk(const ColumnWindow& window, Val origin, bool with_terms, Val is_staged,
            const std::function<void(const Held&)>& visit) const;

  /// Folds the terms into `sums` at their slots, with plain loads and stores. Warps take turns, and so do a warp's
  /// ascending runs of slots, within which no two lanes meet. `offsets`, if given, gets each slot's offset.
  void accumulate(const Held& held, const Vals& slots, const Vals& sums, Val offsets = {}) const;

private:
  Span cut(const Span& span, const ColumnWindow& window) const;

  const Product& product;
  const Group& group;
  Builder& b;
  const Val row;
  const int capacity;
  const Val ends, shifts; // an entry's products end at number `end`, and product p is entry `p + shift` of Y
};

} // namespace sparsec::passes
