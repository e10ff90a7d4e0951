halotile_test(library SOURCES bands_test.cpp endurance_test.cpp frame_test.cpp layouts_test.cpp many_frames_test.cpp
                              pipeline_test.cpp properties_test.cpp strips_test.cpp
              LIBRARIES halotile_test_support)

# Its own definitions of what lib/gpu offers keep the library's from being linked.
halotile_test(fake-devices SOURCES fake_gpu.cpp fake_gpu_test.cpp LIBRARIES halotile_test_support halotile_plan)
