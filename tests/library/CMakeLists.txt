halotile_test(library SOURCES frame_test.cpp layouts_test.cpp pipeline_test.cpp LIBRARIES halotile_test_support)
