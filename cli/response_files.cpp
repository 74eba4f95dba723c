// Expands `@FILE` arguments.
#include "cli/response_files.h"

#include "cli/data/files.h"
#include "cli/options.h"
#include "ir/text.h"

namespace sparsec::cli {
namespace {

using Words = std::vector<std::string>;

Words read_words(const std::string& path) {
  data::Array<char> text = data::read_file(path);
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (!quote && std::isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && quote != '\'' && at + 1 < text.size()) words.back() += text[++at];
    else if (quote && c == quote) quote = 0;
    else if (!quote && (c == '"' || c == '\'')) quote = c;
    else words.back() += c;
  }
  if (quote) throw UsageError(concat("'", path, "' ends inside quotes"));
  return words;
}

void expand(const Words& arguments, Words& open_files, Words& expanded) {
  for (const std::string& argument : arguments) {
    if (!argument.starts_with('@')) {
      expanded.push_back(argument);
      continue;
    }
    std::string path = argument.substr(1);
    for (const std::string& open : open_files)
      if (data::same_file(open, path)) throw UsageError(concat("'", path, "' includes itself"));
    open_files.push_back(path);
    expand(read_words(path), open_files, expanded);
    open_files.pop_back();
  }
}

} // namespace

Words expand_response_files(const Words& arguments) {
  Words open_files, expanded;
  try {
    expand(arguments, open_files, expanded);
  } catch (const data::Error& error) {
    throw UsageError(error.what());
  }
  return expanded;
}

} // namespace sparsec::cli
