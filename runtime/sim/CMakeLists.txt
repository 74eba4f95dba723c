set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS context)

add_library(sparsec_simulator STATIC device.cpp fiber.cpp global_memory.cpp scheduler.cpp shared_memory.cpp traffic.cpp)
target_include_directories(sparsec_simulator PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(sparsec_simulator PUBLIC sparsec_runtime PRIVATE Boost::context)
