// The host side of an object: each func's body for each target, and the C functions that choose among them.
#pragma once
#include "backends/emit/unit.h"

namespace sparsec::backends {

/// The ops of this kind among a module's funcs and kernels, in order.
std::vector<const ir::Op*> symbols(const ir::Module& module, ir::Opcode code);

/// `void (context, parameters...)`, which returns early once the call has failed.
llvm::Function* emit_host_function(const Unit& unit, const ir::Module& module, const ir::Op& func);

/// A constant `sparsec_abi_type`.
llvm::Constant* describe_tensor_type(const Unit& unit, const ir::Type& type);

/// A module compiled for one target. It has an image, or else a host function for each kernel.
struct Variant {
  const ir::Module* module;
  const ir::Target* target;
  bool simulated = false;
  std::string image;
  std::vector<llvm::Function*> kernels;
};

/// How the funcs of an object are called.
enum class Interface {
  C,     // by their names, as the header declares them
  Packed // by `packed_name`, as a `Jit::Entry`; so a func may have any name
};

std::string packed_name(std::string_view function);

/// Defines a function for each func, which runs it on whichever variant suits the context's device.
void emit_exports(const Unit& unit, std::span<const Variant> variants, Interface interface);

} // namespace sparsec::backends
