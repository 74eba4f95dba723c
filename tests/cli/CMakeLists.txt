find_package(nlohmann_json REQUIRED)

sparsec_add_test(data SOURCES data_files.cpp packing.cpp LIBRARIES sparsec_data)
sparsec_add_test(cli SOURCES compiling.cpp products.cpp running.cpp LIBRARIES sparsec_cli nlohmann_json::nlohmann_json)
