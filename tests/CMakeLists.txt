find_package(GTest REQUIRED)
include(GoogleTest)

# halotile_test(NAME SOURCES file... LIBRARIES target...) builds bin/test-NAME and lists its tests with CTest.
function(halotile_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(test-${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main fmt::fmt)
  gtest_discover_tests(test-${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

add_subdirectory(support)
add_subdirectory(filters)
add_subdirectory(library)
add_subdirectory(cpu)
add_subdirectory(io)
add_subdirectory(cli)
add_subdirectory(tools)
if(HALOTILE_WITH_CUDA)
  add_subdirectory(gpu)
endif()
