// What the fuzz targets share. Each defines `try_input`, which may throw the library's own errors and no
// others.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "halotile/halotile.hpp"

namespace halotile::fuzz {

void try_input(std::string_view input);

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

/// For what the input has already passed, and so may not be refused.
template <class Work>
auto surely(const Work& work) noexcept {
  return work();
}

/// A file in the working folder that holds the input.
inline std::filesystem::path saved(std::string_view input) {
  const std::filesystem::path path = "input";
  std::filesystem::remove(path);  // Truncating it would wait for the disk.
  std::ofstream(path, std::ios::binary) << input;
  return path;
}

/// A step that is accepted must also run, unless it says why not on this image.
inline void run_on_a_tiny_image(const Step& step) {
  constexpr std::int64_t kMostSamples = 1 << 16;
  // Planning makes a map as large as its result.
  const auto* remap = std::get_if<Remap>(&step);
  if (remap != nullptr && remap->size &&
      std::int64_t{remap->size->width} * remap->size->height > kMostSamples)
    return;
  const Pipeline pipeline{step};
  const float pixels[3][5] = {{0, 1, 2, 3, 4}, {9, 8, 7, 6, 5}, {255, 0, 255, 0, 255}};
  for (const Type type : {Type::u8, Type::f32}) {
    const ConstView in(pixels, {5, 3, 1, type});
    if (pipeline.output_of(in.shape).samples() > kMostSamples) return;
    surely([&] { return pipeline(in, {.device = Device::cpu(), .threads = 1}); });
  }
}

}  // namespace halotile::fuzz

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    halotile::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  } catch (const halotile::Error& error) {
    halotile::fuzz::require(*error.what() != 0, "an error has a message");
  }
  return 0;
}
