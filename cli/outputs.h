// The files that one command writes.
#pragma once
#include <iosfwd>

#include "cli/data/files.h"
#include "cli/options.h"

namespace sparsec::cli {

/// Holds outputs back until all of them are ready, so that a command that fails changes none.
class Outputs {
public:
  explicit Outputs(std::ostream& standard) : standard(standard) {}

  /// The path `-` is standard output.
  void add(const std::string& path, std::string_view contents);
  void add(data::StagedFile file) { files.push_back(std::move(file)); }
  void print(std::string_view text) { printed += text; }
  void commit();

private:
  std::ostream& standard;
  std::string printed;
  std::vector<data::StagedFile> files;
};

/// Refuses outputs that are one file, or that are an input or this source. An `inout` may replace its own file.
void check_destinations(const Options& options, const std::string& source);

} // namespace sparsec::cli
