// Chooses the device and its target, and moves tensors to it and back.
#include "cli/session.h"

#include <iomanip>
#include <sstream>

#include "ir/text.h"
#include "sparsec_abi.h"
#include "sparsec_sim.h"

namespace sparsec::cli {
namespace {

sparsec_device native_device(const ir::Target& target) {
  if (!target.is_gpu()) return SPARSEC_DEVICE_CPU;
  return target.family == ir::Family::Nvidia ? SPARSEC_DEVICE_CUDA : SPARSEC_DEVICE_HIP;
}

sparsec_device wanted_device(Device device, const ir::Target* target) {
  switch (device) {
  case Device::Cuda: return SPARSEC_DEVICE_CUDA;
  case Device::Hip: return SPARSEC_DEVICE_HIP;
  case Device::Cpu: return SPARSEC_DEVICE_CPU;
  case Device::Simulator: return SPARSEC_DEVICE_SIM;
  default: return target ? native_device(*target) : SPARSEC_DEVICE_AUTO;
  }
}

/// 90 for `sm_90a`; 0 for what is not NVIDIA's.
long capability(std::string_view name) {
  return name.starts_with("sm_") ? std::strtol(std::string(name.substr(3)).c_str(), nullptr, 10) : 0;
}

std::vector<backends::Jit::Symbol> runtime_symbols() {
#define SPARSEC_SYMBOL(name) {#name, reinterpret_cast<void*>(&(name))},
  return {SPARSEC_ABI_FUNCTIONS(SPARSEC_SYMBOL) SPARSEC_SIM_HOOKS(SPARSEC_SYMBOL)};
#undef SPARSEC_SYMBOL
}

} // namespace

const ir::Target* best_gpu_target(std::string_view name) {
  if (capability(name) == 0) return ir::find_target(name);
  if (const ir::Target* specific = ir::find_target(concat(name, 'a'))) return specific;
  const ir::Target* best = nullptr; // PTX runs on later cards too, unless its target ends in `a`
  for (const ir::Target& target : ir::all_targets()) {
    bool runs = target.family == ir::Family::Nvidia && !target.name.ends_with('a') &&
                capability(target.name) <= capability(name);
    if (runs && (!best || capability(target.name) > capability(best->name))) best = &target;
  }
  return best;
}

Session::Session(const Options& options) {
  if (options.targets.size() > 1) throw UsageError("a run has one target");
  chosen = options.targets.empty() ? nullptr : options.targets.front();
  sparsec_device device = wanted_device(options.device, chosen);
  bool simulates = device == SPARSEC_DEVICE_SIM;
  if (chosen && (simulates ? !chosen->is_gpu() : device != native_device(*chosen)))
    throw UsageError(concat("that --device cannot run code for ", chosen->name));
  if (!simulates && (options.reverse || options.count_sectors))
    throw UsageError("--sim-reverse and --sim-sectors need --device sim");

  sparsec_context* created = nullptr;
  sparsec_sim_options simulation{.reverse = options.reverse, .count_sectors = options.count_sectors};
  sparsec_status status =
      simulates ? sparsec_sim_create(&simulation, &created) : sparsec_context_create(device, 0, &created);
  context.reset(created);
  if (!context) throw std::bad_alloc();
  check(status);

  bool on_cpu = sparsec_context_device(created) == SPARSEC_DEVICE_CPU;
  if (on_cpu && options.threads > 0) check(sparsec_set_threads(created, options.threads));
  if (chosen) return;
  chosen =
      on_cpu ? &backends::native_cpu_target() : best_gpu_target(simulates ? "sm_80" : sparsec_device_target(created));
  if (!chosen)
    throw data::Error(
        concat("there is no target for ", device_name(), " (", sparsec_device_target(created), "); use --device cpu"));
}

void Session::check(sparsec_status status) const {
  if (status != SPARSEC_OK) throw data::Error(sparsec_error(context.get()));
}

bool Session::load(const ir::Module& module, std::string_view function, const std::vector<std::string>& links,
                   ir::Diagnostics& diagnostics) {
  backends::Options options{.simulate = sparsec_context_device(context.get()) == SPARSEC_DEVICE_SIM, .links = links};
  code = backends::Jit::load({&module, 1}, options, runtime_symbols(), diagnostics);
  if (!code) return false;
  entry = code->entry(function);
  if (!entry) throw std::logic_error(concat("the compiled code lacks '", function, "'"));
  return true;
}

void* Session::upload(const data::Bytes& bytes) {
  if (bytes.empty()) return nullptr;
  void* array = nullptr;
  check(sparsec_allocate(context.get(), bytes.size(), &array));
  check(sparsec_copy(context.get(), array, bytes.data(), bytes.size()));
  return array;
}

data::Bytes Session::download(const void* array, size_t bytes) {
  data::Bytes copy(bytes);
  if (bytes > 0) check(sparsec_copy(context.get(), copy.data(), array, bytes));
  return copy;
}

sparsec_tensor* Session::upload(const data::Tensor& tensor) {
  sparsec_description description{.element = static_cast<sparsec_scalar>(tensor.scalar),
                                  .index = static_cast<sparsec_scalar>(tensor.format.index),
                                  .rank = tensor.format.rank,
                                  .level_count = static_cast<int32_t>(tensor.levels.size()),
                                  .values = upload(tensor.values)};
  std::ranges::copy(tensor.sizes, description.sizes);
  for (size_t n = 0; n < tensor.levels.size(); ++n) {
    const ir::Level& level = tensor.format.levels[n];
    description.levels[n] = {.kind = static_cast<sparsec_level_kind>(level.kind),
                             .dimension = level.dimension,
                             .split = static_cast<sparsec_split>(level.split),
                             .block = level.block,
                             .count = tensor.levels[n].count,
                             .positions = upload(tensor.levels[n].positions),
                             .coordinates = upload(tensor.levels[n].coordinates)};
  }
  sparsec_tensor* handle = nullptr;
  check(sparsec_tensor_create(context.get(), &description, &handle));
  return handle;
}

sparsec_tensor* Session::empty_handle() {
  sparsec_tensor* handle = nullptr;
  check(sparsec_tensor_empty(context.get(), &handle));
  return handle;
}

data::Tensor Session::download(const sparsec_tensor* handle, const ir::Type& type) {
  sparsec_description description;
  sparsec_array_bytes bytes;
  check(sparsec_tensor_describe(handle, &description, &bytes));
  data::Tensor tensor{.scalar = type.scalar,
                      .format = *type.format,
                      .sizes = {description.sizes, description.sizes + description.rank},
                      .values = download(description.values, bytes.values)};
  for (int n = 0; n < description.level_count; ++n) {
    const sparsec_level& level = description.levels[n];
    tensor.levels.push_back({level.count, download(level.positions, bytes.positions[n]),
                             download(level.coordinates, bytes.coordinates[n])});
  }
  return tensor;
}

std::string Session::traffic_table() {
  constexpr int sector_bytes = 32, width = 12;
  size_t count = 0;
  const sparsec_sim_site_traffic* sites = sparsec_sim_traffic(context.get(), &count);
  std::ostringstream out;
  out << "    requests     sectors       bytes  used  instruction\n";
  for (const sparsec_sim_site_traffic& site : std::span(sites, count))
    out << std::setw(width) << site.requests << std::setw(width) << site.sectors << std::setw(width) << site.bytes
        << std::setw(5) << 100 * site.bytes / std::max<int64_t>(site.sectors * sector_bytes, 1) << "%  " << site.site
        << " in " << site.kernel << '\n';
  return out.str();
}

} // namespace sparsec::cli
