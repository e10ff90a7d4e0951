include(codecs.cmake)
find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)

add_library(halotile_io STATIC
  alpha.cpp bmp.cpp cmyk.cpp decoding.cpp deflate.cpp encoder.cpp exif.cpp formats.cpp gif.cpp hdr.cpp
  input_file.cpp jpeg_read.cpp jpeg_write.cpp metadata.cpp npy.cpp output_file.cpp png_read.cpp png_rows.cpp
  png_write.cpp pnm.cpp psd.cpp read.cpp stb.cpp strip_encoder.cpp tga.cpp tiff_file.cpp tiff_read.cpp tiff_write.cpp
  webp.cpp write.cpp)
target_sources(halotile_io PRIVATE byte_stream.cpp frame_reader.cpp frame_writer.cpp pixel_formats.cpp y4m.cpp)
add_library(halotile::io ALIAS halotile_io)
target_include_directories(halotile_io PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(halotile_io SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(halotile_io
  PUBLIC halotile::halotile
  PRIVATE halotile_cpu fmt::fmt JPEG::JPEG PNG::PNG PkgConfig::Isal PkgConfig::Lcms PkgConfig::Tiff
          PkgConfig::WebP TBB::tbb ZLIB::ZLIB)
add_subdirectory(gpu)
