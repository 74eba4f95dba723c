// A temporary folder for the files of one test.
#pragma once
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace sparsec::test {

inline std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

class Scratch {
public:
  Scratch() : folder(std::filesystem::temp_directory_path() / "sparsec-test-XXXXXX") {
    REQUIRE(mkdtemp(folder.data()));
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder); }

  std::string path(const std::string& name) const { return folder + '/' + name; }
  std::string read(const std::string& name) const { return contents_of(path(name)); }

  /// Gives the path.
  std::string write(const std::string& name, std::string_view text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) found.insert(entry.path().filename());
    return found;
  }

private:
  std::string folder;
};

} // namespace sparsec::test

#define CHECK_CONTAINS(text, part)                                                                                     \
  do {                                                                                                                 \
    const std::string& whole_text = (text);                                                                            \
    CHECK_MESSAGE(whole_text.find(part) != std::string::npos, whole_text);                                             \
  } while (false)
