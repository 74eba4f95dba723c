find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_path(GRAPHBLAS_INCLUDE GraphBLAS.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(GRAPHBLAS graphblas REQUIRED)

add_executable(bench_cpu ../arrays.cpp eigen.cpp graphblas.cpp machine.cpp)
target_include_directories(bench_cpu SYSTEM PRIVATE ${GRAPHBLAS_INCLUDE})
target_link_libraries(bench_cpu PRIVATE sparsec_bench_common Eigen3::Eigen ${GRAPHBLAS})

# GCC keeps omp.h in a folder of its own, where clang-tidy would not look.
find_path(OPENMP_INCLUDE omp.h PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)
target_compile_options(bench_cpu PRIVATE -idirafter${OPENMP_INCLUDE})
set_source_files_properties(eigen.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-DNDEBUG")
