// The OpenMP constructs and clauses of the language, and which go together.
#include "frontend/openmp.h"

#include <bit>

#include "ir/text.h"

namespace sparsec::frontend {
namespace {

constexpr std::string_view construct_words[] = {"target", "teams",   "distribute", "parallel", "for",   "simd",
                                                "loop",   "barrier", "single",     "masked",   "atomic"};

constexpr unsigned with_copies = OmpTarget | OmpTeams | OmpDistribute | OmpParallel | OmpFor | OmpSingle;

constexpr ClauseRule clause_rules[] = {
    {"num_teams", ClauseForm::Number, OmpTeams},
    {"thread_limit", ClauseForm::Number, OmpTarget | OmpTeams},
    {"num_threads", ClauseForm::Number, OmpParallel},
    {"collapse", ClauseForm::Number, loop_constructs},
    {"reduction", ClauseForm::Reduction, OmpTeams | OmpParallel | OmpFor | OmpSimd | OmpLoop},
    {"private", ClauseForm::Names, with_copies | OmpSimd | OmpLoop},
    {"firstprivate", ClauseForm::Names, with_copies},
    {"shared", ClauseForm::Names, OmpTeams | OmpParallel},
    {"schedule", ClauseForm::Schedule, OmpFor},
    {"dist_schedule", ClauseForm::Schedule, OmpDistribute},
    {"nowait", ClauseForm::Flag, OmpTarget | OmpFor | OmpSingle},
    {"map", ClauseForm::Ignored, OmpTarget},
    {"update", ClauseForm::Flag, OmpAtomic},
    {"capture", ClauseForm::Flag, OmpAtomic},
};

/// The constructs that may be closely nested in this one.
unsigned allowed_in(Construct outer) {
  constexpr unsigned anywhere = OmpSimd | OmpLoop | OmpAtomic, of_a_team = OmpFor | OmpSingle | OmpBarrier | OmpMasked;
  switch (outer) {
  case OmpTarget: return anywhere | OmpParallel | of_a_team | OmpTeams;
  case OmpTeams: return OmpDistribute | OmpParallel | OmpLoop | OmpAtomic;
  case OmpDistribute:
  case OmpParallel: return anywhere | OmpParallel | of_a_team;
  case OmpMasked: return anywhere | OmpParallel | OmpMasked;
  case OmpSimd: return anywhere;
  default: return anywhere | OmpParallel;
  }
}

} // namespace

std::optional<Construct> find_construct(std::string_view word) {
  for (unsigned n = 0; n < std::size(construct_words); ++n)
    if (construct_words[n] == word) return Construct(1U << n);
  return std::nullopt;
}

std::string_view spelling(Construct construct) { return construct_words[std::countr_zero<unsigned>(construct)]; }
Construct outermost(unsigned constructs) { return Construct(1U << std::countr_zero(constructs)); }
Construct innermost(unsigned constructs) { return Construct(std::bit_floor(constructs)); }

std::vector<std::string> all_directives() {
  std::vector<std::string> all(std::begin(construct_words), std::end(construct_words));
  all.insert(all.end(), {"for simd", "parallel masked", "target teams", "target parallel", "target simd"});
  for (const char* tail : {"parallel for", "parallel for simd", "parallel loop", "teams loop"})
    all.insert(all.end(), {tail, concat("target ", tail)});
  for (const char* head : {"", "teams ", "target teams "})
    for (const char* tail : {"", " simd", " parallel for", " parallel for simd"})
      all.push_back(concat(head, "distribute", tail));
  return all;
}

std::string nesting_problem(Construct inner, Construct outer) {
  if (allowed_in(outer) & inner) return {};
  if (inner == OmpTeams) return "'teams' must be directly inside 'target'";
  if (inner == OmpDistribute) return "'distribute' must be directly inside 'teams'";
  if (inner == OmpTarget) return "'target' cannot be inside a target region";
  return concat("'", spelling(inner), "' cannot be directly inside '", spelling(outer), "'");
}

const ClauseRule* find_clause(std::string_view name) {
  for (const ClauseRule& rule : clause_rules)
    if (rule.name == name) return &rule;
  return nullptr;
}

std::vector<std::string> all_clauses() {
  std::vector<std::string> names;
  for (const ClauseRule& rule : clause_rules) names.emplace_back(rule.name);
  return names;
}

} // namespace sparsec::frontend
