// LLVM's code generator for one machine.
#pragma once
#include <memory>
#include <mutex>
#include <string>

#include "backends/machine.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace sparsec::backends {

class CodeGenerator {
public:
  enum class Effort { Least, Full };
  enum class File { Assembly, Object };

  CodeGenerator(const Machine& machine, Effort effort);
  ~CodeGenerator();

  /// Gives the module this machine's triple and data layout.
  void adopt(llvm::Module& module) const;
  std::string generate(llvm::Module& module, File file);

  llvm::TargetMachine& target_machine() const { return *generator; }

private:
  std::unique_ptr<llvm::TargetMachine> generator;
};

/// LLVM's registry of back ends and lld's state belong to the process. Hold this to touch either.
std::unique_lock<std::mutex> lock_llvm_globals();

} // namespace sparsec::backends
