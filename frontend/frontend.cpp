// Reads a file and its imports, checks them, and hands the program to the translator.
#include "frontend/frontend.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "frontend/check_item.h"
#include "frontend/emit_kernel.h"
#include "frontend/limits.h"
#include "frontend/parser.h"
#include "frontend/prelude.h"
#include "frontend/suggest.h"
#include "ir/text.h"

namespace sparsec::frontend {
namespace {

namespace fs = std::filesystem;
using File = std::shared_ptr<const ir::SourceFile>;
using syntax::Item;

class Loader {
public:
  Loader(const Options& options, Program& program, ir::Diagnostics& diagnostics)
      : options(options), diagnostics(diagnostics), checker(program, diagnostics) {}

  std::vector<File> files;      // that were read
  std::vector<File> made_files; // the prelude and the values of -D

  void load_root(const File& root) {
    load(make_file("<prelude>", std::string(prelude)), 0);
    checker.end_prelude();
    std::error_code ignored;
    seen.insert(fs::weakly_canonical(root->path, ignored));
    load(*files.emplace_back(root), 0);
    for (const auto& [name, value] : options.defines)
      if (complete && !std::ranges::count(overridable, name))
        diagnostics.error({root.get()}, concat("-D ", name, ": no 'const', 'type' or 'format' has this name"))
            .fix(suggest(name, overridable));
  }

private:
  const ir::SourceFile& make_file(std::string path, std::string text) {
    return *made_files.emplace_back(std::make_shared<ir::SourceFile>(ir::SourceFile{std::move(path), std::move(text)}));
  }

  void load(const ir::SourceFile& file, int depth) {
    for (Item& item : items.emplace_back(parse_file(file, diagnostics))) {
      if (item.kind == Item::Kind::Import) complete &= import(item.name, file, depth);
      // What a lost file declares would draw an error at each use.
      if (!complete) return;
      if (item.kind == Item::Kind::Const || item.kind == Item::Kind::Type || item.kind == Item::Kind::Format)
        apply_define(item);
      checker.check(item);
    }
  }

  void apply_define(Item& item) {
    const std::string& name = overridable.emplace_back(item.name.text);
    auto last = std::find_if(options.defines.rbegin(), options.defines.rend(),
                             [&](const auto& define) { return define.first == name; });
    if (last != options.defines.rend())
      parse_override(make_file(concat("<-D ", name, ">"), last->second), item, diagnostics);
  }

  bool import(const syntax::Name& name, const ir::SourceFile& from, int depth) {
    std::vector<fs::path> candidates = {fs::path(from.path).parent_path() / name.text};
    for (const std::string& folder : options.include_dirs) candidates.push_back(fs::path(folder) / name.text);
    std::error_code ignored;
    auto path = std::ranges::find_if(candidates, [&](const fs::path& at) { return fs::is_regular_file(at, ignored); });
    if (path == candidates.end()) {
      diagnostics.error(name.location, concat("cannot find '", name.text, "' beside this file or in a -I folder"));
      return false;
    }
    if (!seen.insert(fs::weakly_canonical(*path, ignored)).second) return true;
    if (depth == limits::import_depth) {
      diagnostics.error(name.location, concat("imports are nested more than ", limits::import_depth, " deep"));
      return false;
    }
    std::ifstream stream(*path, std::ios::binary);
    if (!stream) {
      diagnostics.error(name.location, concat("cannot read '", path->string(), "'"));
      return false;
    }
    ir::SourceFile file{path->string(), std::string(std::istreambuf_iterator<char>(stream), {})};
    load(*files.emplace_back(std::make_shared<ir::SourceFile>(std::move(file))), depth + 1);
    return true;
  }

  const Options& options;
  ir::Diagnostics& diagnostics;
  std::deque<std::vector<Item>> items;
  ItemChecker checker;
  std::set<fs::path> seen;
  std::vector<std::string> overridable;
  bool complete = true;
};

/// Passes on what the lexer, the parser and the checker found: in the order of the source, and each once.
void report(const ir::Diagnostics& found, const std::vector<File>& files, ir::Diagnostics& out) {
  std::map<std::tuple<ptrdiff_t, int, int, std::string>, const ir::Diagnostic*> ordered;
  for (const ir::Diagnostic& diagnostic : found.all()) {
    auto [file, line, column, length] = diagnostic.location;
    ptrdiff_t last_read_first = files.end() - std::ranges::find(files, file, &File::get);
    ordered.emplace(std::tuple(last_read_first, line, column, diagnostic.message), &diagnostic);
  }
  int errors = 0;
  for (const auto& [order, diagnostic] : ordered) {
    bool is_error = diagnostic->severity == ir::Severity::Error;
    if (is_error && errors++ == limits::diagnostics) {
      out.error(diagnostic->location, "too many errors; the rest are not shown");
      return;
    }
    (is_error ? out.error({}, {}) : out.warning({}, {})) = *diagnostic;
  }
}

} // namespace

std::optional<ir::Module> translate(const std::shared_ptr<const ir::SourceFile>& file, const Options& options,
                                    ir::Diagnostics& diagnostics) {
  Program program;
  ir::Diagnostics found;
  Loader loader(options, program, found);
  loader.load_root(file);
  ir::Module module;
  module.files = loader.files;
  if (!found.has_errors()) emit_kernels(program, options, module, found);
  report(found, loader.files, diagnostics);
  for (const auto* kept : {&loader.files, &loader.made_files})
    for (const File& source : *kept) diagnostics.keep(source);
  if (found.has_errors()) return std::nullopt;
  return module;
}

} // namespace sparsec::frontend
