# The target `sparsec_llvm`: LLVM and lld, linked statically into a program that is not position-independent.
# Such a program starts in a third of the time that loading the shared libLLVM takes.
find_package(LLVM 22.1 REQUIRED CONFIG)

# LLD's own CMake package would bring in the shared libLLVM.
find_library(LLD_ELF lldELF PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_library(LLD_COMMON lldCommon PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)

set(used_targets NVPTX AMDGPU ${LLVM_NATIVE_ARCH})
llvm_map_components_to_libnames(llvm_libraries ${used_targets} OrcJIT Passes Linker LTO DTLTO Option)

# lld initializes every back end that LLVM was built with. Empty initializers keep the unused ones out of the program.
set(unused_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused_targets ${used_targets})
set(initializers "")
foreach(target IN LISTS unused_targets)
  foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
    string(APPEND initializers "void LLVMInitialize${target}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT unused_targets.c CONTENT "${initializers}")
add_library(sparsec_unused_targets STATIC ${CMAKE_CURRENT_BINARY_DIR}/unused_targets.c)

add_library(sparsec_llvm INTERFACE)
target_include_directories(sparsec_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(sparsec_llvm INTERFACE ${LLD_ELF} ${LLD_COMMON} sparsec_unused_targets ${llvm_libraries})
target_link_options(sparsec_llvm INTERFACE
  -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld -no-pie LINKER:--gc-sections,--as-needed)
