// Everything that the program writes as JSON. docs/report.md describes it.
#pragma once
#include <span>
#include <string>

#include "cli/measure.h"
#include "ir/diagnostics.h"
#include "ir/ir.h"

namespace sparsec::cli {

/// `modules` are lowered, one for each target; there are none if compiling stopped earlier.
std::string report_json(std::string_view target, std::span<const ir::Module> modules,
                        const ir::Diagnostics& diagnostics);

/// One line each.
std::string json_line(const ir::Diagnostic& diagnostic);
std::string json_line(const ir::Remark& remark);

std::string measurement_json(const Measurement& measurement);

} // namespace sparsec::cli
