// Loads a host object into this process.
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include "backends/code_generator.h"
#include "backends/host_object.h"

namespace sparsec::backends {
namespace {

void check(llvm::Error error) {
  if (error) throw Failure{{}, "cannot load the generated code: " + llvm::toString(std::move(error))};
}

template <class T> T checked(llvm::Expected<T> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

class LoadedObject final : public Jit {
public:
  LoadedObject(const ir::Module& module, const std::string& object, std::span<const Symbol> supplied) {
    {
      const auto lock = lock_llvm_globals();
      jit = checked(llvm::orc::LLJITBuilder().create());
    }
    // The session knows which symbol is missing; a lookup says only that it failed.
    jit->getExecutionSession().setErrorReporter(
        [this](llvm::Error error) { reason = llvm::toString(std::move(error)); });
    llvm::orc::SymbolMap definitions;
    for (const Symbol& symbol : supplied)
      definitions[jit->mangleAndIntern(symbol.name)] = {llvm::orc::ExecutorAddr::fromPtr(symbol.address),
                                                        llvm::JITSymbolFlags::Exported};
    check(jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(std::move(definitions))));
    check(jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)));

    for (const ir::Op* func : symbols(module, ir::Opcode::Func)) {
      const std::string name = func->attributes.text("name");
      auto address = jit->lookup(packed_name(name));
      if (!address) check(llvm::joinErrors(llvm::createStringError(reason), address.takeError()));
      entries[name] = address->toPtr<Entry>();
    }
  }

  Entry entry(std::string_view function) const override { return entries.lookup(function); }

private:
  std::string reason;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  llvm::StringMap<Entry> entries;
};

} // namespace

std::unique_ptr<Jit> Jit::load(std::span<const ir::Module> modules, const Options& options,
                               std::span<const Symbol> symbols, ir::Diagnostics& diagnostics) {
  return reporting_failure<std::unique_ptr<Jit>>(diagnostics, [&] {
    const std::string object = compile_host_object(modules, options, Interface::Packed);
    return std::make_unique<LoadedObject>(modules.front(), object, symbols);
  });
}

} // namespace sparsec::backends
