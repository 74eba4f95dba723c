// Generated programs against the naive evaluator.
// SPARSEC_ORACLE_SEED chooses the first seed, and SPARSEC_ORACLE_PROGRAMS how many each group tries.
#include <doctest/doctest.h>

#include <cstdlib>

#include "ir/text.h"
#include "tests/oracle/generate.h"
#include "tests/oracle/kernel.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

std::vector<Argument> arguments_for(const Program& program, const Data& data) {
  const std::vector<Tensor> expected = evaluate(program, data);
  std::vector<Argument> arguments, results;
  for (size_t t = 0; t < program.tensors.size(); ++t) switch (program.tensors[t].role) {
    case Declaration::Input: arguments.push_back({data.tensors[t], {}}); break;
    case Declaration::Inout: arguments.push_back({data.tensors[t], expected[t]}); break;
    case Declaration::Result: results.push_back({{}, expected[t]}); break;
    case Declaration::Let: break;
    }
  arguments.insert(arguments.end(), results.begin(), results.end());
  return arguments;
}

std::string first_problem(const Program& program, Random& random) try {
  constexpr int data_sets = 4;
  const Kernel kernel(source_of(program));
  for (int set = 0; set < data_sets; ++set) {
    const Data data = generate_data(program, random);
    const Placement placement{.unaligned = set == 2, .own_results = set > 0};
    const std::string problem = kernel.problem(arguments_for(program, data), placement);
    if (!problem.empty())
      return concat(problem, "; with sizes ", join(data.sizes, ", "), placement.unaligned ? ", unaligned" : "");
  }
  return {};
} catch (const std::exception& error) {
  return error.what();
}

void check_group(Group group, uint64_t programs) {
  const uint64_t first = setting("SPARSEC_ORACLE_SEED", 0);
  for (uint64_t seed = first; seed < first + setting("SPARSEC_ORACLE_PROGRAMS", programs); ++seed) {
    Random random(seed << 8 | uint64_t(group));
    const Program program = generate_program(group, random);
    const std::string source = source_of(program);
    INFO("seed ", seed, "\n", source);
    const std::string problem = first_problem(program, random);
    CHECK(problem == "");
  }
}

} // namespace

TEST_CASE("random: dense results") { check_group(Group::DenseResult, 30); }
TEST_CASE("random: shared patterns") { check_group(Group::SharedPattern, 15); }
TEST_CASE("random: co-iteration") { check_group(Group::Coiteration, 10); }
TEST_CASE("random: sparse results") { check_group(Group::SparseResult, 10); }
TEST_CASE("random: conversions") { check_group(Group::Conversion, 6); }
TEST_CASE("random: subscripts") { check_group(Group::Subscripts, 6); }
TEST_CASE("random: scatter") { check_group(Group::Scatter, 4); }
TEST_CASE("random: products") { check_group(Group::Products, 8); }
TEST_CASE("random: lets") { check_group(Group::Lets, 4); }
