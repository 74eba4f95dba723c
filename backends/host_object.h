// The host object that outputs and the JIT share.
#pragma once
#include "backends/backends.h"
#include "backends/emit/host.h"

namespace sparsec::backends {

std::string compile_host_object(std::span<const ir::Module> modules, const Options& options, Interface interface);

} // namespace sparsec::backends
