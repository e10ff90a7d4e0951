add_library(halotile_cuda STATIC
  band.cpp banded_grid.cpp banded_grid.cu banded_mean.cpp banded_mean.cu
  banded_separable.cpp banded_separable.cu coefficients.cpp extremum.cpp extremum.cu
  point.cu repack.cu rolling.cpp rolling.cu schedule.cpp slot_map.cpp status.cpp tiled.cpp tiled.cu tones.cu
  version.cu)
target_sources(halotile_cuda PRIVATE rank_columns.cu rank_counts.cu rank_patches.cu)
target_sources(halotile_cuda PRIVATE bilateral.cu canny.cu levels.cu)
target_sources(halotile_cuda PRIVATE resize.cu warp.cu)
target_sources(halotile_cuda PRIVATE fused.cpp fused.cu stage_list.cpp)
target_link_libraries(halotile_cuda PUBLIC halotile_plan CUDA::cudart_static PRIVATE fmt::fmt)
