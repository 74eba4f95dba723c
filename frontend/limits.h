// What the front end refuses rather than run out of stack, memory or time. docs/language.md lists them.
#pragma once

namespace sparsec::frontend::limits {

constexpr int nesting = 256;           // of brackets and blocks, and of `fn`s expanded within each other
constexpr int expression_depth = 2000; // operators on the longest path, as in a + b + c + ...
constexpr int expansion = 200'000;     // operators that the `fn`s of a program expand to
constexpr int operations = 500'000;    // in the translation of a program
constexpr int inlined_depth = 6000;    // of operators and statements, through calls
constexpr int array_bytes = 65'536;    // of an array in a target region
constexpr int import_depth = 64;
constexpr int diagnostics = 100;

} // namespace sparsec::frontend::limits
