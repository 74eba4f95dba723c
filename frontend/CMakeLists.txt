add_library(sparsec_frontend STATIC
  check_assignment.cpp check_call.cpp check_directive.cpp check_expression.cpp check_item.cpp check_statement.cpp
  check_type.cpp emit_control.cpp emit_directive.cpp emit_expression.cpp emit_kernel.cpp emit_region.cpp
  environment.cpp frontend.cpp lexer.cpp openmp.cpp
  operations.cpp parse_expression.cpp parse_item.cpp parse_statement.cpp program.cpp settle.cpp suggest.cpp syntax.cpp
  terms.cpp token_stream.cpp value_type.cpp)
target_link_libraries(sparsec_frontend PUBLIC sparsec_ir)
