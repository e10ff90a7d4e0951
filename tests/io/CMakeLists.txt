find_package(PNG REQUIRED) # Also finds zlib, which makes test files independently of our writer.
find_package(JPEG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Lcms REQUIRED IMPORTED_TARGET lcms2)

add_library(halotile_test_files STATIC files.cpp)
target_link_libraries(halotile_test_files PUBLIC halotile_test_support halotile::io GTest::gmock PRIVATE ZLIB::ZLIB)

halotile_test(io
  SOURCES cmyk_test.cpp corpus_test.cpp formats_test.cpp jpeg_test.cpp metadata_test.cpp pam_pfm_test.cpp
          png_test.cpp simple_formats_test.cpp tiff_test.cpp webp_test.cpp write_test.cpp
  LIBRARIES halotile_test_files JPEG::JPEG PkgConfig::Lcms)
