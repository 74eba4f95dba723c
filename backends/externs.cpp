// Supplies the `extern fn`s that kernels call, from the user's LLVM bitcode.
#include "backends/externs.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>

namespace sparsec::backends {
namespace {

std::unique_ptr<llvm::Module> read_bitcode(const std::string& path, llvm::LLVMContext& context) {
  auto bytes = llvm::MemoryBuffer::getFile(path);
  if (!bytes) throw Failure{{}, concat("cannot read '", path, "': ", bytes.getError().message())};
  auto library = llvm::parseBitcodeFile(**bytes, context);
  if (!library) throw Failure{{}, concat("'", path, "' is not LLVM bitcode: ", llvm::toString(library.takeError()))};
  return std::move(*library);
}

std::string spelling(const llvm::Type* type) {
  std::string text;
  llvm::raw_string_ostream(text) << *type;
  return text;
}

void retarget(llvm::Module& library, const Unit& unit) {
  llvm::StripDebugInfo(library);
  while (!library.named_metadata_empty()) library.eraseNamedMetadata(&*library.named_metadata_begin());
  library.setTargetTriple(unit.module.getTargetTriple());
  library.setDataLayout(unit.module.getDataLayout());
  for (llvm::Function& function : library) {
    if (function.isDeclaration()) continue;
    for (const char* attribute : {"target-cpu", "target-features", "tune-cpu", "frame-pointer"})
      function.removeFnAttr(attribute);
    for (auto attribute : {llvm::Attribute::StackProtect, llvm::Attribute::StackProtectStrong})
      function.removeFnAttr(attribute);
    if (function.hasAddressTaken()) function.addFnAttr(llvm::Attribute::NoInline);
    set_machine(function, unit.machine);
    for (const llvm::BasicBlock& block : function)
      for (const llvm::Instruction& instruction : block)
        if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
          if (local->getAddressSpace() != library.getDataLayout().getAllocaAddrSpace())
            throw Failure{{},
                          concat("'", function.getName().str(), "' in '", library.getModuleIdentifier(),
                                 "' uses a stack, so it must be compiled for ", library.getTargetTriple().str())};
  }
}

} // namespace

void link_externs(const Unit& unit, const ir::Module& source, std::span<const std::string> files, bool all) {
  std::vector<const ir::Op*> calls;
  ir::walk(*source.body, [&](const ir::Op& op) {
    if (op.code == ir::Opcode::Call) calls.push_back(&op);
  });
  std::vector<std::unique_ptr<llvm::Module>> libraries;
  for (const std::string& path : files) libraries.push_back(read_bitcode(path, unit.context()));
  std::ranges::stable_partition(libraries, [&](const auto& library) {
    return library->getTargetTriple().getArch() == unit.module.getTargetTriple().getArch();
  });
  llvm::StringSet<> own;
  for (const llvm::GlobalObject& object : unit.module.global_objects())
    if (!object.isDeclaration()) own.insert(object.getName());

  for (auto& library : libraries) {
    auto is_wanted = [&](const llvm::Function& offered) {
      const llvm::Function* wanted = unit.module.getFunction(offered.getName());
      if (!wanted || !wanted->isDeclaration() || offered.isDeclaration() || offered.hasLocalLinkage()) return false;
      if (wanted->getFunctionType() == offered.getFunctionType()) return true;
      throw Failure{{},
                    concat("'", offered.getName().str(), "' is ", spelling(offered.getFunctionType()), " in '",
                           library->getModuleIdentifier(), "', but is declared as ",
                           spelling(wanted->getFunctionType()))};
    };
    if (llvm::count_if(*library, is_wanted) == 0) continue;
    retarget(*library, unit);
    if (llvm::Linker::linkModules(unit.module, std::move(library), llvm::Linker::LinkOnlyNeeded))
      throw Failure{{}, "cannot link the files of --link"};
  }
  for (llvm::GlobalObject& object : unit.module.global_objects())
    if (!object.isDeclaration() && !own.contains(object.getName())) {
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
      object.setComdat(nullptr);
    }
  for (const ir::Op* call : calls)
    if (const std::string name = call->attributes.text("callee"); all && unit.module.getFunction(name)->isDeclaration())
      throw Failure{call->location, concat("the extern fn '", name, "' is not defined; give its bitcode with --link")};
}

} // namespace sparsec::backends
