// What the checker knows: the declarations so far, the names in scope, and where errors go.
#pragma once
#include <climits>
#include <map>
#include <set>

#include "frontend/program.h"
#include "ir/diagnostics.h"

namespace sparsec::frontend {

/// A `fn` written with `=`, or a part of a semiring.
struct Formula {
  const syntax::Formula* source;
  int visible; // how many declarations it sees
  bool in_prelude;
};

struct Semiring {
  std::string name;
  const Formula *add, *mul, *zero;
};

/// One of the two, or neither if the declaration is broken.
struct Callable {
  const Formula* formula = nullptr;
  const Function* function = nullptr;
};

/// A format that may yet take its rank from the tensor.
struct FormatChoice {
  std::string name; // empty if `levels` says all
  std::vector<int64_t> arguments;
  ir::Format levels;
};

/// The top-level declarations of one kind. A broken one is null or empty, so that its uses draw no more errors.
template <class T> class Declarations {
public:
  struct Entry {
    int sequence;
    ir::Location location;
    T value;
  };

  void add(const std::string& name, Entry entry) { entries[name].push_back(std::move(entry)); }

  /// The last one of this name among the first `visible` declarations.
  const Entry* find(const std::string& name, int visible = INT_MAX) const {
    const Entry* found = nullptr;
    if (auto all = entries.find(name); all != entries.end())
      for (const Entry& entry : all->second)
        if (entry.sequence < visible) found = &entry;
    return found;
  }

  std::vector<std::string> names(std::vector<std::string> others = {}) const {
    for (const auto& [name, ignored] : entries) others.push_back(name);
    return others;
  }

private:
  std::map<std::string, std::vector<Entry>> entries;
};

/// A name stands for a symbol or for a term.
struct Binding {
  Symbol* symbol = nullptr;
  const Term* term = nullptr;
};

struct Scope {
  const Scope* outer = nullptr;
  std::map<std::string, Binding> names;
};

class Environment {
public:
  Environment(Program& program, ir::Diagnostics& diagnostics);

  Program& program;
  ir::Diagnostics& diagnostics;
  const Term* const invalid;

  int declared = 0; // the next sequence number
  Declarations<const Term*> constants;
  Declarations<std::optional<ir::Scalar>> types;
  Declarations<std::optional<FormatChoice>> formats;
  Declarations<const Semiring*> semirings;
  Declarations<Callable> callables;

  /// The uses of formulas whose bodies are being checked, outermost first.
  struct Expansion {
    ir::Location use;
    const Formula* formula;
  };
  std::vector<Expansion> expansions;
  int expanded_terms = 0;
  int expression_depth = 0; // of the checker's recursion

  // Of the statement or item at hand.
  std::set<std::string> reported_names;
  Terms calls;
  std::string declaring; // the `fn` whose body this is

  /// Within an expansion, errors, warnings and terms are placed at the use.
  ir::Diagnostic& error(ir::Location location, std::string message);
  ir::Location placed(ir::Location location) const { return expansions.empty() ? location : expansions[0].use; }
  /// Reports an error, and gives the invalid term.
  const Term* refuse(ir::Location location, std::string message, std::string fix = {});

  /// Keeps the term and completes what follows from its operands. It is invalid if one of them is.
  const Term* make(Term term);
  Symbol* make(Symbol symbol) { return &program.symbols.emplace_back(std::move(symbol)); }
};

} // namespace sparsec::frontend
