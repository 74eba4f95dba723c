// The files that the back ends write, used as their users would.
#include <fstream>
#include <future>

#include "ir/parser.h"
#include "ir/text.h"
#include "tests/backends/harness.h"

namespace sparsec::backends::test {
namespace {

ir::Module host_module(std::string_view target) {
  auto source = std::make_shared<ir::SourceFile>("host.skir");
  std::getline(std::ifstream(SPARSEC_SOURCE_DIR "/tests/backends/host.skir"), source->text, '\0');
  ir::Diagnostics diagnostics;
  std::optional<ir::Module> module = ir::parse_module(source, diagnostics);
  if (!module) FAIL(ir::render(diagnostics.all().front()));
  module->target = target;
  return std::move(*module);
}

std::string host_output(Output output) {
  std::vector<ir::Module> modules;
  for (const std::string& target : runnable_targets()) modules.push_back(host_module(target));
  ir::Diagnostics diagnostics;
  return emit(output, modules, {.runtime_directory = SPARSEC_RUNTIME_DIR}, diagnostics).value();
}

std::string error_of(Output output, const ir::Module& module) {
  ir::Diagnostics diagnostics;
  REQUIRE(!emit(output, {&module, 1}, {}, diagnostics));
  return diagnostics.all().front().message;
}

size_t occurrences(std::string_view text, std::string_view part) {
  const size_t at = text.find(part);
  return at == std::string_view::npos ? 0 : 1 + occurrences(text.substr(at + 1), part);
}

/// Sums gathered rows in a loop, with more masked loads than ptxas could keep alive in 32 registers.
ir::Module gather_module(std::string_view target) {
  const int threads = ir::find_target(target)->is_gpu() ? 128 : 1;
  return kernel_module(
      target, {Scalar::F32, Scalar::U32, Scalar::F32}, {.threads = threads}, [](Builder& b, const Vals& p) {
        const Val t = b.thread_id(), stride = p[1][b.i32(0)].to(Scalar::U64);
        const Val none = b.zero(ir::Type::vector(Scalar::F32, 4));
        const Vals total = b.for_(t, p[1][b.i32(1)].to(Scalar::I32), b.i32(1), {none}, [&](Val i, Vals sum) {
          for (int n = 0; n < 12; ++n) {
            const Val column = p[1][i + n], wanted = column != 0;
            const Val row = b.offset_bytes(p[0], column.to(Scalar::U64) * stride);
            const Val loaded = b.load(row, b.i32(0), {.mask = wanted, .lanes = 4, .constant = true, .aligned = true});
            sum[0] = b.select(wanted, sum[0] + loaded * loaded, sum[0]);
            b.barrier();
          }
          return sum;
        });
        b.store(p[2], t * 4, min(total[0], b.apply(Opcode::Exp, total)), {.streaming = true, .aligned = true});
      });
}

TEST_CASE("C and C++ programs call objects and shared libraries") {
  const Workspace workspace;
  ir::Diagnostics diagnostics;
  workspace.write("host.h", emit_header(host_module("cpu"), diagnostics).value());
  workspace.write("host.o", host_output(Output::Object));
  workspace.write("host.so", host_output(Output::Shared));
  const std::string compile =
      " -Wall -Wextra -Werror -I. -I'" SPARSEC_SOURCE_DIR "/runtime/include' '" SPARSEC_SOURCE_DIR
      "/tests/backends/host_caller.c' -x none -L'" SPARSEC_RUNTIME_DIR "' ";
  const std::string link_and_run = " -lsparsec_runtime -Wl,-rpath,'" SPARSEC_RUNTIME_DIR "' && ./a.out";
  const std::string expected = "1 -3 256 6 7 8 10 128\n8 is over 5\n0 1 -3 256 6 7 8 10\n"
                               "kept 1, 2 trips, power 2\nkept 1, 2 trips, power 4\nkept 3, 2 trips, power 8\n";
  CHECK(workspace.shell(concat(SPARSEC_C_COMPILER " -std=c11", compile, "host.o", link_and_run)) == expected);
  CHECK(workspace.shell(concat(SPARSEC_CXX_COMPILER " -x c++", compile, "./host.so", link_and_run)) == expected);
  CHECK(occurrences(workspace.shell("ldd ./host.so"), SPARSEC_RUNTIME_DIR "/libsparsec_runtime.so") == 1);
}

TEST_CASE("an object needs no math or helper library") {
  for (const ir::Target& target : ir::all_targets()) {
    if (target.is_gpu()) continue;
    const auto module =
        kernel_module(target.name, {Scalar::F64, Scalar::F16, Scalar::BF16}, {}, [](Builder& b, const Vals& p) {
          Val x = p[0][b.i32(0)] % p[1][b.i32(0)].to(Scalar::F64);
          for (const Opcode code : {Opcode::Sin, Opcode::Floor, Opcode::Exp, Opcode::Sqrt})
            x = b.apply(code, {b.apply(code, {x.to(Scalar::F32)}).to(Scalar::F64)});
          b.store(p[1], b.i32(1), x.to(Scalar::F16));
          b.store(p[2], b.i32(1), x.to(Scalar::BF16));
        });
    const Workspace workspace;
    workspace.write("f.o", emitted(Output::Object, module));
    const std::string undefined = workspace.shell("nm -u f.o");
    CHECK_MESSAGE(occurrences(undefined, " U ") == occurrences(undefined, " U sparsec_abi_"), undefined);
  }
}

TEST_CASE("every target emits") {
  for (const ir::Target& target : ir::all_targets()) {
    INFO(std::string(target.name));
    const ir::Module module = gather_module(target.name);
    CHECK(occurrences(emitted(Output::Llvm, module), "f_kernel0") > 0);
    const std::string assembly = emitted(Output::Assembly, module);
    CHECK(occurrences(assembly, "f_kernel0") > 0);
    if (target.family == ir::Family::Nvidia) assemble(assembly, target.name);
  }
}

TEST_CASE("PTX keeps the schedule") {
  const ir::Module module = gather_module("sm_90");
  module.find_symbol("f_kernel0")->attributes.set("min_blocks", 12); // 40 registers a thread
  const std::string ptx = emitted(Output::Ptx, module);
  INFO(ptx);
  CHECK(occurrences(ptx, "ld.global.nc.v4.b32") == 12);
  CHECK(occurrences(ptx, "st.global.cs.v4.b32") == 1);
  CHECK(occurrences(ptx, ".wide.u32") >= 12);
  CHECK(occurrences(ptx, "fma.rn.f32") >= 48);
  CHECK(occurrences(ptx, "min.NaN.f32") >= 4);
  CHECK(occurrences(ptx, "bra") <= 4);
  CHECK(occurrences(ptx, "cvta") == 0);
  CHECK(occurrences(ptx, "\"nounroll\"") == 1);
  CHECK(occurrences(ptx, ".reqntid 128") == 1);
  const std::string report = assemble(ptx, "sm_90");
  if (!report.empty()) CHECK(occurrences(report, " 0 bytes spill stores") == 1);
}

TEST_CASE("a loop unrolls on request") {
  ir::Module module = kernel_module("sm_80", {Scalar::F32}, {}, [](Builder& b, const Vals& p) {
    b.for_(b.i32(0), b.i32(64), b.i32(1), [&](Val i) { b.store(p[0], i, i.to(Scalar::F32)); });
  });
  CHECK(occurrences(emitted(Output::Ptx, module), "st.global") == 1);
  module.find_symbol("f_kernel0")->region().ops.front()->attributes.set("unroll", 4);
  CHECK(occurrences(emitted(Output::Ptx, module), "st.global") == 4);
}

#ifdef __x86_64__
TEST_CASE("CPU loops vectorize at full width") {
  const ir::Module module = kernel_module("x86-64-v4", {Scalar::F32, Scalar::F32}, {}, [](Builder& b, const Vals& p) {
    b.for_(b.i32(0), b.block_id(), b.i32(1), [&](Val i) { b.store(p[0], i, b.apply(Opcode::Exp, {b.load(p[1], i)})); });
  });
  CHECK(occurrences(emitted(Output::Assembly, module), "%zmm") > 0);
}
#endif

TEST_CASE("threads that compile at once get the same bytes") {
  std::future<std::string> other = std::async(std::launch::async, host_output, Output::Shared);
  CHECK((host_output(Output::Shared) == other.get()));
}

TEST_CASE("what cannot be generated is an error") {
  ir::Module module = host_module("sm_80");
  CHECK(error_of(Output::CodeObject, module) == "a code object is for AMD targets, not for sm_80");
  for (const char* name : {"double", "class", "memset", "main", "sparsec_error"}) {
    module.body->ops.front()->attributes.set("name", name);
    CHECK(error_of(Output::Object, module).starts_with(concat("kernel '", name, "' cannot be a C function")));
  }

  module = kernel_module("sm_80", {Scalar::C64}, {},
                         [](Builder& b, const Vals& p) { b.store(p[0], b.i32(1), -p[0][b.i32(0)]); });
  CHECK(error_of(Output::Ptx, module).starts_with("cannot generate code for 'neg' on complex numbers"));

  module =
      kernel_module("sm_80", {}, {}, [](Builder& b, const Vals&) { b.local(Scalar::F32, 16384, ir::Space::Shared); });
  CHECK(error_of(Output::Ptx, module) == "this kernel needs 65536 bytes of shared memory, and sm_80 has 49152");
}

} // namespace
} // namespace sparsec::backends::test
