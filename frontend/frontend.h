// From `.sk` source text to the tensor stage of the IR.
#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/diagnostics.h"
#include "ir/ir.h"

namespace sparsec::frontend {

struct Options {
  std::vector<std::pair<std::string, std::string>> defines; // -D NAME=VALUE; a later one wins
  std::vector<std::string> include_dirs;                    // -I
  bool bounds_checks = true;                                // in target regions
};

/// A func for each kernel of the file and of those it imports, or nothing if there was an error. `module.files` lists
/// the file and its imports. `diagnostics` keeps alive the files that its locations point to.
std::optional<ir::Module> translate(const std::shared_ptr<const ir::SourceFile>& file, const Options& options,
                                    ir::Diagnostics& diagnostics);

} // namespace sparsec::frontend
