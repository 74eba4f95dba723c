// The report's account of a function's host code.
#pragma once
#include <nlohmann/json.hpp>

#include "ir/ir.h"

namespace sparsec::cli {

using Json = nlohmann::ordered_json;

/// What a lowered func does on the host, in order; null if it has a loop.
Json host_steps(const ir::Module& module, const ir::Op& function);

} // namespace sparsec::cli
