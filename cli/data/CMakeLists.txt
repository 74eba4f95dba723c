find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(MINIZIP NAMES libminizip.a minizip REQUIRED) # static, so that the program runs where it is not installed

add_library(sparsec_data STATIC
  files.cpp frostt.cpp io.cpp lines.cpp matrix_market.cpp npy.cpp npz.cpp number.cpp pack.cpp preview.cpp
  tensor.cpp)
target_link_libraries(sparsec_data PUBLIC sparsec_ir PRIVATE ${MINIZIP} ZLIB::ZLIB Threads::Threads)
