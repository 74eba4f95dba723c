sparsec_add_test(frontend SOURCES file_test.cpp limits_test.cpp translation_test.cpp LIBRARIES sparsec_frontend)
