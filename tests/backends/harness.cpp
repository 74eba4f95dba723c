// Runs test kernels through the JIT, the runtime and the simulator.
#include "tests/backends/harness.h"

#include <filesystem>
#include <fstream>

#include "ir/text.h"
#include "ir/verifier.h"
#include "sparsec_abi.h"
#include "sparsec_sim.h"

namespace sparsec::backends::test {
namespace {

void require_no_errors(const ir::Diagnostics& diagnostics) {
  if (diagnostics.has_errors()) FAIL(ir::render(diagnostics.all().front()));
}

ir::Op& append(ir::Region& region, Opcode code, ir::Attributes attributes) {
  auto op = std::make_unique<ir::Op>();
  op->code = code;
  op->attributes = std::move(attributes);
  op->add_region();
  return region.append(std::move(op));
}

void execute(const ir::Module& module, const std::vector<Array>& arrays) {
#define SYMBOL(name) {#name, reinterpret_cast<void*>(&(name))},
  const Jit::Symbol symbols[] = {SPARSEC_ABI_FUNCTIONS(SYMBOL) SPARSEC_SIM_HOOKS(SYMBOL)};
#undef SYMBOL
  ir::Diagnostics diagnostics;
  const std::unique_ptr<Jit> jit = Jit::load({&module, 1}, {.simulate = true}, symbols, diagnostics);
  require_no_errors(diagnostics);

  sparsec_context* context = nullptr;
  const bool simulated = ir::find_target(module.target)->is_gpu();
  REQUIRE((simulated ? sparsec_sim_create(nullptr, &context)
                     : sparsec_context_create(SPARSEC_DEVICE_CPU, 0, &context)) == SPARSEC_OK);
  std::vector<sparsec_tensor*> handles(arrays.size());
  std::vector<void*> arguments;
  for (size_t n = 0; n < arrays.size(); ++n) {
    const Array& array = arrays[n];
    REQUIRE(sparsec_dense(context, sparsec_scalar(array.element), 1, &array.count, array.data, &handles[n]) ==
            SPARSEC_OK);
    arguments.push_back(static_cast<void*>(&handles[n]));
  }
  const bool ran =
      jit->entry("f")(context, arguments.data()) == SPARSEC_OK && sparsec_synchronize(context) == SPARSEC_OK;
  CHECK_MESSAGE(ran, std::string(sparsec_error(context)));
  sparsec_context_destroy(context);
}

} // namespace

ir::Module kernel_module(std::string_view target, const std::vector<Scalar>& elements, Grid grid,
                         const KernelBody& body) {
  ir::Module module;
  module.target = target;
  std::vector<std::string> names;
  for (size_t n = 0; n < elements.size(); ++n) names.push_back(concat('a', n));
  const std::vector<std::string> roles(names.size(), "inout");
  ir::Op& func = append(*module.body, Opcode::Func,
                        {{"name", "f"}, {"parameters", names}, {"roles", roles}, {"declarations", names}});
  ir::Op& kernel = append(append(*module.body, Opcode::DeviceModule, {}).region(), Opcode::Kernel,
                          {{"name", "f_kernel0"}, {"function", "f"}, {"threads", grid.threads}, {"schedule", "test"}});

  Builder host(module, func.region()), device(module, kernel.region());
  Vals arguments = {host.i64(grid.blocks), host.i64(grid.slices)}, pointers;
  for (const Scalar element : elements) {
    const Val tensor = host.wrap(func.region().add_argument(ir::Type::tensor(element, ir::dense_format(1))));
    arguments.push_back(host.create_one(Opcode::Values, {tensor}, ir::Type::pointer(element)));
    pointers.push_back(device.wrap(kernel.region().add_argument(ir::Type::pointer(element))));
  }
  host.create(Opcode::Dispatch, arguments, ir::Types{}, {{"kernel", "f_kernel0"}});
  host.create(Opcode::Yield, {}, ir::Types{});
  body(device, pointers);
  device.create(Opcode::Yield, {}, ir::Types{});

  ir::Diagnostics diagnostics;
  ir::verify(module, diagnostics);
  require_no_errors(diagnostics);
  return module;
}

void run(std::string_view target, const std::vector<Array>& arrays, Grid grid, const KernelBody& body) {
  std::vector<Scalar> elements;
  for (const Array& array : arrays) elements.push_back(array.element);
  const ir::Module module = kernel_module(target, elements, grid, body);
  execute(module, arrays);
  const ir::Family family = ir::find_target(target)->family;
  if (family == ir::Family::Nvidia) assemble(emitted(Output::Ptx, module), target);
  if (family == ir::Family::Amd) CHECK(emitted(Output::CodeObject, module).starts_with("\177ELF"));
}

void run_each(std::string_view target, const std::vector<Array>& arrays, int step,
              const std::function<void(Builder&, const Vals&, Val)>& body) {
  run(target, arrays, {}, [&](Builder& b, const Vals& pointers) {
    b.for_(b.i32(0), b.i32(arrays[0].count), b.i32(step), [&](Val i) { body(b, pointers, i); });
  });
}

std::vector<std::string> runnable_targets() {
  std::vector<std::string> names = {std::string(native_cpu_target().name), "sm_80", "gfx942"};
  if (names[0] != "x86-64" && ir::find_target("x86-64")) names.emplace_back("x86-64");
  return names;
}

std::string emitted(Output output, const ir::Module& module, const Options& options) {
  ir::Diagnostics diagnostics;
  const std::optional<std::string> bytes = emit(output, {&module, 1}, options, diagnostics);
  require_no_errors(diagnostics);
  return *bytes;
}

Workspace::Workspace() : path(std::filesystem::temp_directory_path() / "sparsec-test-XXXXXX") {
  REQUIRE(mkdtemp(path.data()));
}

Workspace::~Workspace() { std::filesystem::remove_all(path); }

void Workspace::write(const std::string& name, std::string_view contents) const {
  std::ofstream(path + '/' + name, std::ios::binary) << contents;
}

std::string Workspace::shell(const std::string& command) const {
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own
  const int status = std::system(concat("cd '", path, "' && (", command, ") >output 2>&1").c_str());
  std::string output;
  std::getline(std::ifstream(path + "/output"), output, '\0');
  REQUIRE_MESSAGE(status == 0, concat(command, '\n', output));
  return output;
}

std::string assemble(const std::string& ptx, std::string_view target) {
  if (std::string_view(SPARSEC_PTXAS).empty()) return {};
  const Workspace workspace;
  workspace.write("k.ptx", ptx);
  return workspace.shell(concat("'" SPARSEC_PTXAS "' -v -arch ", target, " k.ptx"));
}

} // namespace sparsec::backends::test
