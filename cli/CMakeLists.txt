add_subdirectory(data)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_library(sparsec_cli STATIC
  compilation.cpp compile.cpp driver.cpp measure.cpp options.cpp outputs.cpp report.cpp report_steps.cpp
  response_files.cpp run.cpp session.cpp)
target_link_libraries(sparsec_cli
  PUBLIC sparsec_backends sparsec_data sparsec_frontend sparsec_passes sparsec_runtime sparsec_simulator
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
set_source_files_properties(driver.cpp options.cpp PROPERTIES COMPILE_DEFINITIONS SPARSEC_VERSION="${PROJECT_VERSION}")

add_executable(sparsec main.cpp)
target_link_libraries(sparsec PRIVATE sparsec_cli)
set_target_properties(sparsec PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
