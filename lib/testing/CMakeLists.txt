add_library(halotile_testing STATIC expectation.cpp)
add_library(halotile::testing ALIAS halotile_testing)
target_include_directories(halotile_testing PRIVATE ${PROJECT_SOURCE_DIR})
# Only the header meets GoogleTest, so the user's own is the one that is linked.
target_link_libraries(halotile_testing PUBLIC halotile::io INTERFACE $<TARGET_NAME_IF_EXISTS:GTest::gmock>
                                       PRIVATE fmt::fmt)
