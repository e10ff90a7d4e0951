target_sources(halotile PRIVATE kernel.cpp kernel_text.cpp registry.cpp syntax.cpp table.cpp text.cpp
                                tolerance.cpp)
