// Where the checker's errors and terms go.
#include "frontend/environment.h"

#include <algorithm>

#include "frontend/limits.h"
#include "ir/text.h"

namespace sparsec::frontend {

Environment::Environment(Program& program, ir::Diagnostics& diagnostics)
    : program(program), diagnostics(diagnostics), invalid(&program.terms.emplace_back()) {}

ir::Diagnostic& Environment::error(ir::Location location, std::string message) {
  if (expansions.empty()) return diagnostics.error(location, std::move(message));
  const Formula& formula = *expansions.back().formula;
  ir::Diagnostic& diagnostic = diagnostics.error(placed(location), std::move(message));
  if (!formula.in_prelude) diagnostic.note(location, concat("in the body of '", formula.source->name.text, "'"));
  return diagnostic;
}

const Term* Environment::refuse(ir::Location location, std::string message, std::string fix) {
  error(location, std::move(message)).fix(std::move(fix));
  return invalid;
}

const Term* Environment::make(Term term) {
  Terms parts = term.operands;
  for (const Symbol* index : term.indices)
    if (index->low) parts.insert(parts.end(), {index->low, index->high});
  if (term.combiner.value) parts.push_back(term.combiner.value);
  for (const Term* part : parts) {
    if (!part->is_valid()) return invalid;
    term.on_device |= part->on_device;
    term.calls |= part->calls;
    term.depth = std::max(term.depth, part->depth + (term.kind != Term::Kind::Convert));
  }
  if (!term.settled && term.depth > limits::expression_depth)
    return refuse(term.location, concat("this expression is more than ", limits::expression_depth, " operators deep"),
                  "split it with 'let'");
  term.location = placed(term.location);
  expanded_terms += !expansions.empty();
  return &program.terms.emplace_back(std::move(term));
}

} // namespace sparsec::frontend
