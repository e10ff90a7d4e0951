# The shared libraries, linked from the objects of the static ones.
function(halotile_shared name file_name)
  set(target halotile_${name})
  add_library(${target} SHARED ${ARGN})
  add_library(halotile::${name} ALIAS ${target})
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name} LINKER_LANGUAGE CXX LINK_DEPENDS ${exports} INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},--exclude-libs,ALL,--as-needed)
  if(NOT PROJECT_IS_TOP_LEVEL OR SKBUILD)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

halotile_shared(shared halotile $<TARGET_OBJECTS:halotile>)
target_link_libraries(halotile_shared PRIVATE halotile)
target_compile_features(halotile_shared INTERFACE cxx_std_20)
target_include_directories(halotile_shared INTERFACE ${public_includes})

if(HALOTILE_IO)
  # What is public comes from libhalotile.so. The archives after it add the few internals that it hides.
  halotile_shared(io_shared halotile_io $<TARGET_OBJECTS:halotile_io> $<TARGET_OBJECTS:halotile_testing>)
  target_link_libraries(halotile_io_shared PUBLIC halotile_shared PRIVATE halotile_io)

  add_library(halotile_testing_shared INTERFACE)
  add_library(halotile::testing_shared ALIAS halotile_testing_shared)
  target_link_libraries(halotile_testing_shared INTERFACE halotile_io_shared $<TARGET_NAME_IF_EXISTS:GTest::gmock>)
endif()

if(HALOTILE_OPENCV)
  halotile_shared(opencv_shared halotile_opencv $<TARGET_OBJECTS:halotile_opencv>)
  target_link_libraries(halotile_opencv_shared PUBLIC halotile_shared halotile_found_opencv PRIVATE fmt::fmt)
endif()
