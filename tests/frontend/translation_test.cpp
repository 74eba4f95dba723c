// Literals, presence, options and encodings, as seen in the IR.
#include "tests/frontend/support.h"

namespace sparsec::frontend::testing {
namespace {

using doctest::Contains;

/// The presence and the value that the one statement of the program yields.
std::span<ir::Value* const> yielded(const Translation& result) {
  REQUIRE_MESSAGE(result.module.has_value(), result.messages);
  const auto& ops = result.module->body->ops[0]->region().ops;
  return ops[ops.size() - 2]->region().yielded();
}

ir::Constant stored(const std::string& type, const std::string& value) {
  Translation result = run(concat("kernel f() -> (y: ", type, ") { y = ", value, "; }"));
  REQUIRE(yielded(result)[1]->constant);
  return *yielded(result)[1]->constant;
}

TEST_CASE("literals take their type from where they stand") {
  CHECK(stored("i32", "2147483647 + 1").integer == INT32_MIN);
  CHECK(stored("i64", "2147483647 + 1").integer == 2147483648);
  CHECK(stored("i32", "-2147483648").integer == INT32_MIN);
  CHECK(stored("u64", "0xffffffffffffffff").integer == -1);
  CHECK(stored("i8", "-inf").integer == -128);
  CHECK(stored("u32", "inf").integer == UINT32_MAX);
  CHECK(stored("u32", "u32(-1)").integer == UINT32_MAX);
  CHECK(stored("i32", "i8(200.0)").integer == 127);
  CHECK(stored("i32", "i8(200)").integer == -56);
  CHECK(stored("i32", "1 << 33").integer == 2);
  CHECK(stored("i32", "-7 / 2 + 5 / 0").integer == -3);
  CHECK(stored("i32", "true + true").integer == 2);
  CHECK(stored("f32", "1 << 33").number == 0x1p33);
  CHECK(stored("f32", "f32(7 / 2)").number == 3.0);
  CHECK(stored("f64", "f32(0.1) + 0").number == double(0.1F));
  CHECK(stored("f64", "0.1").number == 0.1);
  CHECK(stored("c64", "sqrt(-4.0) + min(1, 2)").number == std::complex(1.0, 2.0));
  CHECK(stored("bool", "0.5").integer == 1);
}

TEST_CASE("operators group as the grammar says") {
  CHECK(stored("i32", "10 - 3 - 2").integer == 5);
  CHECK(stored("i32", "1 | 6 ^ 3 & 5 << 1 + 0 * 9").integer == (1 | (6 ^ (3 & 10))));
  CHECK(stored("i32", "1 | 2 == 3 || 0 && 0").integer == 1);
  CHECK(stored("i32", "if 0 then 1 else none ?? 2").integer == 2);
  CHECK(stored("i32", "if 1 then 1 else 2 where false").integer == 0);
}

TEST_CASE("its value on zeros decides where an operator is present") {
  auto presence = [](const std::string& value) {
    Translation result =
        run(concat("kernel f(A: f32[N] sparse, t: f32) -> (C: f32[N] sparse) { C[i] = ", value, "; }"));
    const ir::Value* present = yielded(result)[0];
    return std::string(present->is(ir::Opcode::Read) ? "as A"
                       : !present->constant          ? "other"
                       : present->constant->integer  ? "everywhere"
                                                     : "nowhere");
  };
  for (const char* value : {"sin(A[i])", "max(A[i], 0)", "A[i] > 0.5", "-A[i]", "A[i] * nan", "A[i] / 0", "i32(A[i])",
                            "pow(A[i], 2)", "exp(A[i]) where A[i]", "A[i] + none", "match A[i] { a => t; }"})
    CHECK_MESSAGE(presence(value) == "as A", value);
  for (const char* value : {"exp(A[i])", "A[i] + 0", "A[i] == 0", "max(A[i], t)", "1 / A[i]", "!A[i]", "A[i] ?? 0",
                            "log(A[i])", "prod[j](A[j])"})
    CHECK_MESSAGE(presence(value) == "everywhere", value);
  for (const char* value : {"A[i] * none", "A[i] unless A[i]", "none / A[i]"})
    CHECK_MESSAGE(presence(value) == "nowhere", value);
}

TEST_CASE("-D overrides a const, a type and a format") {
  auto source = [](const char* k, const char* t, const char* f) {
    return concat("const K = ", k, "; type T = ", t, "; format F = ", f, ";\nkernel f(A: T[N, K] F) {}");
  };
  Options options{{{"K", "1"}, {"T", "i8"}, {"F", "bsr(2, K) index i64"}, {"K", "2 * 3"}}};
  CHECK(ir_of(source("4", "f32", "csr"), options) == ir_of(source("6", "i8", "bsr(2, 6) index i64")));
  auto messages = [&](const char* name, const char* value) {
    return doctest::String(run(source("4", "f32", "csr"), {{{name, value}}}).messages.c_str());
  };
  CHECK(messages("k", "1") == Contains("write 'K'"));
  CHECK(messages("K", "1 2") == Contains("<-D K>:1:3: error: expected the end of the value"));
  CHECK(messages("T", "float") == Contains("write 'f32'"));
}

TEST_CASE("encodings and line ends do not matter") {
  std::string plain = ir_of("// a\nkernel f(x: f32) -> (y: f32) {\n /* b */ y = x + 1;\n}\n");
  CHECK(ir_of("\xEF\xBB\xBF// \u00e9\r\nkernel f(x: f32) -> (y: f32) {\r\n\t/* \u4e2d */ y = x + 1;\r\n}") == plain);
  CHECK(doctest::String(run("kernel f() { \xFF }").messages.c_str()) ==
        Contains("1:14: error: this text is not UTF-8"));
}

TEST_CASE("a file is imported once, and listed") {
  Options options{.include_dirs = {SPARSEC_SOURCE_DIR "/tests/frontend/files/lib"}};
  Translation result =
      run(R"(import "scale.sk"; import "./factor.sk"; kernel f() -> (y: i32) { y = scale(2); })", options);
  CHECK(yielded(result)[1]->constant->integer == 6);
  CHECK(result.module->files.size() == 3);
}

} // namespace
} // namespace sparsec::frontend::testing
