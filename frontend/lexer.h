// Splits source text into tokens.
#pragma once
#include <string_view>
#include <vector>

#include "ir/diagnostics.h"

namespace sparsec::frontend {

struct Token {
  /// A `Pragma` is `#pragma`, and a `PragmaEnd` closes its line. An `Invalid` token has been reported.
  enum class Kind { Name, Number, String, Mark, Pragma, PragmaEnd, Invalid, End };

  Kind kind = Kind::End;
  std::string_view text; // points into the file
  ir::Location location;
};

/// The last token is `End`.
std::vector<Token> tokenize(const ir::SourceFile& file, ir::Diagnostics& diagnostics);

} // namespace sparsec::frontend
