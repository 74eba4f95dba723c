find_package(CUDAToolkit 12.4 REQUIRED)

# One file needs nvcc. Its PTX runs on every GPU that sparsec supports.
add_custom_command(OUTPUT arrays.o DEPENDS ../arrays.cpp DEPFILE arrays.d
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -arch=compute_75 --extended-lambda -Xcompiler -fPIC
          -I${PROJECT_SOURCE_DIR} -MD -MF arrays.d -x cu -c ${CMAKE_CURRENT_SOURCE_DIR}/../arrays.cpp -o arrays.o)

add_executable(bench_cuda arrays.o cusparse_assembly.cpp cusparse_rows.cpp machine.cpp)
target_compile_definitions(bench_cuda PRIVATE DISABLE_CUSPARSE_DEPRECATED)
target_link_libraries(bench_cuda PRIVATE sparsec_bench_common CUDA::cudart_static CUDA::cusparse)
