// The simulator as one of the runtime's devices.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/sim/scheduler.h"

namespace sparsec::sim {
namespace {

/// Few, so that grids that fill the machine stay small.
constexpr int default_processors = 8;

Machine& machine_of(const sparsec_context* context) { return *static_cast<Machine*>(context->state); }

/// The runtime is C, so no exception may leave a device's function.
template <typename Work> void guard(sparsec_context* context, Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    sparsec_raise(context, SPARSEC_OUT_OF_MEMORY, "the simulator is out of host memory");
  }
}

void* allocate(sparsec_context* context, size_t bytes) {
  void* pointer = nullptr;
  guard(context, [&] { pointer = machine_of(context).memory.allocate(bytes); });
  return pointer;
}

void release(sparsec_context* context, void* pointer) {
  guard(context, [&] { machine_of(context).memory.release(pointer); });
}

bool holds(sparsec_context* context, const void* pointer) {
  return machine_of(context).memory.is_device_address(pointer);
}

bool check_bounds(sparsec_context* context, const char* what, const void* address, size_t bytes) {
  GlobalMemory& memory = machine_of(context).memory;
  if (memory.contains(address, bytes, what)) return true;
  guard(context, [&] {
    sparsec_raise(context, SPARSEC_DEVICE_ERROR, "%s of %zu bytes is %s", what, bytes, memory.explain(address).c_str());
  });
  return false;
}

void copy(sparsec_context* context, void* to, const void* from, size_t bytes) {
  auto check = [&](const char* what, const void* address) {
    return (address && !holds(context, address)) || check_bounds(context, what, address, bytes);
  };
  if (check("the destination of a copy", to) && check("the source of a copy", from)) std::memcpy(to, from, bytes);
}

void fill(sparsec_context* context, void* to, uint8_t byte, size_t bytes) {
  if (check_bounds(context, "a fill", to, bytes)) std::memset(to, byte, bytes);
}

int fit(const sparsec_context* context, const sparsec_abi_variant* variant) {
  const std::string& target = machine_of(context).target;
  return (variant->warp_size == 32 || variant->warp_size == 64) && (target.empty() || target == variant->target);
}

void launch(sparsec_context* context, const Launch* grid) {
  guard(context, [&] { simulate(context, machine_of(context), *grid); });
}

void close(sparsec_context* context) { delete &machine_of(context); }

constexpr Device device = {.kind = SPARSEC_DEVICE_SIM,
                           .exact = true,
                           .synchronous = true,
                           .allocate = allocate,
                           .release = release,
                           .holds = holds,
                           .copy = copy,
                           .fill = fill,
                           .fit = fit,
                           .launch = launch,
                           .close = close};

void open(sparsec_context* context, const sparsec_sim_options& options) {
  const char* target = options.target ? options.target : "";
  context->state = new Machine{target, options.reverse != 0, options.count_sectors != 0};
  context->device = &device;
  context->processors = options.processors > 0 ? options.processors : default_processors;
  std::snprintf(context->target, sizeof context->target, "%s", *target ? target : "sim");
  std::snprintf(context->name, sizeof context->name, "simulated %s", *target ? target : "GPU");
  context->device_fault_word = static_cast<int32_t*>(machine_of(context).memory.allocate(sizeof(int32_t)));
  if (!context->device_fault_word) throw std::bad_alloc();
  context->fault_word = context->device_fault_word;
  *context->fault_word = 0;
}

} // namespace
} // namespace sparsec::sim

using namespace sparsec;

sparsec_status sparsec_sim_create(const sparsec_sim_options* options, sparsec_context** context) {
  if (!context) return SPARSEC_INVALID_ARGUMENT;
  *context = static_cast<sparsec_context*>(std::calloc(1, sizeof(sparsec_context)));
  if (!*context) return SPARSEC_OUT_OF_MEMORY;
  sim::guard(*context, [&] { sim::open(*context, options ? *options : sparsec_sim_options{}); });
  return sparsec_finish_opening(*context);
}

const sparsec_sim_site_traffic* sparsec_sim_traffic(sparsec_context* context, size_t* count) {
  *count = 0;
  if (sparsec_context_device(context) != SPARSEC_DEVICE_SIM) return nullptr;
  const auto& totals = sim::machine_of(context).traffic.totals();
  *count = totals.size();
  return totals.data();
}
