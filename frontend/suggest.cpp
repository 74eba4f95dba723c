// Finds the name that a misspelled one was meant to be.
#include "frontend/suggest.h"

#include <algorithm>
#include <cctype>

#include "ir/text.h"

namespace sparsec::frontend {
namespace {

constexpr size_t longest_compared = 64;

/// Insertions, deletions, replacements and swaps of neighbours. A change of case is free.
size_t edit_distance(std::string_view a, std::string_view b) {
  auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i)
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) cost[i][j] = i + j;
      else cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + !same(i, j)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  return cost[a.size()][b.size()];
}

} // namespace

std::string nearest(std::string_view name, const std::vector<std::string>& candidates) {
  std::string best;
  size_t fewest = name.size() / 3 + 1;
  for (const std::string& candidate : candidates) {
    if (candidate == name || std::max(name.size(), candidate.size()) > longest_compared) continue;
    size_t edits = edit_distance(name, candidate);
    if (edits >= fewest) continue;
    fewest = edits;
    best = candidate;
  }
  return best;
}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates) {
  std::string best = nearest(name, candidates);
  return best.empty() ? best : concat("write '", best, "'");
}

} // namespace sparsec::frontend
