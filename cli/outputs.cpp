// Stages outputs, and keeps them off the inputs.
#include "cli/outputs.h"

#include <ostream>

#include "ir/text.h"

namespace sparsec::cli {

void Outputs::add(const std::string& path, std::string_view contents) {
  if (path == standard_output) print(contents);
  else files.emplace_back(path).write({contents});
}

void Outputs::commit() {
  if (!(standard << printed << std::flush)) throw data::Error("cannot write to standard output");
  for (data::StagedFile& file : files) file.commit();
}

void check_destinations(const Options& options, const std::string& source) {
  std::vector<Binding> read = options.inputs, written = options.results;
  read.emplace_back("", source);
  for (const std::string& path : options.links) read.emplace_back("", path);
  for (const std::string& path : {options.output, options.header, options.report, options.json})
    if (!path.empty() && path != standard_output) written.emplace_back("", path);
  for (size_t n = 0; n < written.size(); ++n) {
    const auto& [name, path] = written[n];
    // By name too, since the imports of a source with errors are not known.
    if (path.ends_with(".sk")) throw UsageError(concat("the output '", path, "' is named like a source"));
    for (const Binding& input : read)
      if ((name.empty() || name != input.first) && data::same_file(path, input.second))
        throw UsageError(concat("the output '", path, "' would overwrite an input"));
    for (const Binding& earlier : std::span(written).first(n))
      if (data::same_file(path, earlier.second)) throw UsageError(concat("two outputs go to '", path, "'"));
  }
}

} // namespace sparsec::cli
