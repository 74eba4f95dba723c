// A recursive-descent parser. After an error it goes on at the next statement or item.
#pragma once
#include "frontend/token_stream.h"

namespace sparsec::frontend {

std::vector<syntax::Item> parse_file(const ir::SourceFile& file, ir::Diagnostics& diagnostics);
/// Replaces the right side of a `const`, `type` or `format` with the whole text of `file`, as `-D` does.
void parse_override(const ir::SourceFile& file, syntax::Item& item, ir::Diagnostics& diagnostics);

// The parts of the grammar. They throw `SyntaxError`.
syntax::Expr parse_expression(TokenStream& in);
/// An expression, or `name in low..high`.
syntax::Expr parse_subscript(TokenStream& in);
syntax::Format parse_format(TokenStream& in);
syntax::Type parse_type(TokenStream& in);
syntax::Stmt parse_block(TokenStream& in);

} // namespace sparsec::frontend
