// Finds the name that a misspelled one was meant to be.
#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace sparsec::frontend {

/// The first of the candidates that are fewest edits away, if that is few for a name so long; else empty.
std::string nearest(std::string_view name, const std::vector<std::string>& candidates);
/// "write 'NEAREST'", or empty.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

} // namespace sparsec::frontend
