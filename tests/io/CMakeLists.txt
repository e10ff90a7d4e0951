find_package(PNG REQUIRED) # Also finds zlib, which makes test files independently of our writer.

add_library(halotile_test_files STATIC files.cpp)
target_link_libraries(halotile_test_files PUBLIC halotile_test_support halotile::io GTest::gmock)

halotile_test(io SOURCES formats_test.cpp jpeg_test.cpp png_test.cpp simple_formats_test.cpp
                         corpus_test.cpp pam_pfm_test.cpp tiff_test.cpp webp_test.cpp write_test.cpp
              LIBRARIES halotile_test_files ZLIB::ZLIB)
