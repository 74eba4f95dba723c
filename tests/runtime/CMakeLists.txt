# The stand-in drivers have the real ones' names, so the runtime's dlopen finds them already loaded.
add_library(stand_in_cuda SHARED stand_in_cuda.cpp)
add_library(stand_in_hip SHARED stand_in_hip.cpp)
target_link_libraries(stand_in_hip PUBLIC stand_in_cuda)
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
set_target_properties(stand_in_hip PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.7)
target_include_directories(stand_in_cuda PUBLIC ${PROJECT_SOURCE_DIR})

sparsec_add_test(runtime
  SOURCES calls.cpp cpu.cpp gpu.cpp handles.cpp simulator.cpp storage.cpp support.cpp
  LIBRARIES sparsec_simulator stand_in_hip)
# An old-style run path comes before LD_LIBRARY_PATH, where a real driver may be.
target_link_options(test_runtime PRIVATE LINKER:--disable-new-dtags,--no-as-needed)

find_path(CUDA_HEADER_DIR cuda.h PATHS /usr/local/cuda/include)
if(CUDA_HEADER_DIR)
  target_sources(test_runtime PRIVATE cuda_header.cpp)
  target_include_directories(test_runtime SYSTEM PRIVATE ${CUDA_HEADER_DIR})
endif()
