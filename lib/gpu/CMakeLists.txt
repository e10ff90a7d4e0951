target_sources(halotile PRIVATE absent.cpp)
