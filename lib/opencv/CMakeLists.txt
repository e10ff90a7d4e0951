# Debian ships OpenCV's CMake package only with every module, so the two that are needed are found by hand.
set(HALOTILE_OPENCV_ROOT "" CACHE PATH "Prefix of the OpenCV to use, if not the system's")

find_path(opencv_include opencv2/imgproc.hpp HINTS ${HALOTILE_OPENCV_ROOT}
          PATH_SUFFIXES include/opencv5 include/opencv4 opencv5 opencv4 NO_CACHE REQUIRED)
find_library(opencv_core opencv_core HINTS ${HALOTILE_OPENCV_ROOT} PATH_SUFFIXES lib NO_CACHE REQUIRED)
find_library(opencv_imgproc opencv_imgproc HINTS ${HALOTILE_OPENCV_ROOT} PATH_SUFFIXES lib NO_CACHE REQUIRED)
message(STATUS "halotile: OpenCV from ${opencv_include}")

add_library(halotile_opencv STATIC adapters.cpp difference.cpp edges.cpp reference.cpp sampling.cpp)
add_library(halotile::opencv ALIAS halotile_opencv)
target_link_libraries(halotile_opencv PUBLIC halotile halotile_found_opencv PRIVATE fmt::fmt)

add_library(halotile_found_opencv INTERFACE)
target_include_directories(halotile_found_opencv SYSTEM INTERFACE ${opencv_include})

# A prefix such as conda's brings the newer C++ runtime that its OpenCV needs.
cmake_path(GET opencv_core PARENT_PATH opencv_folder)
file(GLOB opencv_runtime ${opencv_folder}/libstdc++.so.6 ${opencv_folder}/libgcc_s.so.1)
if(opencv_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  set(opencv_runtime)
endif()
if(NOT (HALOTILE_OPENCV_ROOT AND opencv_runtime))
  target_link_libraries(halotile_found_opencv INTERFACE ${opencv_imgproc} ${opencv_core} ${opencv_runtime})
  return()
endif()

# It may also hold other versions of Highway, oneTBB and the codecs, which must not be loaded in place of
# those that we compile against. So programs search its runtime, then the system, and only then the prefix.
set(links ${CMAKE_CURRENT_BINARY_DIR}/runtime)
file(MAKE_DIRECTORY ${links})
foreach(library IN LISTS opencv_runtime)
  cmake_path(GET library FILENAME name)
  file(CREATE_LINK ${library} ${links}/${name} SYMBOLIC)
endforeach()
string(JOIN : search_path ${links} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} ${opencv_folder})
target_link_options(halotile_found_opencv INTERFACE -L${opencv_folder} LINKER:-rpath,${search_path})
target_link_libraries(halotile_found_opencv INTERFACE opencv_imgproc opencv_core)
