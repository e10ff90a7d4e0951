find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(Exif REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(Tiff REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(WebP REQUIRED IMPORTED_TARGET libwebp libwebpdemux libwebpmux)
pkg_check_modules(Lcms REQUIRED IMPORTED_TARGET lcms2)
find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)

add_library(halotile_io STATIC
  alpha.cpp bmp.cpp cmyk.cpp decoding.cpp formats.cpp gif.cpp hdr.cpp input_file.cpp jpeg_read.cpp
  jpeg_write.cpp metadata.cpp npy.cpp output_file.cpp png_read.cpp png_write.cpp pnm.cpp psd.cpp read.cpp
  stb.cpp tga.cpp tiff_file.cpp tiff_read.cpp tiff_write.cpp webp.cpp write.cpp)
add_library(halotile::io ALIAS halotile_io)
target_include_directories(halotile_io PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(halotile_io SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(halotile_io
  PUBLIC halotile::halotile
  PRIVATE fmt::fmt JPEG::JPEG PNG::PNG PkgConfig::Deflate PkgConfig::Exif PkgConfig::Tiff PkgConfig::WebP
          PkgConfig::Lcms)
