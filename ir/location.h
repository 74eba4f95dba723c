// Places in source files.
#pragma once
#include <string>

namespace sparsec::ir {

struct SourceFile {
  std::string path; // as the user would recognise it
  std::string text; // empty if only the name is known
};

/// Lines and columns count from 1; columns and `length` count characters. Line 0 is nowhere.
struct Location {
  const SourceFile* file = nullptr; // owned by the module
  int line = 0, column = 0, length = 1;
};

} // namespace sparsec::ir
