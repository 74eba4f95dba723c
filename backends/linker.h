// Links ELF objects with lld, inside this process.
#pragma once
#include <string>

namespace sparsec::backends {

/// An AMDGPU object as a code object that the driver loads.
std::string link_code_object(std::string_view object);

/// A host object as a shared library. It needs `libsparsec_runtime.so`, and looks for that beside itself, then in
/// `runtime_directory`, then where the system does.
std::string link_shared_library(std::string_view object, const std::string& runtime_directory);

} // namespace sparsec::backends
