#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/pixel.hpp"

struct CUstream_st;

#pragma GCC visibility push(default)
namespace halotile {

/// A cudaStream_t; nullptr is CUDA's default stream.
using Stream = CUstream_st*;

/// Where work runs.
struct Device {
  enum class Kind : std::uint8_t { automatic, cpu, cuda };
  static constexpr int kCurrent = -1;

  Kind kind = Kind::automatic;
  int index = kCurrent;  ///< A GPU's number. kCurrent: the one that holds the frames, else the thread's.

  static constexpr Device automatic() { return {}; }
  static constexpr Device cpu() { return {Kind::cpu}; }
  static constexpr Device cuda(int gpu = kCurrent) { return {Kind::cuda, gpu}; }
  friend bool operator==(const Device&, const Device&) = default;
};

/// "auto", "cpu", "cuda" or "cuda:N".
std::string to_string(Device device);
/// The reverse of to_string. Throws InvalidArgument.
Device parse_device(std::string_view text);
/// The same, or several GPUs, as in "cuda:0,1".
std::vector<Device> parse_devices(std::string_view text);

struct CpuInfo {
  int threads = 0;
  std::string simd;  ///< The instruction set in use.
};

struct GpuInfo {
  int index = 0;
  std::string name;
  int compute_capability = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  std::size_t shared_bytes = 0;  ///< The most shared memory that a block can have.
  Size largest_texture;
  bool tensor_cores = false;    ///< Whether 8-bit filters use them.
  bool managed_memory = false;  ///< Unified frames are managed memory; otherwise mapped pinned memory.
};

struct Devices {
  CpuInfo cpu;
  std::vector<GpuInfo> gpus;  ///< The usable ones.
  std::string why_no_gpu;     ///< When there are none: the cause and a way forward.
};

/// What this machine offers. Loads the CUDA driver, but creates no context.
const Devices& devices();

/// Waits for the work queued on `stream`. Returns at once where there is no GPU.
void wait(Stream stream = nullptr);

}  // namespace halotile
#pragma GCC visibility pop
