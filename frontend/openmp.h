// The OpenMP constructs and clauses of the language, and which go together.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sparsec::frontend {

/// A directive is a set of these; the lower bit is the outer construct.
enum Construct : unsigned {
  OmpTarget = 1 << 0,
  OmpTeams = 1 << 1,
  OmpDistribute = 1 << 2,
  OmpParallel = 1 << 3,
  OmpFor = 1 << 4,
  OmpSimd = 1 << 5,
  OmpLoop = 1 << 6,
  OmpBarrier = 1 << 7,
  OmpSingle = 1 << 8,
  OmpMasked = 1 << 9,
  OmpAtomic = 1 << 10,
};

constexpr unsigned loop_constructs = OmpDistribute | OmpFor | OmpSimd | OmpLoop;

std::optional<Construct> find_construct(std::string_view word);
std::string_view spelling(Construct construct);
Construct outermost(unsigned constructs);
Construct innermost(unsigned constructs);
/// Every directive, simple or combined, as in "parallel for".
std::vector<std::string> all_directives();
/// Why `inner` cannot be closely nested in `outer`; empty if it can.
std::string nesting_problem(Construct inner, Construct outer);

enum class ClauseForm { Flag, Number, Names, Reduction, Schedule, Ignored };

struct ClauseRule {
  std::string_view name;
  ClauseForm form;
  unsigned constructs; // that take it
};

const ClauseRule* find_clause(std::string_view name);
std::vector<std::string> all_clauses();

/// What `omp_get_...` asks.
enum class Query { TeamNumber, TeamCount, ThreadNumber, ThreadCount };
constexpr std::string_view query_names[] = {"omp_get_team_num", "omp_get_num_teams", "omp_get_thread_num",
                                            "omp_get_num_threads"};

} // namespace sparsec::frontend
