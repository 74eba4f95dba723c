// Calls into the runtime, with signatures taken from its C headers so that the two cannot drift apart.
#pragma once
#include <type_traits>

#include "backends/emit/unit.h"

namespace sparsec::backends {

template <class C> llvm::Type* c_type(Builder& b) {
  if constexpr (std::is_void_v<C>) return b.getVoidTy();
  else if constexpr (std::is_pointer_v<C>) return b.getPtrTy();
  else return b.getIntNTy(8 * sizeof(C));
}

template <class Signature> struct CFunction;

template <class Result, class... Parameters> struct CFunction<Result(Parameters...)> {
  static llvm::Value* call(Builder& b, llvm::StringRef name,
                           std::array<llvm::Value*, sizeof...(Parameters)> arguments) {
    auto* type = llvm::FunctionType::get(c_type<Result>(b), {c_type<Parameters>(b)...}, false);
    return b.CreateCall(b.GetInsertBlock()->getModule()->getOrInsertFunction(name, type), arguments);
  }
};

/// The arguments are evaluated in order, so they may emit code.
#define SPARSEC_CALL(builder, function, ...) CFunction<decltype(function)>::call(builder, #function, {__VA_ARGS__})

} // namespace sparsec::backends
