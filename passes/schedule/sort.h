// The strategy for `sort`.
#pragma once
#include "ir/builder.h"
#include "ir/target.h"

namespace sparsec::passes {

/// Host code that sorts `count` keys, each below 2^bits, with their payloads, stably and in place. It never waits for
/// the device.
void emit_sort(ir::Builder& b, const ir::Target& target, ir::Val keys, ir::Val payloads, ir::Val count, ir::Val bits);

} // namespace sparsec::passes
