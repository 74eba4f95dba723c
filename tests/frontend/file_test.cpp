// Each files/NAME.sk gives the diagnostics, or else the IR, in NAME.expected. SPARSEC_UPDATE=1 rewrites those.
// Whatever they say, exactly the lines that end in `// refused` must have errors, and those in `// warned` warnings.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "tests/frontend/support.h"

namespace sparsec::frontend::testing {
namespace {

namespace fs = std::filesystem;

std::string read(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::set<int> lines_marked(const std::string& source, std::string_view mark) {
  std::set<int> numbers;
  std::istringstream lines(source);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number)
    if (line.ends_with(mark)) numbers.insert(number);
  return numbers;
}

std::set<int> lines_reported(const std::string& messages, const std::string& file, std::string_view severity) {
  std::set<int> numbers;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with(file + ":") && line.find(severity) != std::string::npos)
      numbers.insert(std::stoi(line.substr(file.size() + 1)));
  return numbers;
}

TEST_CASE("files give what is expected beside them") {
  fs::current_path(SPARSEC_SOURCE_DIR "/tests/frontend/files");
  for (fs::path path : std::set<fs::path>(fs::directory_iterator("."), {})) {
    if (path.extension() != ".sk") continue;
    std::string name = path.filename(), source = read(path);
    CAPTURE(name);
    Translation result = run(source, {.include_dirs = {"lib"}}, name);
    CHECK(lines_reported(result.messages, name, ": error: ") == lines_marked(source, "// refused"));
    CHECK(lines_reported(result.messages, name, ": warning: ") == lines_marked(source, "// warned"));
    std::string actual = result.messages.empty() ? ir::print(*result.module) : result.messages;
    path.replace_extension(".expected");
    if (std::getenv("SPARSEC_UPDATE")) std::ofstream(path) << actual;
    CHECK(actual == read(path));
  }
}

} // namespace
} // namespace sparsec::frontend::testing
