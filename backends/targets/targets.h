// The kernel emitter of each kind of target.
#pragma once
#include "backends/emit/kernel.h"

namespace sparsec::backends {

std::unique_ptr<KernelEmitter> nvptx_emitter(const Unit& unit, const ir::Target& target);
std::unique_ptr<KernelEmitter> amdgpu_emitter(const Unit& unit, const ir::Target& target);
std::unique_ptr<KernelEmitter> cpu_emitter(const Unit& unit, const ir::Target& target);
std::unique_ptr<KernelEmitter> simulator_emitter(const Unit& unit, const ir::Target& target);

} // namespace sparsec::backends
