find_package(hwy REQUIRED)

halotile_test(
  filters
  SOURCES accuracy_test.cpp alpha_reference.cpp alpha_test.cpp golden_test.cpp harness.cpp known_answers_test.cpp
          morphology_reference.cpp morphology_test.cpp rank_reference.cpp rank_test.cpp reference.cpp registry_test.cpp sweep_test.cpp variants.cpp
          edge_reference.cpp edge_test.cpp sampling_reference.cpp sampling_test.cpp gpu_blocks_test.cpp
          ../cpu/fenced.cpp
  LIBRARIES halotile_test_support halotile::io halotile::opencv halotile_cpu halotile_pictures hwy::hwy)
target_link_libraries(test-filters PRIVATE halotile_cli_judging)
