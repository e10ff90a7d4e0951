if(NOT HALOTILE_WITH_CUDA)
  target_sources(halotile PRIVATE absent.cpp)
  return()
endif()

target_sources(halotile PRIVATE
  discovery.cpp gpu_program.cpp memory.cpp scratch.cpp texture_shelf.cpp transfer.cpp unified.cpp)
target_link_libraries(halotile PRIVATE halotile_cuda)
