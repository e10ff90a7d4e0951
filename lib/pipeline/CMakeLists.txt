target_sources(halotile PRIVATE chain.cpp cpu_program.cpp device.cpp device_choice.cpp explain.cpp pipeline.cpp)
