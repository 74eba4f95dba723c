// Reading IR text in tests.
#pragma once
#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "ir/parser.h"
#include "ir/text.h"

namespace sparsec::ir::testing {

inline std::shared_ptr<const SourceFile> source(std::string text) {
  return std::make_shared<SourceFile>(SourceFile{"test.skir", std::move(text)});
}

/// A file of this folder.
inline std::string read_file(std::string_view name) {
  std::ostringstream text;
  text << std::ifstream(concat(SPARSEC_SOURCE_DIR, "/tests/ir/", name)).rdbuf();
  return text.str();
}

/// `LINE:COLUMN: MESSAGE` for each diagnostic.
inline std::string messages(const Diagnostics& diagnostics) {
  return join(diagnostics.all(), "\n", [](const Diagnostic& diagnostic) {
    return concat(diagnostic.location.line, ":", diagnostic.location.column, ": ", diagnostic.message);
  });
}

inline Module parse(std::string text) {
  Diagnostics diagnostics;
  std::optional<Module> module = parse_module(source(std::move(text)), diagnostics);
  REQUIRE(messages(diagnostics) == "");
  return std::move(*module);
}

} // namespace sparsec::ir::testing
