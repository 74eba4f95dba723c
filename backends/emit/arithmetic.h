// The ops that compute a value from values, the same on every target.
#pragma once
#include "backends/emit/unit.h"

namespace sparsec::backends {

/// The result of an arithmetic or vector op; null for any other op.
llvm::Value* emit_arithmetic(const Unit& unit, Builder& b, const ir::Op& op, llvm::ArrayRef<llvm::Value*> operands);

/// The language's cast between real types, of a scalar or a vector.
llvm::Value* emit_conversion(const Unit& unit, Builder& b, llvm::Value* value, ir::Scalar from, ir::Scalar to);

/// A function of the math library or a remainder, in f32 or f64.
llvm::Value* emit_math(const Unit& unit, Builder& b, ir::Opcode code, llvm::ArrayRef<llvm::Value*> operands);

} // namespace sparsec::backends
