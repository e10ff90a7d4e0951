find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

add_library(halotile_cpu STATIC
  box.cpp finish.cpp gaussian.cpp general.cpp linear.cpp point.cpp rows.cpp schedule.cpp scratch.cpp
  small.cpp strip.cpp tiles.cpp traits.cpp)
target_link_libraries(halotile_cpu PUBLIC halotile_plan PRIVATE hwy::hwy TBB::tbb)
