// The names that C, C++, their libraries and the runtime have taken.
#include "backends/c_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/TargetParser/Triple.h>

#include "backends/failure.h"
#include "backends/machine.h"
#include "ir/text.h"

namespace sparsec::backends {
namespace {

constexpr llvm::StringLiteral keywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int "
    "long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using "
    "virtual void volatile wchar_t while xor xor_eq";

constexpr llvm::StringLiteral standard_macros_and_types =
    "EOF I INFINITY NAN NULL assert complex errno imaginary linux noreturn offsetof stderr stdin stdout unix "
    "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t ptrdiff_t";

/// Called by the runtime or by a program's start-up, and missing from LLVM's list of library functions.
constexpr llvm::StringLiteral system_functions =
    "main std abort exit atexit dlopen dlsym dlclose dlerror mmap munmap mprotect madvise nanosleep syscall sysconf";

bool listed(llvm::StringRef list, llvm::StringRef name) { return llvm::is_contained(llvm::split(list, ' '), name); }

bool is_library_function(llvm::StringRef name) {
  llvm::LibFunc function{};
  return listed(system_functions, name) || name.starts_with("pthread_") || name.starts_with("sched_") ||
         llvm::TargetLibraryInfoImpl(llvm::Triple(baseline_machine().triple)).getLibFunc(name, function);
}

} // namespace

bool is_c_identifier(std::string_view name) {
  return !name.empty() && !llvm::isDigit(name[0]) &&
         llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

bool is_reserved_in_c(std::string_view name) {
  const bool is_the_implementations = name.size() > 1 && name[0] == '_' && (name[1] == '_' || llvm::isUpper(name[1]));
  return is_the_implementations || llvm::StringRef(name).starts_with_insensitive("sparsec_") ||
         listed(keywords, name) || listed(standard_macros_and_types, name);
}

void check_c_function(const ir::Op& func) {
  const std::string name = func.attributes.text("name");
  const auto refuse = [&](std::string_view why) {
    throw Failure{func.location, concat("kernel '", name, "' cannot be a C function: ", why)};
  };
  if (!is_c_identifier(name)) refuse("a C name has only ASCII letters, digits and '_'; rename it");
  if (is_reserved_in_c(name)) refuse("C, C++ or the runtime reserves that name; rename it");
  if (is_library_function(name)) refuse("it would replace the C library's function of that name; rename it");
  for (const auto& parameter : func.region().arguments)
    if (parameter->type.is_pointer() || parameter->type.is_vector()) refuse("it takes only scalars and tensors");
}

} // namespace sparsec::backends
