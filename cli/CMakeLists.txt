add_subdirectory(common)
add_subdirectory(verify)

add_executable(halotile-cli batch.cpp devices.cpp file_filter.cpp filter.cpp help.cpp info.cpp main.cpp
                            output.cpp progress.cpp selection.cpp signals.cpp walk.cpp)
set_target_properties(halotile-cli PROPERTIES OUTPUT_NAME halotile)
target_compile_definitions(halotile-cli PRIVATE HALOTILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(halotile-cli PRIVATE halotile_cli_common Threads::Threads)
