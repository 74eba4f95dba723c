// A stored intermediate value, presence included.
#pragma once
#include "passes/tensor/statement.h"

namespace sparsec::passes {

class Temporary {
public:
  enum class Layout {
    Dense,        // present everywhere
    DenseFlagged, // dense, with a tensor of presence flags beside it
    Sparse,
  };

  /// Emits the statements that store `present_and_values` at every point of `0..sizes`.
  Temporary(Builder& b, Layout layout, const std::string& name, const Vals& sizes, const Types& types,
            const Body& present_and_values);

  /// Whether it is present, and then its values.
  Vals read(Val valid, const Vals& subscripts) const;

private:
  Layout layout;
  Vals tensors;
};

/// Reads one tensor: whether it is present, and its element.
Vals read_element(Val tensor, Val valid, const Vals& subscripts);

} // namespace sparsec::passes
