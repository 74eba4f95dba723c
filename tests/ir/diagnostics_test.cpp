// How diagnostics are drawn.
#include "tests/ir/support.h"

using namespace sparsec;
using namespace sparsec::ir;

namespace {

std::string drawn(const std::string& text, int line, int column, int length = 1) {
  SourceFile file{"a.sk", text};
  std::string whole = render(Diagnostic{Severity::Error, {&file, line, column, length}, "bad"});
  std::string heading = concat("a.sk:", line, ":", column, ": error: bad\n");
  REQUIRE(whole.starts_with(heading));
  return whole.substr(heading.size());
}

} // namespace

TEST_CASE("an error shows its line, its fix and its notes") {
  SourceFile file{"spmv.sk", "kernel spmv\n  y[i] = sum[j](A[i, j] * x[k]);\n"};
  Diagnostics diagnostics;
  diagnostics.warning({}, "careful");
  CHECK(!diagnostics.has_errors());
  diagnostics.error({&file, 2, 29}, "index 'k' is not bound")
      .note({&file, 1, 8, 4}, "in this kernel")
      .note({&file, 2, 10, 6}, "this sum binds 'j'")
      .fix("write 'j'");
  CHECK(diagnostics.has_errors());
  CHECK(render(diagnostics.all()[1]) == "spmv.sk:2:29: error: index 'k' is not bound\n"
                                        "  2 |   y[i] = sum[j](A[i, j] * x[k]);\n"
                                        "    |                             ^ fix: write 'j'\n"
                                        "    |          ------ note: this sum binds 'j'\n"
                                        "spmv.sk:1:8: note: in this kernel\n"
                                        "  1 | kernel spmv\n"
                                        "    |        ----\n");
  CHECK(render(diagnostics.all()[0]) == "sparsec: warning: careful\n");
  CHECK(render(Diagnostic{Severity::Error, {}, "no input", {}, "name one"}) ==
        "sparsec: error: no input\n  fix: name one\n");
  CHECK(render(Remark{"fuse", {&file, 2, 3}, "fused"}) == "spmv.sk:2:3: remark: fused [fuse]\n");
}

TEST_CASE("the caret stands under its character") {
  CHECK(drawn("\ta\tbc", 1, 4, 2) == "  1 |     a    bc\n    |          ^~\n");
  CHECK(drawn("a\r\nbc\r\n", 2, 2) == "  2 | bc\n    |  ^\n");
  CHECK(drawn("é→x", 1, 3) == "  1 | é→x\n    |   ^\n");
  CHECK(drawn("行列x", 1, 2, 2) == "  1 | 行列x\n    |   ^~~\n");
  CHECK(drawn("e\u0301x", 1, 3) == "  1 | e\u0301x\n    |  ^\n");
  CHECK(drawn("\x1b\xffx", 1, 3) == "  1 | \uFFFD\uFFFDx\n    |   ^\n");
}

TEST_CASE("a location may reach beyond its line or its file") {
  CHECK(drawn("ab\ncd", 1, 2, 50) == "  1 | ab\n    |  ^\n");
  CHECK(drawn("ab", 1, 3) == "  1 | ab\n    |   ^\n");
  CHECK(drawn("ab\n", 2, 1) == "  2 | \n    | ^\n");
  CHECK(drawn("ab", 7, 1) == "");
  CHECK(drawn("", 1, 1) == "");
}

TEST_CASE("a long line is clipped around the caret") {
  std::string line = std::string(5000, 'a') + "X" + std::string(5000, 'b');
  CHECK(drawn(line, 1, 5001) == concat("  1 | ...", std::string(60, 'a'), "X", std::string(59, 'b'), "...\n    | ",
                                       std::string(63, ' '), "^\n"));
}
