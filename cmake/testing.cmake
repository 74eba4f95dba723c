find_package(doctest REQUIRED)

add_library(sparsec_test_main STATIC EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/main.cpp)
target_link_libraries(sparsec_test_main PUBLIC doctest::doctest)

# sparsec_add_test(name SOURCES ... LIBRARIES ...) makes the program test_<name> and registers it with CTest.
function(sparsec_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE sparsec_test_main ${test_LIBRARIES})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(test_${name} PRIVATE SPARSEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(test_${name} PRIVATE -O0) # tests spend their time in the product, and build twice as fast
  add_test(NAME ${name} COMMAND test_${name})
endfunction()
