// The compiler's stages, for source text in memory. They throw the compiler's messages on an error.
#pragma once
#include <functional>

#include "ir/diagnostics.h"
#include "ir/ir.h"

namespace sparsec::oracle {

void require_no_errors(const ir::Diagnostics& diagnostics);
/// Verifies the module after every pass, and gives its text to `after_each_pass`.
ir::Module lower(const std::string& source, std::string_view target,
                 const std::function<void(const std::string&)>& after_each_pass = {});

} // namespace sparsec::oracle
