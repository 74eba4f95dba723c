// The runner orders, stops, verifies and prints, shown with passes that do one visible thing.
#include "passes/runner.h"
#include "tests/ir/support.h"

using namespace sparsec;
using namespace sparsec::passes;

namespace {

ir::Op& func_of(ir::Module& module) { return *module.body->ops[0]; }

template <char letter> void append_to_name(ir::Module& module, Context&) {
  func_of(module).attributes.set("name", func_of(module).attributes.text("name") + letter);
}

constexpr Pass available[] = {
    {"a", "", append_to_name<'a'>},
    {"b", "", append_to_name<'b'>},
    {"refuse", "", [](ir::Module&, Context& context) { context.diagnostics.error({}, "refused"); }},
    {"damage", "", [](ir::Module& module, Context&) { func_of(module).region().ops.clear(); }},
};

struct Run {
  ir::Module module =
      ir::testing::parse("skir 1\nfunc {name = \"f\", parameters = [], roles = [], declarations = []} ^{ yield }");

  /// The func's name afterwards, the passes that were timed, and the errors.
  std::string operator()(const std::vector<std::string>& names, const RunOptions& run_options = {}) {
    ir::Diagnostics diagnostics;
    auto passes = select_passes(available, names, diagnostics);
    if (!passes) return ir::testing::messages(diagnostics);
    Options options;
    Context context{*ir::find_target("sm_80"), options, diagnostics};
    RunResult result = run_passes(*passes, module, context, run_options);
    CHECK(result.ok != diagnostics.has_errors());
    std::string timed = join(result.times, " ", [](const PassTime& time) { return time.name; });
    return concat(func_of(module).attributes.text("name"), " [", timed, "] ", ir::testing::messages(diagnostics));
  }
};

} // namespace

TEST_CASE("passes run in the order named, up to the first error") {
  CHECK(Run()({"b", "a", "b"}) == "fbab [b a b verify] ");
  CHECK(Run()({"a", "refuse", "b"}) == "fa [a refuse verify] 0:0: refused");
  CHECK(Run()({"a", "c"}) == "0:0: there is no pass 'c'; the passes are a, b, refuse, damage");
}

TEST_CASE("the input is always verified, and each pass on request") {
  CHECK(Run()({"damage", "a"}, {.verify_each = true}) ==
        "f [damage verify] 2:1: pass 'damage' left invalid IR: 'func' has a region that does not end in 'yield'");
  Run run;
  CHECK(run({"damage", "a"}) == "fa [damage a verify] ");
  CHECK(run({"b"}) == "fa [verify] 2:1: 'func' has a region that does not end in 'yield'");
}

TEST_CASE("IR of another target is refused") {
  Run run;
  run.module.target = "gfx942";
  CHECK(run({"a"}) == "f [] 0:0: this IR was lowered for gfx942, not for sm_80");
}

TEST_CASE("what is printed after a pass can be read") {
  auto printed_after = [](const std::string& pass) {
    std::string seen;
    auto print = [&](const std::string& text) {
      ir::Module module = ir::testing::parse(text);
      seen += concat(text.substr(0, text.find('\n')), ": ", func_of(module).attributes.text("name"), " ");
    };
    Run()({"a", "b"}, {.print_after = pass, .print = print});
    return seen;
  };
  CHECK(printed_after("a") == "// after a: fa ");
  CHECK(printed_after("all") == "// after a: fa // after b: fab ");
  CHECK(printed_after("") == "");
}
