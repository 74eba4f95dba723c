add_library(sparsec_ir STATIC
  builder.cpp
  fold.cpp
  format.cpp
  ir.cpp
  rewriter.cpp
  target.cpp
  type.cpp
)
target_include_directories(sparsec_ir PUBLIC ${PROJECT_SOURCE_DIR})
