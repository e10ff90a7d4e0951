find_package(nlohmann_json REQUIRED)

halotile_test(tools SOURCES bench_test.cpp opencv_test.cpp verify_test.cpp ../cli/process.cpp
              LIBRARIES halotile_test_files halotile::opencv nlohmann_json::nlohmann_json)
add_dependencies(test-tools halotile-cli halotile-bench halotile-verify)
