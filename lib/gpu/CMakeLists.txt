if(NOT HALOTILE_WITH_CUDA)
  target_sources(halotile PRIVATE absent.cpp)
  return()
endif()

target_sources(halotile PRIVATE
  callers_array.cpp discovery.cpp gpu_program.cpp launches.cpp memory.cpp scratch.cpp texture.cpp
  texture_shelf.cpp transfer.cpp unified.cpp)
target_link_libraries(halotile PRIVATE halotile_cuda)
