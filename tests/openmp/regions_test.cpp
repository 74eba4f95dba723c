// Target regions against results worked out by hand, their modes, and their failures.
#include "ir/text.h"
#include "tests/openmp/places.h"

namespace sparsec::test {
namespace {

/// The rest of each line that starts with the mark.
std::string marked(const std::string& source, std::string_view mark) {
  std::string text;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with(mark)) text += line.substr(mark.size()) + "\n";
  return text;
}

std::string kernel(const std::string& body) {
  return "extern fn opaque(); extern fn harmless() assume(spmd_amenable); fn wrapper() { opaque(); }\n"
         "kernel f(inout y: f32[N]) {\n" +
         body + "\n}";
}

TEST_CASE("each of regions/*.sk prints what it says, everywhere") {
  for (const auto& file : std::filesystem::directory_iterator(SPARSEC_SOURCE_DIR "/tests/openmp/regions")) {
    std::string path = file.path(), source = contents_of(path);
    for (const Words& place : places) {
      INFO(path, " ", join(place, " "));
      std::string failure = marked(source, "// fails: ");
      if (failure.empty()) CHECK(succeed(run_at(path, place)) == marked(source, "// prints: "));
      else CHECK_CONTAINS(refusal(cli::BadInput, run_at(path, place)), failure);
    }
  }
}

TEST_CASE("a region is classified by its shape, and promoted by analysis") {
  const std::string loop = "\nfor i in 0..N { y[i] += 1; }", inner = "\n#pragma omp parallel for" + loop;
  auto modes = [](const char* classified, const char* mode, int sized) {
    return concat("classified = \"", classified, "\", trip_count = ", sized, ", mode = \"", mode, "\"");
  };
  const std::pair<std::string, std::string> cases[] = {
      {"teams distribute parallel for simd" + loop, modes("spmd", "spmd", 1)},
      {"\n#pragma omp teams\n#pragma omp loop" + loop, modes("spmd", "spmd", 1)},
      {"parallel\n#pragma omp for" + loop, modes("spmd", "spmd", 0)},
      {"teams distribute simd" + loop, modes("generic", "generic-spmd", 1)},
      {"parallel loop" + loop, modes("generic", "generic-spmd", 0)},
      {"teams" + inner, modes("generic", "generic-spmd", 0)},
      {"teams\n{ let n = N;\n#pragma omp distribute parallel for" + loop + "}", modes("generic", "generic-spmd", 0)},
      {"\n{ harmless();" + inner + "}", modes("generic", "generic-spmd", 0)},
      {"\n{ y[0] = 1;\n#pragma omp parallel\nopaque(); }", modes("generic", "generic-spmd", 0)},
      {"\n{ while y[0] < 1 { wrapper(); }" + inner + "}", modes("generic", "generic", 0)},
  };
  Scratch scratch;
  for (const auto& [nest, expected] : cases) {
    std::string source = scratch.write("k.sk", kernel("#pragma omp target " + nest));
    CHECK_CONTAINS(succeed({source, "--passes", "bufferize,classify-modes,spmdize"}), expected);
  }
  CHECK_CONTAINS(invoke({scratch.path("k.sk"), "--passes", "all", "--explain"}).err,
                 "k.sk:1:80: remark: the region at line 3 stays generic, because its sequential code calls 'opaque'");
}

TEST_CASE("neighbouring side effects share a guard") {
  Scratch scratch;
  std::string source = scratch.write("k.sk", kernel(R"(#pragma omp target
      { y[0] = 1; let t = y[1]; y[2] = t;
        #pragma omp parallel for
        for i in 0..N { y[i] += t; } })"));
  CHECK_CONTAINS(invoke({source, "--passes", "all", "--explain"}).err, "with 1 guard and 1 broadcast value");
}

TEST_CASE("bounds checks go where they are proved or not wanted") {
  Scratch scratch;
  auto checks = [&](const std::string& range, Words options = {}) {
    options.insert(options.begin(), {scratch.write("k.sk", kernel("#pragma omp target teams loop\nfor i in " + range +
                                                                  " { y[i] = y[i - 1] + y[i + 1]; }")),
                                     "--passes", "classify-modes"});
    return succeed(options).find("out of range") != std::string::npos;
  };
  CHECK(!checks("1..N - 1"));
  CHECK(!checks("2..N - 3 step 2"));
  CHECK(checks("0..N - 1"));
  CHECK(checks("1..N"));
  CHECK(!checks("0..N", {"--no-bounds-checks"}));
}

TEST_CASE("an extern may stay undefined only where a linker is still to come") {
  Scratch scratch;
  std::string source = scratch.write("k.sk", kernel("#pragma omp target\nopaque();"));
  succeed({source, "-o", scratch.path("k.ptx")});
  CHECK_CONTAINS(scratch.read("k.ptx"), ".extern .func opaque");
  for (const char* output : {"k.hsaco", "k.so"})
    CHECK_CONTAINS(invoke({source, "-o", scratch.path(output)}).err, "the extern fn 'opaque' is not defined");
  CHECK_CONTAINS(invoke({source, "-o", scratch.path("k.ptx"), "--link", source}).err, "is not LLVM bitcode");
  source = scratch.write("k.sk", "extern fn triple(x: f32);" + kernel("#pragma omp target\ntriple(1);"));
  CHECK_CONTAINS(invoke({source, "-o", scratch.path("k.ptx"), "--link", SPARSEC_EXTERNS}).err,
                 "is declared as void (float)");
}

TEST_CASE("every region compiles for real GPUs") {
  Scratch scratch;
  for (const auto& file : std::filesystem::directory_iterator(SPARSEC_SOURCE_DIR "/tests/openmp/regions"))
    for (const char* output : {"k.ptx", "k.hsaco"})
      succeed({file.path(), "-o", scratch.path(output), "--link", SPARSEC_EXTERNS, "--no-spmdize"});
}

} // namespace
} // namespace sparsec::test
