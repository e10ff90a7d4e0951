target_sources(halotile PRIVATE compare.cpp pair.cpp picture.cpp residuals.cpp ssim.cpp)
if(HALOTILE_IO)
  target_sources(halotile_io PRIVATE golden_file.cpp)
endif()
