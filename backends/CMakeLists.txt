include(${PROJECT_SOURCE_DIR}/cmake/llvm.cmake)

# libclc's math is target-neutral despite the file's name. Pruned to these functions, it links in under a millisecond.
find_file(LIBCLC_BITCODE nvptx64--.bc PATH_SUFFIXES lib/clc share/clc REQUIRED)
set(math_symbols _Z3expd _Z4exp2d _Z3powff _Z3powdd _Z5atan2ff _Z5atan2dd)
foreach(name expm1 log log2 log1p sin cos tan tanh erf)
  string(LENGTH ${name} length)
  list(APPEND math_symbols _Z${length}${name}f _Z${length}${name}d)
endforeach()
list(JOIN math_symbols , math_symbols)
set(math_bitcode ${CMAKE_CURRENT_BINARY_DIR}/math.bc)
add_custom_command(OUTPUT ${math_bitcode} DEPENDS ${LIBCLC_BITCODE}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/opt -passes=internalize,globaldce -internalize-public-api-list=${math_symbols}
          ${LIBCLC_BITCODE} -o ${math_bitcode})
set_source_files_properties(math_library.cpp PROPERTIES
  OBJECT_DEPENDS ${math_bitcode} COMPILE_DEFINITIONS SPARSEC_MATH_BITCODE="${math_bitcode}")

add_library(sparsec_backends STATIC
  backends.cpp
  c_names.cpp
  externs.cpp
  header.cpp
  jit.cpp
  emit/arithmetic.cpp
  emit/conversion.cpp
  emit/exports.cpp
  emit/function.cpp
  emit/host.cpp
  emit/kernel.cpp
  emit/math.cpp
  emit/unit.cpp
  targets/amdgpu.cpp
  targets/cpu.cpp
  targets/nvptx.cpp
  targets/simulator.cpp
  code_generator.cpp
  linker.cpp
  machine.cpp
  math_library.cpp
  optimizer.cpp)
target_include_directories(sparsec_backends PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(sparsec_backends PUBLIC sparsec_ir PRIVATE sparsec_llvm)
