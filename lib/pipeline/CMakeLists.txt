target_sources(halotile PRIVATE bands.cpp chain.cpp cpu_cost.cpp cpu_program.cpp cpu_tiles.cpp device.cpp
  device_choice.cpp division.cpp explain.cpp frame_stream.cpp halos.cpp lanes.cpp pipeline.cpp strips.cpp)

find_package(TBB REQUIRED)
target_link_libraries(halotile PRIVATE TBB::tbb)
