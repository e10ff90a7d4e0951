find_package(CLI11 REQUIRED)

add_library(halotile_cli_common STATIC command_line.cpp job.cpp messages.cpp tasks.cpp)
target_include_directories(halotile_cli_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(halotile_cli_common PUBLIC halotile::io fmt::fmt PRIVATE CLI11::CLI11)
