find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

add_library(halotile_cpu STATIC
  box.cpp extremum.cpp finish.cpp gaussian.cpp general.cpp linear.cpp point.cpp rows.cpp schedule.cpp scratch.cpp
  small.cpp strip.cpp tiles.cpp tones.cpp traits.cpp)
target_sources(halotile_cpu PRIVATE merge_program.cpp rank_histograms.cpp rank_merges.cpp rank_networks.cpp ranked_tile.cpp)
target_sources(halotile_cpu PRIVATE bilateral.cpp canny.cpp histogram.cpp levels.cpp peak_bits.cpp)
target_sources(halotile_cpu PRIVATE halve.cpp pick.cpp repack.cpp resize.cpp resize_tables.cpp resizer.cpp turn.cpp warp.cpp
  warp_patch.cpp)
target_link_libraries(halotile_cpu PUBLIC halotile_plan PRIVATE hwy::hwy TBB::tbb)
