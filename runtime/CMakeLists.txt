find_package(Threads REQUIRED)

add_library(sparsec_runtime STATIC
  arguments.c array.c call.c context.c cpu.c gpu.c handles.c memo.c pattern.c pool.c storage.c threads.c type.c)
target_include_directories(sparsec_runtime PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sparsec_runtime PRIVATE _GNU_SOURCE)
target_link_libraries(sparsec_runtime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Generated shared libraries load this one.
add_library(sparsec_runtime_shared SHARED $<TARGET_OBJECTS:sparsec_runtime>)
target_include_directories(sparsec_runtime_shared PUBLIC include)
target_link_libraries(sparsec_runtime_shared PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

set_target_properties(sparsec_runtime sparsec_runtime_shared PROPERTIES
  OUTPUT_NAME sparsec_runtime
  LINKER_LANGUAGE C
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(sim)
