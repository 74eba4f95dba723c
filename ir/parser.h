// Reads the text form of docs/ir.md.
#pragma once
#include "ir/diagnostics.h"
#include "ir/ir.h"

namespace sparsec::ir {

/// The number on the first line of the text form.
constexpr int text_version = 1;

/// The module exactly as written, neither folded nor verified; or nothing, after an error. Its first file is `source`,
/// and the others are only names, for the locations.
std::optional<Module> parse_module(std::shared_ptr<const SourceFile> source, Diagnostics& diagnostics);

/// Whether the text opens as the text form does.
bool is_ir_text(const SourceFile& source);

} // namespace sparsec::ir
