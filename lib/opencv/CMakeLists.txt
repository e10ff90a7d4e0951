# Debian ships OpenCV's CMake package only with every module, so the two that are needed are found by hand.
set(HALOTILE_OPENCV_ROOT "" CACHE PATH "Prefix of the OpenCV to use, if not the system's")

find_path(opencv_include opencv2/imgproc.hpp HINTS ${HALOTILE_OPENCV_ROOT}
          PATH_SUFFIXES include/opencv5 include/opencv4 opencv5 opencv4 NO_CACHE REQUIRED)
find_library(opencv_core opencv_core HINTS ${HALOTILE_OPENCV_ROOT} PATH_SUFFIXES lib NO_CACHE REQUIRED)
find_library(opencv_imgproc opencv_imgproc HINTS ${HALOTILE_OPENCV_ROOT} PATH_SUFFIXES lib NO_CACHE REQUIRED)
message(STATUS "halotile: OpenCV from ${opencv_include}")

add_library(halotile_opencv STATIC adapters.cpp difference.cpp reference.cpp)
add_library(halotile::opencv ALIAS halotile_opencv)
target_include_directories(halotile_opencv SYSTEM PUBLIC ${opencv_include})
target_link_libraries(halotile_opencv PUBLIC halotile ${opencv_imgproc} ${opencv_core} PRIVATE fmt::fmt)
