target_sources(halotile PRIVATE array_view.cpp buffer.cpp copy.cpp frame.cpp layout.cpp view.cpp)
