find_package(hwy REQUIRED)

halotile_test(cpu SOURCES fenced.cpp passes.cpp schedule_test.cpp tiles_test.cpp twin.cpp
              LIBRARIES halotile_cpu hwy::hwy)
