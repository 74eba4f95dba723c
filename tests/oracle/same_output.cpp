// What the compiler writes depends on its input alone.
#include <doctest/doctest.h>

#include <future>

#include "backends/backends.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "tests/oracle/compile.h"
#include "tests/oracle/generate.h"

using namespace sparsec;
using namespace sparsec::oracle;

namespace {

std::string generated(Group group, uint64_t seed) {
  Random random(seed);
  return source_of(generate_program(group, random));
}

std::string reprinted(const std::string& text) {
  ir::Diagnostics diagnostics;
  const auto file = std::make_shared<const ir::SourceFile>(ir::SourceFile{"test.skir", text});
  const std::optional<ir::Module> module = ir::parse_module(file, diagnostics);
  require_no_errors(diagnostics);
  return ir::print(module.value());
}

std::string object_file(const std::string& source) {
  std::vector<ir::Module> modules;
  for (const char* target : {"sm_80", "gfx942", "cpu"}) modules.push_back(lower(source, target));
  ir::Diagnostics diagnostics;
  const std::optional<std::string> bytes = backends::emit(backends::Output::Object, modules, {}, diagnostics);
  require_no_errors(diagnostics);
  return bytes.value();
}

} // namespace

TEST_CASE("the IR's text reads back unchanged after every pass") {
  for (const Group group : {Group::DenseResult, Group::SharedPattern, Group::SparseResult, Group::Scatter})
    for (uint64_t seed = 0; seed < 4; ++seed) {
      const std::string source = generated(group, seed);
      INFO(source);
      int passes = 0;
      lower(source, seed % 2 ? "cpu" : "sm_80", [&](const std::string& dump) {
        const size_t comment_end = dump.find('\n');
        const std::string pass = dump.substr(0, comment_end), text = dump.substr(comment_end + 1);
        INFO(pass);
        const bool unchanged = reprinted(text) == text;
        CHECK(unchanged);
        ++passes;
      });
      CHECK(passes > 1);
    }
}

TEST_CASE("two modules on two threads give the bytes that each gives alone") {
  const std::string sources[] = {
      "kernel f(A: f32[M, N] csr, x: f32[N]) -> (y: f32[M]) { y[i] = sum[j](A[i, j] * x[j]); }",
      "kernel f(A: f64[M, N] dcsr) -> (B: f64[M, N] dcsr) { B[i, j] = sin(A[i, j]); }"};
  const std::string alone[] = {object_file(sources[0]), object_file(sources[1])};
  REQUIRE((alone[0] != alone[1]));
  for (int round = 0; round < 2; ++round) {
    std::future<std::string> other = std::async(std::launch::async, object_file, sources[round]);
    CHECK((object_file(sources[1 - round]) == alone[1 - round]));
    CHECK((other.get() == alone[round]));
  }
}
