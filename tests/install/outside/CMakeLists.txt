# A user's project, built against an installed halotile.
cmake_minimum_required(VERSION 4.4)
project(outside LANGUAGES CXX)

option(SHARED "Link the shared libraries" OFF)

add_executable(filter filter.cpp)
add_executable(files files.cpp)
if(SHARED)
  find_package(halotile 0.1 REQUIRED COMPONENTS shared io_shared)
  target_link_libraries(filter PRIVATE halotile::shared)
  target_link_libraries(files PRIVATE halotile::io_shared)
  return()
endif()

find_package(GTest REQUIRED)
find_package(halotile 0.1 REQUIRED COMPONENTS io testing)
target_link_libraries(filter PRIVATE halotile::halotile)
target_link_libraries(files PRIVATE halotile::io)

add_library(edges OBJECT edges_test.cpp)
target_link_libraries(edges PRIVATE halotile::testing)
foreach(suffix IN ITEMS "" _shared)
  add_executable(edges_test${suffix} $<TARGET_OBJECTS:edges>)
  target_link_libraries(edges_test${suffix} PRIVATE halotile::testing${suffix} GTest::gtest_main)
endforeach()
