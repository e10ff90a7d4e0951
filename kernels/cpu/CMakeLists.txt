find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

add_library(halotile_cpu STATIC general.cpp point.cpp rows.cpp schedule.cpp scratch.cpp tiles.cpp)
target_link_libraries(halotile_cpu PUBLIC halotile_plan PRIVATE hwy::hwy TBB::tbb)
