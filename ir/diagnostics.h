// Errors, warnings and remarks, collected for the terminal and for the report.
#pragma once
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "ir/location.h"

namespace sparsec::ir {

enum class Severity { Error, Warning };

struct Diagnostic {
  struct Note {
    Location location;
    std::string message;
  };

  Severity severity = Severity::Error;
  Location location;
  std::string message;
  std::vector<Note> notes;
  std::string suggestion; // what to change, as in "write 'j'"

  Diagnostic& note(Location where, std::string text);
  Diagnostic& fix(std::string text);
};

/// A decision of a pass, for `--explain` and the report.
struct Remark {
  std::string pass;
  Location location;
  std::string message;
};

class Diagnostics {
public:
  Diagnostic& error(Location location, std::string message);
  Diagnostic& warning(Location location, std::string message);
  void remark(std::string pass, Location location, std::string message);

  /// Keeps alive a file that a location points to, for when no module does.
  void keep(std::shared_ptr<const SourceFile> file) { files.push_back(std::move(file)); }

  bool has_errors() const;
  const std::deque<Diagnostic>& all() const { return diagnostics; }
  const std::vector<Remark>& remarks() const { return noted; }

private:
  std::deque<Diagnostic> diagnostics;
  std::vector<Remark> noted;
  std::vector<std::shared_ptr<const SourceFile>> files;
};

/// `FILE:LINE:COL: error: ...`, then the source line with a caret, the fix and the notes.
std::string render(const Diagnostic& diagnostic);
std::string render(const Remark& remark);

} // namespace sparsec::ir
