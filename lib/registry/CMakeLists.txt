target_sources(halotile PRIVATE kernel.cpp kernel_text.cpp registry.cpp syntax.cpp table.cpp text.cpp
                                tolerance.cpp)
target_sources(halotile PRIVATE entry.cpp map_file.cpp npy_header.cpp sampling_syntax.cpp sampling_table.cpp
                                sampling_tolerance.cpp)
