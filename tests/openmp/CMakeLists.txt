find_program(LLVM_AS llvm-as-22 REQUIRED)
add_custom_command(OUTPUT externs.bc DEPENDS externs.ll
  COMMAND ${LLVM_AS} ${CMAKE_CURRENT_SOURCE_DIR}/externs.ll -o externs.bc)
sparsec_add_test(openmp SOURCES regions_test.cpp nests_test.cpp externs.bc LIBRARIES sparsec_cli)
target_compile_definitions(test_openmp PRIVATE SPARSEC_EXTERNS="${CMAKE_CURRENT_BINARY_DIR}/externs.bc")
