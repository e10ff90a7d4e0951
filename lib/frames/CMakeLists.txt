target_sources(halotile PRIVATE buffer.cpp copy.cpp frame.cpp layout.cpp view.cpp)
