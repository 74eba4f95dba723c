sparsec_add_test(ir SOURCES diagnostics_test.cpp folding_test.cpp text_test.cpp verifier_test.cpp LIBRARIES sparsec_ir)
