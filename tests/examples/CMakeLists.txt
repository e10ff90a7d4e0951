# halotile_example(SOURCE LIBRARY TEST OUTPUT) builds bin/example-SOURCE, and tests that it prints OUTPUT.
function(halotile_example source library test output)
  cmake_path(GET source STEM name)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE ${library})
  add_test(NAME Examples.${test} COMMAND example-${name})
  set_tests_properties(Examples.${test} PROPERTIES PASS_REGULAR_EXPRESSION "^${output}$"
                                                   SKIP_REGULAR_EXPRESSION "^no usable GPU")
endfunction()

halotile_example(camera_loop.cpp halotile::halotile CameraLoop
  "frame 0: ball at 100, 240\nframe 1: ball at 200, 240\nframe 2: ball at 300, 240\n")
halotile_example(opencv_drop_in.cpp halotile::opencv_shared OpenCvDropIn "0 pixels differ from OpenCV's\n")
if(HALOTILE_WITH_CUDA)
  # The shared library's CUDA runtime is not the program's, which streams and graphs must not notice.
  halotile_example(own_kernels.cu halotile::shared OwnKernelsOnGpu
    "on the stream: 9604 bright pixels\nfrom the graph: 9604 bright pixels\nfrom the graph: 9604 bright pixels\n")
endif()
