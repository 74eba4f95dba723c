# A C program that links a generated object and the runtime.
add_custom_command(
  OUTPUT spmv.o spmv.h
  COMMAND sparsec ${CMAKE_CURRENT_SOURCE_DIR}/spmv.sk -o spmv.o --header spmv.h
  DEPENDS sparsec spmv.sk)
add_executable(example_spmv c/main.c spmv.o spmv.h)
target_include_directories(example_spmv PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(example_spmv PRIVATE sparsec_runtime m)

add_test(NAME example_spmv COMMAND example_spmv)
set_tests_properties(example_spmv PROPERTIES PASS_REGULAR_EXPRESSION "^y = \\[70, 60\\]")
