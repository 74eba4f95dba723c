// Turns lowered modules into device code, C-callable objects and running code.
//
// A lowered module names its target and holds only funcs and at most one device module. Every function here reports
// its failures to `diagnostics` and then gives nothing. The same input always gives the same bytes, and calls on
// different threads are independent.
#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "ir/diagnostics.h"
#include "ir/ir.h"
#include "ir/target.h"

namespace sparsec::backends {

enum class Output {
  Ptx,          // of one NVIDIA target
  DeviceObject, // of one AMD target, before linking
  CodeObject,   // of one AMD target, ready to load
  Llvm,         // of one target: a GPU's kernels, or a CPU's kernels and host code
  Assembly,     // likewise
  Object,       // a C function for each func, with the code of every target
  Shared,       // the same as a shared library, which needs `libsparsec_runtime.so`
};

struct Options {
  /// Compiles the kernels of GPU targets for the simulator instead.
  bool simulate = false;
  /// Where a shared library looks for the runtime, after its own directory. Empty: only where the system looks.
  std::string runtime_directory;
  /// Files of LLVM bitcode that define the `extern fn`s.
  std::vector<std::string> links;
};

/// `modules` are one source lowered for different targets. Only objects and shared libraries take more than one.
std::optional<std::string> emit(Output output, std::span<const ir::Module> modules, const Options& options,
                                ir::Diagnostics& diagnostics);

/// The C declarations of the module's funcs. The module may be at any stage.
std::optional<std::string> emit_header(const ir::Module& module, ir::Diagnostics& diagnostics);

/// The best CPU target that this machine runs.
const ir::Target& native_cpu_target();

/// An `Output::Object` loaded into this process.
class Jit {
public:
  /// A function of the runtime or of the simulator.
  struct Symbol {
    std::string name;
    void* address;
  };

  /// Takes a `sparsec_context*` and gives a `sparsec_status`. `arguments[n]` points at what the func's C function
  /// takes as parameter n after the context: a scalar in its C type, or a pointer.
  using Entry = int (*)(void* context, void** arguments);

  static std::unique_ptr<Jit> load(std::span<const ir::Module> modules, const Options& options,
                                   std::span<const Symbol> symbols, ir::Diagnostics& diagnostics);
  virtual ~Jit() = default;

  /// Null if there is no such func. Destroy every context that has called it before this object.
  virtual Entry entry(std::string_view function) const = 0;
};

} // namespace sparsec::backends
