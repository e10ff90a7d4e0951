add_subdirectory(common)
add_subdirectory(verify)

find_package(nlohmann_json REQUIRED)

add_executable(halotile-cli batch.cpp devices.cpp file_filter.cpp filter.cpp help.cpp info.cpp main.cpp
                            output.cpp progress.cpp results.cpp selection.cpp signals.cpp walk.cpp)
target_sources(halotile-cli PRIVATE commands.cpp frame_relay.cpp man_page.cpp manual.cpp stream.cpp)
add_subdirectory(completion)
set_target_properties(halotile-cli PROPERTIES OUTPUT_NAME halotile)
target_compile_definitions(halotile-cli PRIVATE HALOTILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(halotile-cli PRIVATE halotile_cli_common nlohmann_json::nlohmann_json Threads::Threads)

add_subdirectory(compare)
