add_library(halotile_cuda STATIC
  band.cpp banded_grid.cpp banded_grid.cu banded_mean.cpp banded_mean.cu
  banded_separable.cpp banded_separable.cu coefficients.cpp
  point.cu repack.cu schedule.cpp slot_map.cpp status.cpp tiled.cpp tiled.cu version.cu)
target_link_libraries(halotile_cuda PUBLIC halotile_plan CUDA::cudart_static PRIVATE fmt::fmt)
