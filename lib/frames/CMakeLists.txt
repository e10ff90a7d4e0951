target_sources(halotile PRIVATE copy.cpp frame.cpp layout.cpp view.cpp)
