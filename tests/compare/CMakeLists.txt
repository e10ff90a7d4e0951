find_package(nlohmann_json REQUIRED)

halotile_test(compare SOURCES browser.cpp commands_test.cpp library_test.cpp page_test.cpp ../cli/process.cpp
              LIBRARIES halotile_test_files halotile_cli_judging halotile::testing halotile::opencv
                        nlohmann_json::nlohmann_json)
add_dependencies(test-compare halotile-cli)
