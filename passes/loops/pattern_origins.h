// Remembers which tensors were given the pattern of another, so that a position in one is a position in both.
#pragma once
#include "passes/tensor/statement.h"

namespace sparsec::passes {

class PatternOrigins {
public:
  /// The statement gives its destination the source's pattern. Statements come in program order.
  void note(const Op& statement, const Value* source);
  /// Whether the tensors are sure to have one pattern when the statement runs.
  bool agree(const Op& statement, const Value* first, const Value* second) const {
    return origin_of(statement, first) == origin_of(statement, second);
  }

private:
  struct Link {
    const Region* scope; // the link holds to the end of it
    const Value* source;
  };

  const Value* origin_of(const Op& statement, const Value* tensor) const;

  std::unordered_map<const Value*, Link> links;
};

} // namespace sparsec::passes
