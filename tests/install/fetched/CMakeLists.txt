# A user's project that builds halotile from a git repository.
cmake_minimum_required(VERSION 4.4)
project(fetched LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(halotile GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
FetchContent_MakeAvailable(halotile)

add_executable(filter ../outside/filter.cpp)
target_link_libraries(filter PRIVATE halotile::halotile)
