// A job as kernels receive it. Columns count samples, not pixels, so that few loops know of channels.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/border.hpp"
#include "kernels/plan.hpp"

namespace halotile::kernels::cuda {

constexpr int divide_up(int value, int unit) { return (value + unit - 1) / unit; }
constexpr int round_up(int value, int unit) { return divide_up(value, unit) * unit; }

constexpr Rect in_samples(const Rect& pixels, int channels) {
  return {pixels.x * channels, pixels.y, pixels.width * channels, pixels.height};
}

/// Every kernel keeps a table of its tile's rows in shared memory, beside what a launch asks for.
inline constexpr int kMostTileRows = 256;
inline constexpr int kStaticSharedBytes = kMostTileRows * 8;

/// On an H100, 4 to 6 MiB ahead is best: about 7% quicker than none, or than 16 MiB.
inline constexpr int kPrefetchBytes = 5 << 20;

struct Source {
  const std::byte* data = nullptr;
  int pitch = 0;
  cudaTextureObject_t texture = 0;
  Rect rect;
  Size image;
  Format format;
  Border::Mode border = Border::reflect101;
  double fill = 0;
  int rows_ahead = 0;  ///< How far below its own rows a block asks for the input; 0 for not at all.

  Source() = default;
  Source(const Job& job, Format pixels, const Border& outside, cudaTextureObject_t object)
      : data(job.in.data),
        pitch(static_cast<int>(job.in.pitch)),
        texture(object),
        rect(in_samples(job.in.rect, pixels.channels)),
        image(job.image),
        format(pixels),
        border(outside.mode),
        fill(outside.value),
        rows_ahead(texture == 0 ? kPrefetchBytes / (job.in.rect.width * pixels.pixel_bytes()) : 0) {}

  /// Integer samples as bytes. `fill` then holds an even column's byte and, above it, an odd column's.
  static Source of_bytes(const Job& job, Format pixels, Border outside, cudaTextureObject_t object) {
    const int value = static_cast<int>(outside.value);
    outside.value = pixels.type == Type::u8 ? value * 0x101 : value & 0xFFFF;
    return {job, {Type::u8, pixels.pixel_bytes()}, outside, object};
  }

  constexpr const std::byte* line(int row) const { return data + std::int64_t{row} * pitch; }

  // These two map an image position into the window. A negative result stands for `fill`: either the border
  // is constant, or a tile overhangs the output and nobody will use the value.

  constexpr int row(int y) const {
    if (static_cast<unsigned>(y - rect.y) < static_cast<unsigned>(rect.height)) return y - rect.y;
    const int at = border_index(y, image.height, border) - rect.y;
    return at < rect.height ? at : kOutside;
  }

  constexpr int column(int x) const {
    if (static_cast<unsigned>(x - rect.x) < static_cast<unsigned>(rect.width)) return x - rect.x;
    const int channels = format.channels;
    const int pixel = (x < 0 ? x - channels + 1 : x) / channels;
    const int at = x + (border_index(pixel, image.width, border) - pixel) * channels - rect.x;
    return at < rect.width ? at : kOutside;
  }
};

struct Target {
  std::byte* data = nullptr;
  int pitch = 0;
  Rect rect;
  Type type = Type::u8;

  Target() = default;
  Target(const Job& job, Format pixels)
      : data(job.out.data),
        pitch(static_cast<int>(job.out.pitch)),
        rect(in_samples(job.out.rect, pixels.channels)),
        type(pixels.type) {}

  constexpr Size size() const { return {rect.width, rect.height}; }
  constexpr std::byte* line(int row) const { return data + std::int64_t{row} * pitch; }
};

/// How a kernel is launched.
struct Geometry {
  dim3 grid;
  dim3 block;
  int shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool overlaps = false;  ///< Its blocks may take their places while the stream's last kernel drains.
};

/// One block for each tile of the output.
inline dim3 tiles_over(Size output, Size tile) {
  return {static_cast<unsigned>(divide_up(output.width, tile.width)),
          static_cast<unsigned>(divide_up(output.height, tile.height))};
}

}  // namespace halotile::kernels::cuda
