# The generator and the evaluator link nothing of the compiler, so they cannot share its mistakes.
add_library(sparsec_oracle STATIC
  evaluate.cpp generate_data.cpp generate_format.cpp generate_program.cpp number.cpp source.cpp storage.cpp)
target_include_directories(sparsec_oracle PUBLIC ${PROJECT_SOURCE_DIR})
set_source_files_properties(generate_format.cpp generate_program.cpp source.cpp PROPERTIES COMPILE_OPTIONS -O0)

sparsec_add_test(oracle
  SOURCES bad_arrays.cpp classics.cpp compile.cpp kernel.cpp masked_products.cpp merges.cpp products.cpp random_programs.cpp same_output.cpp
          sparse_work.cpp trial.cpp
  LIBRARIES sparsec_oracle sparsec_cli)
