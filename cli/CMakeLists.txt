add_subdirectory(common)
add_subdirectory(verify)

add_executable(halotile-cli devices.cpp filter.cpp help.cpp info.cpp main.cpp output.cpp signals.cpp)
set_target_properties(halotile-cli PROPERTIES OUTPUT_NAME halotile)
target_compile_definitions(halotile-cli PRIVATE HALOTILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(halotile-cli PRIVATE halotile_cli_common Threads::Threads)
