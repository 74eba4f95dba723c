option(SPARSEC_BENCH_CPU "Build the benchmark against Eigen and SuiteSparse:GraphBLAS" OFF)
option(SPARSEC_BENCH_CUDA "Build the benchmark against cuSPARSE" OFF)
if(NOT SPARSEC_BENCH_CPU AND NOT SPARSEC_BENCH_CUDA)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(sparsec_bench_common OBJECT
  build.cpp families.cpp main.cpp matrix_file.cpp measure.cpp problem.cpp report.cpp run.cpp)
target_link_libraries(sparsec_bench_common
  PUBLIC sparsec_data sparsec_runtime_shared OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS} PRIVATE CLI11::CLI11)

# The programs lie beside a copy of the runtime, so that the folder can be taken to the machine with the GPU.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH $ORIGIN)
set(runtime_copy ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/libsparsec_runtime.so)
add_custom_command(OUTPUT ${runtime_copy} DEPENDS sparsec_runtime_shared
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:sparsec_runtime_shared> ${runtime_copy})
add_custom_target(sparsec_bench_runtime DEPENDS ${runtime_copy})
add_dependencies(sparsec_bench_common sparsec_bench_runtime)

if(SPARSEC_BENCH_CPU)
  add_subdirectory(cpu)
endif()
if(SPARSEC_BENCH_CUDA)
  add_subdirectory(cuda)
endif()
