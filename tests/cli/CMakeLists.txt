halotile_test(cli SOURCES errors_test.cpp filter_test.cpp folders_test.cpp help_test.cpp process.cpp
              LIBRARIES halotile_test_files)
add_dependencies(test-cli halotile-cli halotile-verify halotile-bench)
