cmake_minimum_required(VERSION 3.25)
project(halotile VERSION 0.1.0 LANGUAGES CXX)

option(HALOTILE_CUDA "Build the GPU code when nvcc is found" ON)
option(HALOTILE_IO "Build halotile::io, which needs the codecs" ON)
option(HALOTILE_OPENCV "Build halotile::opencv" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(HALOTILE_PROGRAMS "Build the command line" ${PROJECT_IS_TOP_LEVEL} "HALOTILE_IO;HALOTILE_OPENCV" OFF)
cmake_dependent_option(HALOTILE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} HALOTILE_PROGRAMS OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Cuda.cmake)

# Both devices must round alike, so a multiply and an add fuse only where the source says so.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-fno-fast-math;-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")
# A parent project that names no build type would get unoptimised loops.
add_compile_options($<$<CONFIG:>:-O3>)
# GCC 12 sees overlapping copies in plain string concatenation.
add_compile_options("$<$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>:-Wno-restrict>")

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(kernels)
add_subdirectory(lib)
if(HALOTILE_PROGRAMS)
  add_subdirectory(cli)
  add_subdirectory(images)
  add_subdirectory(tests/bench)
endif()
if(HALOTILE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
