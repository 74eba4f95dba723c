add_library(sparsec_ir STATIC
  builder.cpp
  diagnostics.cpp
  fold.cpp
  format.cpp
  ir.cpp
  parser.cpp
  parser_scanner.cpp
  printer.cpp
  rewriter.cpp
  target.cpp
  type.cpp
  verifier.cpp
  verifier_rules.cpp
  verifier_signature.cpp
)
target_include_directories(sparsec_ir PUBLIC ${PROJECT_SOURCE_DIR})
