// The text form reads back unchanged, and bad text gets a located error.
#include <bit>
#include <random>
#include <set>

#include "ir/printer.h"
#include "ir/verifier.h"
#include "tests/ir/support.h"

using namespace sparsec;
using namespace sparsec::ir;
using namespace sparsec::ir::testing;

namespace {

std::string syntax_error(const std::string& text) {
  Diagnostics diagnostics;
  CHECK(!parse_module(source(text), diagnostics));
  return messages(diagnostics);
}

Op& append(Module& module, Opcode code, Location location = {}) {
  return module.body->append(std::make_unique<Op>(Op{code, location}));
}

} // namespace

TEST_CASE("a module with every op is valid and prints as it was written") {
  std::string text = read_file("every_op.skir");
  Module module = parse(text);
  CHECK(print(module) == text);

  Diagnostics diagnostics;
  CHECK(verify(module, diagnostics));
  CHECK(messages(diagnostics) == "");

  std::set<Opcode> seen;
  walk(*module.body, [&](const Op& op) { seen.insert(op.code); });
#define SPARSEC_OP(name, spelling, rule, regions, traits) CHECK_MESSAGE(seen.contains(Opcode::name), spelling);
#include "ir/ops.def"
#undef SPARSEC_OP
}

TEST_CASE("text written by hand may have comments, flags, CRLF and broken lists") {
  Module module = parse("\uFEFF// first\r\nskir 1\r\ntarget sm_80 // second\r\n\r\n"
                        "map i64 1,\r\n  true {\r\n  flag,\r\n} ^(\r\n%p : tensor<f32,1>,\r\n) { yield }");
  CHECK(print(module) ==
        "skir 1\ntarget sm_80\n\nmap i64 1, true {flag = 1} ^(%p: tensor<f32, 1, dense>) {\n  yield\n}\n");
  const Location& own = module.body->ops[0]->location;
  CHECK(concat(own.file->path, ":", own.line, ":", own.column) == "test.skir:5:1");
}

TEST_CASE("constants keep every bit") {
  std::mt19937_64 random(1);
  std::vector<uint64_t> patterns = {0, 1, UINT64_MAX, uint64_t{1} << 63, 0x7FF0ULL << 48, 0xFFF0ULL << 48};
  patterns.insert(patterns.end(), {0x7FF8ULL << 48, 0xFFF8ULL << 48, 0x7FF0'0000'0000'0001, 0x36A0ULL << 48});
  for (int n = 0; n < 200; ++n) patterns.push_back(random());
  for (int n = 0; n < 200; ++n)
    patterns.push_back(std::bit_cast<uint64_t>(double{std::bit_cast<float>(uint32_t(random()))}));

  Module module;
  Op& op = append(module, Opcode::Yield);
  op.operands.push_back(module.constant(Type::pointer(Scalar::F32, Space::Shared), {}));
  for (int n = 0; n < static_cast<int>(Scalar::Pattern); ++n)
    for (uint64_t bits : patterns) {
      auto scalar = static_cast<Scalar>(n);
      auto re = std::bit_cast<double>(bits), im = std::bit_cast<double>(patterns[random() % patterns.size()]);
      Constant constant = is_complex(scalar) ? Constant{0, {re, im}}
                          : is_float(scalar) ? Constant{0, re}
                                             : Constant{static_cast<int64_t>(bits)};
      op.operands.push_back(module.constant(Type::vector(scalar, is_complex(scalar) || bits % 3 ? 1 : 4), constant));
    }

  Module again = parse(print(module));
  auto exactly = [](const Value* value) {
    const Constant& constant = *value->constant;
    return concat(spelling(value->type), " ", constant.integer, " ", std::bit_cast<uint64_t>(constant.number.real()),
                  " ", std::bit_cast<uint64_t>(constant.number.imag()));
  };
  const std::vector<Value*>& read = again.body->ops[0]->operands;
  REQUIRE(read.size() == op.operands.size());
  for (size_t n = 0; n < read.size(); ++n) REQUIRE(exactly(read[n]) == exactly(op.operands[n]));
}

TEST_CASE("strings keep every byte") {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  Module module;
  append(module, Opcode::Fail).attributes = {{"message", bytes}, {"list", std::vector<std::string>{"", "// \\"}}};
  CHECK(parse(print(module)).body->ops[0]->attributes == module.body->ops[0]->attributes);
}

TEST_CASE("name hints are kept and made unique") {
  Module module;
  Op& op = append(module, Opcode::If);
  for (const char* hint : {"x", "x", "x.1", "", "0", "a b", "x"}) op.add_result(Scalar::I8)->name = hint;
  std::string text = print(module);
  CHECK(text == "skir 1\n\n%x: i8, %x.1: i8, %x.1.1: i8, %0: i8, %1: i8, %a_b: i8, %x.2: i8 = if\n");
  CHECK(print(parse(text)) == text);
}

TEST_CASE("locations name their files without directories") {
  SourceFile first{"/some/where/a.sk", "kernel"}, second{"../b.sk", "fn"};
  Module module;
  for (Location location : {Location{&first, 3, 4}, Location{}, Location{&second, 5, 6}})
    append(module, Opcode::Barrier, location);
  std::string text = print(module);
  CHECK(text == "skir 1\nfile \"a.sk\"\nfile \"b.sk\"\n\ngpu.barrier @3:4\n\ngpu.barrier\n\ngpu.barrier @5:6#2\n");
  Module again = parse(text);
  CHECK(again.body->ops[2]->location.file->path == "b.sk");
  CHECK(print(again) == text);
}

TEST_CASE("bad text gets an error at its place") {
  CHECK(syntax_error("") == "1:1: expected 'skir 1', the first line of IR text, but the text ends");
  CHECK(syntax_error("skir 2") == "1:6: this IR has version 2, and this compiler reads version 1");
  const std::pair<const char*, const char*> cases[] = {
      {"target z80", "2:8: there is no target 'z80'"},
      {"frobnicate", "2:1: there is no op 'frobnicate'"},
      {"yield %x", "2:7: '%x' is not defined here"},
      {"yield 1", "2:7: expected a value, such as '%x' or 'i64 1'"},
      {"%x: i8 = neg %x", "2:14: '%x' is not defined here"},
      {"if ^{ %x: i8 = neg } ^{ yield %x }", "2:31: '%x' is not defined here"},
      {"%x: i8, %x: i8 = if", "2:9: '%x' is already defined"},
      {"%x = neg", "2:4: expected ':'"},
      {"yield i8 128", "2:10: a constant of type i8 must be from -128 to 127"},
      {"yield u64 -1", "2:11: expected a constant of type u64"},
      {"yield i32 1.5", "2:11: expected a constant of type i32"},
      {"yield f32 1e39", "2:11: this number is out of range for a constant of type f32"},
      {"yield f64 nan:1", "2:11: these are not the bits of a NaN"},
      {"yield ptr<i8> 0", "2:15: expected 'null'"},
      {"yield tensor<f32, 0, dense> 1", "2:7: a tensor<f32, 0, dense> is never constant"},
      {"yield f31 1", "2:7: there is no type 'f31'"},
      {"yield f32x0 1", "2:7: a vector has from 2 to 1024 lanes"},
      {"%t: tensor<f32, 17> = if", "2:17: a rank must be from 0 to 16"},
      {"%t: tensor<f32, 3, csr> = if", "2:20: this format has rank 2, not 3"},
      {"%t: tensor<f32, 2, bsr(0, 1)> = if", "2:24: a block size must be from 1 to 9223372036854775807"},
      {"%t: tensor<f32, 1, (i) -> (j: dense)> = if", "2:28: there is no dimension 'j'"},
      {"fail {a, a}", "2:10: the attribute 'a' is given twice"},
      {"fail {a = \"é\\q\"}", R"(2:13: an escape is \", \\, or \x and two hexadecimal digits)"},
      {"fail {a = \"b}", "2:11: this string does not end on its line"},
      {"fail @1:1", "2:7: there is no 'file' line for file 1"},
      {"if ^{\n yield", "2:4: this region has no closing '}'"},
      {"yield }", "2:7: expected the end of the line"},
  };
  for (auto [line, message] : cases) CHECK(syntax_error(concat("skir 1\n", line)) == message);

  std::string deep = "skir 1\n";
  for (int n = 0; n < 100000; ++n) deep += "if ^{\n";
  CHECK(syntax_error(deep) == "1002:4: regions nest more than 1000 deep");
}

TEST_CASE("damaged text is refused with an error, or else reads back unchanged") {
  const std::string text = read_file("every_op.skir");
  std::mt19937 random(2);
  for (int round = 0; round < 1000; ++round) {
    std::string damaged = text;
    damaged.replace(random() % text.size(), random() % 12, text.substr(random() % text.size(), random() % 12));
    auto file = source(damaged);
    Diagnostics diagnostics;
    std::optional<Module> module = parse_module(file, diagnostics);
    if (module) REQUIRE(print(parse(print(*module))) == print(*module));
    bool valid = module && verify(*module, diagnostics);
    REQUIRE(diagnostics.all().size() == (valid ? 0 : 1));
    if (!valid) REQUIRE(render(diagnostics.all()[0]).find(": error: ") != std::string::npos);
  }
}
