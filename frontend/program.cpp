// Questions about the checked program.
#include "frontend/program.h"

#include <algorithm>
#include <unordered_set>

#include "frontend/limits.h"

namespace sparsec::frontend {

bool fits_in_region(const Symbol& variable) {
  double bytes = byte_size(variable.scalar);
  for (const Size& size : variable.sizes) {
    if (!size.known) return false;
    bytes *= static_cast<double>(*size.known);
  }
  return !variable.is_sparse() && bytes <= limits::array_bytes;
}

bool mentions(const Term* term, std::span<const Symbol* const> symbols) {
  std::unordered_set<const Term*> seen;
  for (Terms pending{term}; !pending.empty();) {
    const Term* next = pending.back();
    pending.pop_back();
    if (!next || !seen.insert(next).second) continue;
    if (std::ranges::count(symbols, next->symbol)) return true;
    pending.insert(pending.end(), next->operands.begin(), next->operands.end());
    for (const Symbol* index : next->indices) pending.insert(pending.end(), {index->low, index->high});
  }
  return false;
}

void Effects::assigns(const Symbol* symbol) {
  if (!std::ranges::count(assigned, symbol)) assigned.push_back(symbol);
}

void Effects::include(const Effects& inner) {
  for (const Symbol* symbol : inner.assigned) assigns(symbol);
  jumps |= inner.jumps;
}

Effects effects_of(std::span<const Statement> block) {
  Effects effects;
  for (const Statement& statement : block) effects.include(statement.effects);
  for (const Statement& statement : block)
    if (const auto* declare = std::get_if<statements::Declare>(&statement.form))
      std::erase(effects.assigned, declare->symbol);
  return effects;
}

} // namespace sparsec::frontend
