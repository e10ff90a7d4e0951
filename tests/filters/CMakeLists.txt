find_package(hwy REQUIRED)

halotile_test(
  filters
  SOURCES accuracy_test.cpp golden_test.cpp harness.cpp known_answers_test.cpp reference.cpp registry_test.cpp
          sweep_test.cpp variants.cpp
  LIBRARIES halotile_test_support halotile::io halotile::opencv halotile_cpu halotile_pictures hwy::hwy)
