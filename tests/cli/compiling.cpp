// The compile command: options, outputs, messages and the report.
#include <nlohmann/json.hpp>

#include "tests/cli/invoke.h"

using namespace sparsec::test;
using nlohmann::json;
using sparsec::cli::BadCommandLine;
using sparsec::cli::BadInput;
using Names = std::set<std::string>;

namespace {

const std::string spmv = example("spmv.sk");
constexpr const char* broken = "kernel f(x: f32[N]) -> (y: f32[N]) {\n  y[i] = x[k];\n}\n";

/// Checks that each name in an expression is defined.
void check_names(const json& expression, const Names& defined) {
  if (expression.is_string()) CHECK_MESSAGE(defined.contains(expression), expression.dump());
  else if (expression.is_object()) check_names(expression.value("operands", json()), defined);
  else if (expression.is_array())
    for (const json& item : expression) check_names(item, defined);
}

/// Checks the steps as a program that launches them would rely on, and collects the kernels they launch.
void check_steps(const json& steps, Names defined, const json& kernels, Names& launched) {
  for (const json& step : steps) {
    for (const char* key : {"value", "values", "condition", "count", "pointer", "tensor", "sizes", "grid", "arguments"})
      check_names(step.value(key, json()), defined);
    for (const char* key : {"then", "else", "steps"}) check_steps(step.value(key, json()), defined, kernels, launched);
    for (const json& result : step.value("results", json())) CHECK(defined.insert(result["name"]).second);
    if (step["step"] != "launch") continue;
    launched.insert(step["kernel"]);
    for (const json& kernel : kernels)
      if (kernel["name"] == step["kernel"]) CHECK(kernel["params"].size() == step["arguments"].size());
  }
}

} // namespace

TEST_CASE("help, version and the list of passes go to standard output") {
  CHECK_CONTAINS(succeed({"--help"}), "Examples:");
  CHECK_CONTAINS(succeed({"bench", "--help"}), "--json");
  CHECK(succeed({"--version"}).starts_with("sparsec "));
  CHECK_CONTAINS(succeed({"--list-passes"}), "outline-kernels");
}

TEST_CASE("a wrong command line is one line and status 2") {
  CHECK_CONTAINS(refusal(BadCommandLine, {}), "no source file");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv}), "no output");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "--fast"}), "--fast");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "-o", "k.bin"}), "add --emit");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "--emit", "ptx", "--target", "sm_12"}), "unknown target 'sm_12'");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "--emit", "ptx", "--target", "gfx942"}), "write .hsaco");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "--emit", "ptx", "--target", "sm_80,sm_90"}), "one target");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "--passes", "polish"}), "unknown pass 'polish'");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "--emit", "ir", "-D", "T"}), "NAME=VALUE");
  CHECK_CONTAINS(refusal(BadCommandLine, {spmv, "--emit", "ir", "--tune", "a=b"}), "an integer");
}

TEST_CASE("the output's name chooses what is written") {
  Scratch scratch;
  auto compile = [&](const std::string& name) {
    succeed({spmv, "-o", scratch.path(name)});
    return scratch.read(name);
  };
  CHECK_CONTAINS(compile("k.ptx"), ".target sm_80");
  CHECK_CONTAINS(compile("k.s"), ".entry spmv_kernel0");
  CHECK_CONTAINS(compile("k.ll"), "ptx_kernel");
  CHECK_CONTAINS(compile("k.h"), "sparsec_status spmv(");
  CHECK_CONTAINS(compile("k.skir"), "tensor.assign");
  for (const char* name : {"k.hsaco", "k.o", "k.so"}) CHECK(compile(name).starts_with("\177ELF"));
  CHECK(scratch.names().size() == 8);
}

TEST_CASE("IR of any stage compiles to the same code as its source") {
  Scratch scratch;
  std::string direct = succeed({spmv, "--emit", "ptx", "--target", "sm_90"});
  succeed({spmv, "-o", scratch.path("first.skir")});
  succeed({spmv, "-o", scratch.path("last.skir"), "--passes", "all", "--target", "sm_90"});
  CHECK(succeed({scratch.path("first.skir"), "--emit", "ptx", "--target", "sm_90"}) == direct);
  CHECK_CONTAINS(succeed({scratch.path("last.skir"), "--emit", "ptx"}), ".target sm_90");
}

TEST_CASE("the same source gives the same bytes from any folder") {
  Scratch here, there;
  for (const char* kind : {"ptx", "hsaco", "obj", "shared", "header", "ir", "llvm"}) {
    CAPTURE(kind);
    auto compile = [&](const Scratch& folder) {
      return succeed({folder.write("k.sk", contents_of(spmv)), "--emit", kind});
    };
    CHECK((compile(here) == compile(there)));
  }
}

TEST_CASE("a failure changes no output but the report") {
  Scratch scratch;
  std::string old = scratch.write("k.o", "old"), report = scratch.path("r.json");
  Outcome outcome =
      invoke({scratch.write("k.sk", broken), "-o", old, "--header", scratch.path("k.h"), "--report", report});
  CHECK(outcome.status == BadInput);
  CHECK_CONTAINS(outcome.err, "k.sk:2:12: error: ");
  json written = json::parse(contents_of(report));
  CHECK(written["ok"] == false);
  CHECK(written["diagnostics"][0]["line"] == 2);

  CHECK_CONTAINS(refusal(BadInput, {spmv, "-o", old, "--report", scratch.path("nowhere/r.json")}), "cannot write");
  CHECK_CONTAINS(refusal(BadInput, {scratch.path("absent.sk"), "-o", old}), "absent.sk': No such file");
  CHECK(contents_of(old) == "old");
  CHECK(scratch.names() == Names{"k.o", "k.sk", "r.json"});
}

TEST_CASE("an output overwrites neither a source nor another output") {
  Scratch scratch;
  std::string library = scratch.write("library.sk", contents_of(spmv)),
              main = scratch.write("k.sk", "import \"library.sk\";");
  std::filesystem::create_symlink(main, scratch.path("link.ptx"));
  CHECK_CONTAINS(refusal(BadCommandLine, {main, "-o", scratch.path("link.ptx")}), "would overwrite an input");
  CHECK_CONTAINS(refusal(BadCommandLine, {main, "--report", library}), "is named like a source");
  std::filesystem::create_symlink(library, scratch.path("link.json"));
  CHECK_CONTAINS(refusal(BadCommandLine, {main, "--report", scratch.path("link.json")}), "would overwrite an input");
  CHECK_CONTAINS(refusal(BadCommandLine, {main, "-o", scratch.path("k.o"), "--header", scratch.path("./k.o")}),
                 "two outputs");
  CHECK(contents_of(library) == contents_of(spmv));
}

TEST_CASE("an output goes through a link") {
  Scratch scratch;
  std::filesystem::create_symlink(scratch.write("real.h", "old"), scratch.path("link.h"));
  succeed({spmv, "-o", scratch.path("link.h")});
  CHECK_CONTAINS(scratch.read("real.h"), "spmv(");
}

TEST_CASE("arguments come from response files") {
  Scratch scratch;
  std::string inner = scratch.write("inner", "-D 'F=bsr(2, 2)'\r\n"), loop = scratch.path("loop");
  std::string outer = scratch.write("outer", "--emit ir\n-D\"T=\"f6\\4 \"@" + inner + '"');
  CHECK_CONTAINS(succeed({example("spmm.sk"), '@' + outer}), "tensor<f64, 2, bsr(2, 2)>");
  CHECK_CONTAINS(refusal(BadCommandLine, {'@' + scratch.write("loop", '@' + loop)}), "includes itself");
}

TEST_CASE("warnings can be errors, and messages can be JSON") {
  Scratch scratch;
  std::string source = scratch.write("k.sk", "kernel f(A: f32[N, N] csr, x: f32[N]) -> (y: f32[N]) {\n"
                                             "  y[i] = min(x[i], min[j](A[i, j]));\n}\n");
  CHECK_CONTAINS(invoke({source, "--emit", "ir"}).err, "warning: ");
  json message = json::parse(refusal(BadInput, {source, "--emit", "ir", "-Werror", "--diagnostics", "json"}));
  CHECK(message["severity"] == "error");
  CHECK(message["file"] == source);
  CHECK(message["line"] == 2);
}

TEST_CASE("a remark is made once for all targets") {
  Scratch scratch;
  std::string source = scratch.write("k.sk", "kernel f(A: f32[M, N] csr, x: f32[M]) -> (y: f32[N]) {\n"
                                             "  y[j] = sum[i](A[i, j] * x[i]);\n}\n");
  std::string once = invoke({source, "--explain", "--target", "sm_80"}).err;
  CHECK_CONTAINS(once, "remark: ");
  CHECK(invoke({source, "--explain", "--target", "sm_80,sm_86"}).err == once);
}

TEST_CASE("stages can be timed and printed") {
  std::string err = invoke({spmv, "--emit", "ptx", "--time-passes", "--print-after", "outline-kernels"}).err;
  for (const char* part : {"// after outline-kernels", "ms  front end", "ms  outline-kernels", "ms  back end"})
    CHECK_CONTAINS(err, part);
}

TEST_CASE("the report describes every kernel of the code, and how to launch it") {
  Scratch scratch;
  std::string ptx = succeed({spmv, "--emit", "ptx", "--report", scratch.path("r.json")});
  json report = json::parse(scratch.read("r.json"));
  CHECK(report["ok"] == true);
  CHECK(report["target"] == "sm_80");
  Names kernels, launched;
  for (const json& kernel : report["kernels"]) {
    CHECK_CONTAINS(ptx, ".entry " + kernel["name"].get<std::string>() + '(');
    CHECK_CONTAINS(ptx, "ntid " + kernel["block"][0].dump());
    CHECK(kernel["function"] == "spmv");
    CHECK(kernel["mode"] == "spmd");
    kernels.insert(kernel["name"]);
  }
  check_steps(report["functions"][0]["steps"], {"A", "x", "y"}, report["kernels"], launched);
  CHECK(launched.contains("spmv_kernel0"));
  CHECK(launched == kernels);
  CHECK(report["kernels"].back()["line"] == 3);
}

TEST_CASE("the steps of hand-written IR are reported as they stand") {
  json report = json::parse(succeed({SPARSEC_SOURCE_DIR "/tests/cli/scale.skir", "--report", "-"}));
  const json& steps = report["functions"][0]["steps"];
  REQUIRE(steps.size() == 6);
  CHECK(steps[1] == R"({"step": "if", "condition": {"op": "lt", "type": "bool", "operands": [100, "x.size0"]},
      "then": [{"step": "fail", "message": "x has {} elements", "values": ["x.size0"]}], "else": []})"_json);
  CHECK(steps[5] == R"({"step": "launch", "kernel": "scale_kernel0", "grid": ["x.size0", 1, 1], "block": [1, 1, 1],
      "arguments": ["a", "x.values", "y.values"]})"_json);
}
