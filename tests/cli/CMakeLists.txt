halotile_test(cli SOURCES errors_test.cpp filter_test.cpp folders_test.cpp gpu_jpeg_test.cpp help_test.cpp process.cpp
              LIBRARIES halotile_test_files)
target_sources(test-cli PRIVATE manual_test.cpp pipes_test.cpp)
add_dependencies(test-cli halotile-cli halotile-verify halotile-bench)

if(HALOTILE_WITH_CUDA)
  set(old_driver_folder ${CMAKE_CURRENT_BINARY_DIR}/old-driver)
  add_library(old-driver MODULE old_driver.cpp)
  set_target_properties(old-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                              LIBRARY_OUTPUT_DIRECTORY ${old_driver_folder})
  add_dependencies(test-cli old-driver)
endif()
set_source_files_properties(errors_test.cpp PROPERTIES COMPILE_DEFINITIONS
                                                       HALOTILE_OLD_DRIVER="${old_driver_folder}")
