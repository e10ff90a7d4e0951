// A libcuda.so.1 from before CUDA 12: the runtime asks for its version, and goes no further.
extern "C" [[gnu::visibility("default")]] int cuDriverGetVersion(int* version) {
  *version = 11040;
  return 0;
}
