# Built here as well, so that warnings and clang-tidy reach them.
add_library(halotile_outside_example OBJECT outside/edges_test.cpp outside/files.cpp outside/filter.cpp)
target_link_libraries(halotile_outside_example PRIVATE halotile::testing)

add_test(NAME Install.ExportsOnlyThePublicNames
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports $<TARGET_FILE:halotile_shared>
                 $<TARGET_FILE:halotile_io_shared> $<TARGET_FILE:halotile_opencv_shared>)
if(PROJECT_IS_TOP_LEVEL)
  add_test(NAME Install.ServesAnOutsideProject COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-install ${PROJECT_BINARY_DIR})
endif()
