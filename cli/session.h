// A device, the code loaded for it and the tensors on it, all through the runtime's public C API.
#pragma once
#include <memory>

#include "backends/backends.h"
#include "cli/data/tensor.h"
#include "cli/options.h"
#include "sparsec.h"

namespace sparsec::cli {

/// Failures of the runtime are thrown as `data::Error`.
class Session {
public:
  /// Opens the device that the options name, or the one that their target needs.
  explicit Session(const Options& options);

  /// The target asked for, or else the best one for the device.
  const ir::Target& target() const { return *chosen; }
  std::string device_name() const { return sparsec_device_name(context.get()); }
  sparsec_memory_usage memory() const { return sparsec_memory(context.get()); }

  /// Compiles the lowered module, for `call` to run this func of it. False after an error.
  bool load(const ir::Module& module, std::string_view function, const std::vector<std::string>& links,
            ir::Diagnostics& diagnostics);
  /// Enqueues a call; `arguments` are as for `Jit::Entry`.
  void call(void** arguments) { check(static_cast<sparsec_status>(entry(context.get(), arguments))); }
  void wait() { check(sparsec_synchronize(context.get())); }

  /// Handles live as long as the session.
  sparsec_tensor* upload(const data::Tensor& tensor);
  sparsec_tensor* empty_handle();
  data::Tensor download(const sparsec_tensor* handle, const ir::Type& type);

  /// A table of what each memory instruction has done in the simulator.
  std::string traffic_table();

private:
  void check(sparsec_status status) const;
  void* upload(const data::Bytes& bytes);
  data::Bytes download(const void* array, size_t bytes);

  std::unique_ptr<backends::Jit> code; // outlives the context
  std::unique_ptr<sparsec_context, void (*)(sparsec_context*)> context{nullptr, sparsec_context_destroy};
  backends::Jit::Entry entry = nullptr;
  const ir::Target* chosen = nullptr;
};

/// The most capable target whose code runs on the GPU that the runtime calls `name`; null if there is none.
const ir::Target* best_gpu_target(std::string_view name);

} // namespace sparsec::cli
