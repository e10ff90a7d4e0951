add_library(halotile_plan INTERFACE)
target_include_directories(halotile_plan INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                   $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

add_subdirectory(cpu)
if(HALOTILE_WITH_CUDA)
  add_subdirectory(cuda)
endif()
