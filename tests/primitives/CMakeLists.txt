sparsec_add_test(primitives SOURCES runner_test.cpp scan_sort_test.cpp
                 LIBRARIES sparsec_passes sparsec_backends sparsec_simulator sparsec_runtime)
