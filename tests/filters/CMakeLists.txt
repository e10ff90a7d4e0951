if(NOT TARGET halotile_test_support)
  add_subdirectory(../support ../support)
endif()
