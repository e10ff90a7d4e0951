# Enables CUDA where it is wanted and found, and sets HALOTILE_WITH_CUDA.
set(HALOTILE_WITH_CUDA OFF)
if(NOT HALOTILE_CUDA)
  message(STATUS "halotile: CPU-only build (HALOTILE_CUDA is off)")
  return()
endif()

find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "halotile: CPU-only build (nvcc was not found)")
  return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 LESS 12)
  message(STATUS "halotile: CPU-only build (${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_MATCH_1}; 12 or later is needed)")
  set(CMAKE_CUDA_COMPILER CMAKE_CUDA_COMPILER-NOTFOUND CACHE FILEPATH "" FORCE)
  return()
endif()

# Machine code runs on later GPUs of its major version; newer majors compile the PTX of 90.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
# nvcc takes neither GCC 16 nor C++23, so whatever a .cu file includes is C++20.
if(NOT DEFINED ENV{CUDAHOSTCXX} AND NOT CMAKE_CUDA_COMPILER_LOADED)
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-12 g++-13 g++-14 g++-15)
endif()
enable_language(CUDA)
# Programs would otherwise link the C++ runtime of nvcc's older host compiler.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
find_package(CUDAToolkit 12 REQUIRED)
set(HALOTILE_WITH_CUDA ON)
message(STATUS "halotile: GPU code for ${CMAKE_CUDA_ARCHITECTURES}, CUDA ${CUDAToolkit_VERSION}")
