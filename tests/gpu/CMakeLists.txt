halotile_test(gpu SOURCES arrays_test.cpp fusion_test.cpp routes_test.cpp schedules_test.cpp slot_map_test.cpp streams_test.cpp
              LIBRARIES halotile_test_support halotile_cuda halotile_cpu)

# Links a fake of the few runtime calls in place of the CUDA runtime.
halotile_test(unified SOURCES unified_test.cpp fake_runtime.cpp ${PROJECT_SOURCE_DIR}/lib/gpu/unified.cpp
                              ${PROJECT_SOURCE_DIR}/kernels/cuda/status.cpp
              LIBRARIES halotile_plan CUDA::toolkit)
