// Runs lld, which reads and writes only files.
#include "backends/linker.h"

#include <lld/Common/Driver.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>

#include "backends/code_generator.h"
#include "backends/failure.h"

LLD_HAS_DRIVER(elf)

namespace sparsec::backends {
namespace {

void check(std::error_code error) {
  if (error) throw Failure{{}, "cannot use a temporary file for linking: " + error.message()};
}

class TemporaryFile {
public:
  explicit TemporaryFile(std::string_view contents = {}) {
    int descriptor = -1;
    check(llvm::sys::fs::createTemporaryFile("sparsec", "", descriptor, name));
    remover.setFile(name);
    llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
    stream << contents;
    stream.close();
    const std::error_code error = stream.error();
    stream.clear_error();
    check(error);
  }

  const char* path() { return name.c_str(); }

  std::string read() {
    const auto buffer = llvm::MemoryBuffer::getFile(name);
    check(buffer.getError());
    return (*buffer)->getBuffer().str();
  }

private:
  llvm::SmallString<128> name;
  llvm::FileRemover remover;
};

std::string link(std::string_view object, llvm::ArrayRef<const char*> options) {
  TemporaryFile input(object), output;
  std::vector<const char*> arguments = {"ld.lld", "-shared", "--threads=1", input.path(), "-o", output.path()};
  llvm::append_range(arguments, options);
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  const auto lock = lock_llvm_globals();
  if (lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
    throw Failure{{}, "cannot link: " + messages};
  return output.read();
}

} // namespace

std::string link_code_object(std::string_view object) { return link(object, {"--no-undefined"}); }

std::string link_shared_library(std::string_view object, const std::string& runtime_directory) {
  // lld records a dependency only on a library that it is given. Any library of the right name will do, so the
  // runtime need not be installed where the compiler runs.
  TemporaryFile stand_in(link(object, {"-soname", "libsparsec_runtime.so"}));
  const std::string search_path = runtime_directory.empty() ? "$ORIGIN" : "$ORIGIN:" + runtime_directory;
  return link(object, {"--eh-frame-hdr", "-rpath", search_path.c_str(), stand_in.path()});
}

} // namespace sparsec::backends
