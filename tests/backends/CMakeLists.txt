sparsec_add_test(backends
  SOURCES arithmetic_test.cpp conversion_test.cpp device_test.cpp harness.cpp math_test.cpp outputs_test.cpp
  LIBRARIES sparsec_backends sparsec_runtime sparsec_simulator)
add_dependencies(test_backends sparsec_runtime_shared)

# With ptxas, the tests also assemble the PTX of every kernel that they simulate.
find_program(PTXAS ptxas PATHS /usr/local/cuda/bin)
target_compile_definitions(test_backends PRIVATE
  SPARSEC_PTXAS="$<$<BOOL:${PTXAS}>:${PTXAS}>"
  SPARSEC_C_COMPILER="${CMAKE_C_COMPILER}"
  SPARSEC_CXX_COMPILER="${CMAKE_CXX_COMPILER}"
  SPARSEC_RUNTIME_DIR="$<TARGET_FILE_DIR:sparsec_runtime_shared>")
