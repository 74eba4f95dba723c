// Arguments that come from files.
#pragma once
#include <string>
#include <vector>

namespace sparsec::cli {

/// Replaces each `@FILE` with the words of that file, which may use quotes and backslashes as a shell does.
std::vector<std::string> expand_response_files(const std::vector<std::string>& arguments);

} // namespace sparsec::cli
