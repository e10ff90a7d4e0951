add_library(halotile_test_support STATIC compare.cpp devices.cpp images.cpp)
target_include_directories(halotile_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(halotile_test_support PUBLIC halotile GTest::gtest PRIVATE fmt::fmt)
