// The strategy for `scan`.
#pragma once
#include "ir/builder.h"
#include "ir/target.h"

namespace sparsec::passes {

/// Host code that replaces `count` integers with their exclusive sums, and puts the total after them. It never waits
/// for the device.
void emit_scan(ir::Builder& b, const ir::Target& target, ir::Val integers, ir::Val count);

} // namespace sparsec::passes
