// Each kind of fault, planted in a valid module, is reported at its op.
#include "ir/verifier.h"
#include "tests/ir/support.h"

using namespace sparsec;
using namespace sparsec::ir;
using namespace sparsec::ir::testing;

namespace {

struct Fault {
  const char *right, *wrong; // the first becomes the second in every_op.skir
  const char* message;
};

std::string error_in(const Module& module) {
  Diagnostics diagnostics;
  return verify(module, diagnostics) ? "no error" : diagnostics.all().front().message;
}

void check_faults(std::initializer_list<Fault> faults) {
  const std::string valid = read_file("every_op.skir");
  for (const Fault& fault : faults) {
    std::string text = valid, right = fault.right;
    INFO(right);
    REQUIRE(text.find(right) != std::string::npos);
    CHECK(error_in(parse(text.replace(text.find(right), right.size(), fault.wrong))) == fault.message);
  }
}

Op& first(const Module& module, Opcode code) {
  Op* found = nullptr;
  walk(*module.body, [&](Op& op) { found = !found && op.code == code ? &op : found; });
  return *found;
}

} // namespace

TEST_CASE("an error is at the op's source location, or else at its place in the text") {
  auto error = [](const std::string& location) {
    Diagnostics diagnostics;
    Module module = parse(concat("skir 1\nfile \"a.sk\"\n  yield ", location));
    CHECK(!verify(module, diagnostics));
    return render(diagnostics.all().front());
  };
  CHECK(error("@4:5") == "a.sk:4:5: error: 'yield' must be in a func or a kernel\n");
  CHECK(error("") == "test.skir:3:3: error: 'yield' must be in a func or a kernel\n  3 |   yield \n    |   ^~~~~\n");
}

TEST_CASE("faults of scope and of links, which text cannot express") {
  Module module = parse(read_file("every_op.skir"));
  Op& neg = first(module, Opcode::Neg);
  std::string expected = "'neg' uses a value that is not in scope, as operand 0";
  SUBCASE("defined later") { neg.operands[0] = first(module, Opcode::Exp).result(); }
  SUBCASE("its own result") { neg.operands[0] = neg.result(); }
  SUBCASE("of an inner region") { neg.operands[0] = first(module, Opcode::For).region().argument(1); }
  SUBCASE("of a kernel") { neg.operands[0] = first(module, Opcode::ThreadId).result(); }
  SUBCASE("captured by a kernel") {
    first(module, Opcode::Any).operands[0] = first(module, Opcode::Lt).result();
    expected = "'gpu.any' uses a value that is not in scope, as operand 0";
  }
  SUBCASE("null") {
    neg.operands[0] = nullptr;
    expected = "'neg' lacks operand 0";
  }
  SUBCASE("moved without its link") {
    neg.parent = module.body.get();
    expected = "'neg' is not linked to its region";
  }
  CHECK(error_in(module) == expected);
}

TEST_CASE("faults of structure") {
  check_faults({
      {"    yield\n  } ^{\n    yield\n  }", "yield\n}", "'if' takes 2 regions, not 1"},
      {"    yield %partial\n", "", "'for' has a region that does not end in 'yield'"},
      {"yield %partial", "yield\nyield %partial", "'yield' must be the last op of its region"},
      {"yield %partial", "yield %i", "'for' needs f32 as yielded value 0, not i32"},
      {"yield %19", "yield %left", "'while' needs bool as yielded value 0 of region 0, not i32"},
      {"if %17", "%r: i8 = if %17", "'if' lacks yielded value 0 of region 0, which must be i8"},
      {"fail i64 1, i64 2", "fail i64 1", "'fail' lacks operand 1, which must be i64"},
      {"\"tensors\"", "\"numbers\"", "'func' has the name 'numbers', which is taken"},
      {"\"tensors\"", "\"a b\"", "'func' needs a name that C allows, not 'a b'"},
      {"[\"inout\"]", "[]", "'func' needs one of its 'roles' for each parameter"},
      {"[\"inout\"]", "[\"both\"]", "'func' has the role 'both', not in, inout or out"},
      {"yield %y.3", "yield %A.1", "'func' needs tensor<f32, 1, dense> as yielded value 0, not tensor<f32, 2, csr>"},
      {"device_module ^{", "device_module ^{}\ndevice_module ^{", "'device_module' is the second of its module"},
      {"{unroll = 2}", "{unroll = 2, fast}", "'for' takes no attribute 'fast'"},
      {"{unroll = 2}", "{unroll = \"2\"}", "'for' needs an integer as its attribute 'unroll'"},
      {"neg %x", "neg %x, %x", "'neg' takes no operand 1"},
      {"gpu.barrier", "%r: i8 = gpu.barrier", "'gpu.barrier' takes no result 0"},
      {"%T:", "%Q: tensor<pattern, 1> = tensor.temporary\n%T:",
       "'tensor.temporary' has a value of type tensor<pattern, 1, dense>, but only a sparse tensor that does not pad "
       "is a "
       "pattern"},
  });
}

TEST_CASE("ops in the wrong place") {
  check_faults({
      {"free %order", "gpu.barrier", "'gpu.barrier' must be in device code"},
      {"free %order", "prefetch %order, i32 0", "'prefetch' must be in device code"},
      {"free %order", "%p: ptr<i8, shared> = bitcast i64 0",
       "'bitcast' has a shared or private pointer outside device code"},
      {"free %order", "%p: bool, %v: f64 = read %A, true, i64 0, i64 0", "'read' must be in a tensor statement"},
      {"free %order", "device_module ^{}", "'device_module' must be at the top of the module"},
      {"free %order", "kernel ^{}", "'kernel' must be in the device module"},
      {"gpu.barrier", "free %data", "'free' must be in host code"},
      {"gpu.barrier", "fail i64 1 {message = \"{}\"}", "'fail' takes no operand 0"},
      {"yield %stored", "%t: f32 = tensor.item %s\nyield %stored", "'tensor.item' uses a tensor outside host code"},
      {"yield %y.3", "yield %row_sum", "'yield' uses a 'tensor.define', which only 'read' may do"},
      {"gpu.barrier", "fold_lanes i64 1 ^(%k: i64) { yield true } ^{ yield }",
       "'fold_lanes' must be directly in a term of 'segments'"},
  });
}

TEST_CASE("faults of arithmetic") {
  check_faults({
      {"mul %x, f32 0.1", "mul %x, f64 0.1", "'mul' needs f32 as operand 1, not f64"},
      {"neg %x", "neg f16 1", "'neg' needs an integer, f32, f64 or a complex number as operand 0, not f16"},
      {"%6: f32", "%6: c64", "'abs' needs f32 as result 0, not c64"},
      {"lt %n, %n", "lt %z, %z", "'lt' needs an integer, f32 or f64 as operand 0, not c64"},
      {"%17: bool", "%17: i32", "'eq' needs bool as result 0, not i32"},
      {"not %9", "not %x", "'not' needs a bool or an integer as operand 0, not f32"},
      {"clz %n", "clz true", "'clz' needs an integer as operand 0, not bool"},
      {"sin %x", "sin %n", "'sin' needs f32, f64 or a complex number as operand 0, not i32"},
      {"erf %x", "erf %z", "'erf' needs f32 or f64 as operand 0, not c64"},
      {"select %20", "select boolx2 true", "'select' needs a condition for each lane, or one for all"},
      {"%22: f16", "%22: f16x2", "'convert' must keep the number of lanes"},
      {"%23: u32", "%23: u64", "'bitcast' needs types of one size"},
      {"%24: c64", "%24: c128", "'complex' needs f64 as operand 0, not f32"},
      {"re %z", "re %x", "'re' needs a complex number as operand 0, not f32"},
      {"%44: f32x2", "%44: f32x4", "'vector' lacks operand 2, which must be f32"},
      {"%44: f32x2", "%44: c64x2", "'vector' has a value of type c64x2, but a vector has no complex lanes"},
      {"{at = 1}", "{at = 2}", "'extract' needs 'at' from 0 to 1, not 2"},
  });
}

TEST_CASE("faults of the tensor stage") {
  check_faults({
      {"tensor.input %A, %M, %N", "tensor.input %A, %M", "'tensor.input' lacks operand 2, which must be i64"},
      {"tensor.output", "tensor.input", "'tensor.input' cannot take an out parameter"},
      {"tensor.item %s", "tensor.item %y.1", "'tensor.item' needs a tensor of rank 0"},
      {"true, %i, %j", "true, %i", "'read' lacks operand 3, which must be i64"},
      {"reduce i64 0, %N", "reduce %N", "'reduce' lacks operand 1, which must be i64"},
      {"yield %least", "yield", "'reduce' lacks yielded value 0 of region 1, which must be f32"},
      {"operator %p, %q", "operator %p", "'operator' takes no argument 1"},
      {"yield %any, %sum", "yield %sum, %sum", "'tensor.define' needs bool as yielded value 0, not f32"},
      {"%value, %i.1", "%value", "'tensor.assign' lacks yielded value 2, which must be i64"},
      {"assign %y.1,", "assign %y.1, %A.1,",
       "'tensor.assign' can have several destinations only if they are dense and of one rank"},
      {"%old: f32", "%old: f64", "'tensor.scatter' needs f32 as argument 0 of region 1, not f64"},
  });
}

TEST_CASE("faults of the host side and of the parallel stage") {
  check_faults({
      {"{dimension = 1}", "{dimension = 2}", "'tensor.size' needs 'dimension' from 0 to 1, not 2"},
      {"positions %A {level = 1}", "positions %A {level = 0}", "'tensor.positions' needs a level that has positions"},
      {"%columns: ptr<i32>", "%columns: ptr<i64>", "'tensor.coordinates' needs ptr<i32> as result 0, not ptr<i64>"},
      {"share %T", "share %B", "'tensor.share' needs two tensors of one format"},
      {"%columns, %values", "%columns, %columns", "'tensor.adopt' needs ptr<f64> as operand 9, not ptr<i32>"},
      {"yield %fresh", "yield", "'memo' lacks yielded value 0, which must be ptr<u32>"},
      {"copy %order", "copy %keys", "'copy' needs ptr<u32> as operand 1, not ptr<i32>"},
      {"%total: i32", "%total: i64", "'fetch' needs i32 as result 0, not i64"},
      {"sort %keys", "sort %order", "'sort' needs ptr<u32> or ptr<u64> as operand 0, not ptr<i32>"},
      {"scan %order", "scan %values", "'scan' needs a global pointer to integers as operand 0, not ptr<f64>"},
      {"%point: i64", "%point: i32", "'map' needs i64 as argument 0, not i32"},
      {"%at: i32", "%at: i64", "'segments' needs i32 as argument 1 of region 1, not i64"},
      {"%entries, %entries, i64 1", "%entries, %entries, i64 1, f32 0",
       "'fold_lanes' must be in a 'segments' that has no identities"},
      {"store %values,", "fold_lanes\nstore %values,", "'fold_lanes' must be the only one in its term"},
      {"fold_lanes %workers", "fold_lanes %only", "'fold_lanes' needs a width that is known on the host"},
  });
}

TEST_CASE("faults of the device stage") {
  check_faults({
      {"threads = 32", "threads = 0", "'launch' needs 'threads' from 1 to 1024, not 0"},
      {"skir 1", "skir 1\ntarget cpu", "'kernel' needs 'threads' from 1 to 1, not 64"},
      {"skir 1", "skir 1\ntarget gfx942", "'gpu.ballot' needs a result with a bit for each lane of gfx942"},
      {"kernel = \"primitives_kernel0\"", "kernel = \"numbers\"", "'dispatch' names 'numbers', which is no kernel"},
      {"i64 1, %values {", "i64 1, %order {", "'dispatch' needs ptr<f64> as operand 2, not ptr<i32>"},
      {"{axis = 1}", "{axis = 2}", "'gpu.grid' needs 'axis' from 0 to 1, not 2"},
      {"ptr<f64, shared>", "ptr<f64>", "'local' needs a shared or private pointer as result 0, not ptr<f64>"},
      {"%pair: f64x2", "%pair: f32x2", "'load' moves f32 through a pointer to f64"},
      {"true, %pair", "boolx4 true, %pair", "'store' needs a mask for each lane, or one for all"},
      {"kind = \"add\"", "kind = \"xor\"", "'atomic' cannot xor f64"},
      {"%pair, i32 1", "%pair, i64 1", "'gpu.shuffle_xor' needs i32 as operand 1, not i64"},
  });
}
