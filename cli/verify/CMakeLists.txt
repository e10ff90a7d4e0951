if(NOT HALOTILE_OPENCV)
  return()
endif()

add_executable(halotile-verify main.cpp trial.cpp)
target_link_libraries(halotile-verify PRIVATE halotile::opencv halotile_cli_common)
