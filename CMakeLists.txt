cmake_minimum_required(VERSION 3.25)
project(sparsec VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE -O2)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

enable_testing()
include(cmake/testing.cmake)

add_subdirectory(ir)
add_subdirectory(cli)
