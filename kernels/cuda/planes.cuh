// A block's planes (see stages.hpp): where they lie, how the first is loaded, and their borders.
#pragma once

#include "kernels/cuda/mma.cuh"
#include "kernels/cuda/stages.hpp"
#include "kernels/cuda/tile_load.cuh"

namespace halotile::kernels::cuda {

struct Planes {
  std::uint8_t* first;
  int bytes;     ///< Of each.
  Point origin;  ///< Of their first cell in the image.
  Rect tile;
  Size image;

  /// The cell for a place in the image, or outside it.
  __device__ __forceinline__ std::uint8_t* at(int plane, int x, int y) const {
    return first + plane * bytes + (y - origin.y) * kPlanePitch + (x - origin.x);
  }

  __device__ __forceinline__ Range rows(int margin) const {
    return {tile.y - margin, tile.y + tile.height + margin};
  }
  __device__ __forceinline__ Range rows_inside(int margin) const {
    return {max(tile.y - margin, 0), min(tile.y + tile.height + margin, image.height)};
  }
  __device__ __forceinline__ Range columns_inside(int margin) const {
    return {max(tile.x - margin, 0), min(tile.x + tile.width + margin, image.width)};
  }
};

/// Takes the kernel's turn, as load_luma does. Neither fills anything outside the image.
__device__ __forceinline__ void load_plane(const Planes& planes, const FusedImage& image, Size margin) {
  Source source;
  source.data = image.in;
  source.pitch = image.in_pitch;
  source.rect = {0, 0, image.size.width, image.size.height};
  source.image = image.size;
  const Range rows = planes.rows_inside(margin.height);
  const Range columns = planes.columns_inside(margin.width);
  const int left = planes.origin.x;
  const TileLoad<std::uint8_t> load(source,
                                    {left, rows.begin, kPlaneWidth + 2 * kApron, rows.end - rows.begin},
                                    {columns.begin - left, columns.end - left},
                                    planes.at(0, left, rows.begin), kPlanePitch, kBandedThreads, 0);
  load.start<std::uint8_t>();
  load.finish();
}

/// A thread takes four pixels of every few rows.
template <int kChannels, bool kBlueFirst>
__device__ __forceinline__ void load_luma(const Planes& planes, const FusedImage& image, Size margin) {
  using Pixels = Vector<unsigned, 4>;
  const Range rows = planes.rows_inside(margin.height);
  const Range columns = planes.columns_inside(margin.width);
  const int left = columns.begin & -4;
  const int fours = divide_up(columns.end - left, 4);
  const int step = small_quotient(kBandedThreads, fours);
  const int first = small_quotient(threadIdx.x, fours);
  const int x = left + 4 * (threadIdx.x - first * fours);
  const auto place = [&](int column, int y) {
    return image.in + std::int64_t{y} * image.in_pitch + column * kChannels;
  };
  take_turn();
  if (first >= step) return;

  const auto load = [&](auto batch, auto read) {
    in_batches<batch>(rows.begin + first, rows.end, step, read, [&](int y, const Pixels& pixels) {
      const auto luma = [&](int pixel) {
        const auto sample = [&](int channel) {
          const int byte = pixel * kChannels + (kBlueFirst ? 2 - channel : channel);
          return static_cast<int>(__byte_perm(pixels.lanes[byte / 4], 0, 0x4440 + byte % 4));
        };
        return integer_luma(One<int>{}, sample(0), sample(1), sample(2), Type::u8);
      };
      *reinterpret_cast<unsigned*>(planes.at(0, x, y)) = pack_u8(luma(0), luma(1), pack_u8(luma(2), luma(3)));
    });
  };
  if ((reinterpret_cast<std::uintptr_t>(image.in) | image.in_pitch) % 4 == 0 && x + 4 <= image.size.width) {
    return load(Batch<8>(), [&](int y) {
      Pixels pixels{};
      for (int i = 0; i < kChannels; ++i) pixels.lanes[i] = reinterpret_cast<const unsigned*>(place(x, y))[i];
      return pixels;
    });
  }
  if (x > 0 && x + 8 <= image.size.width)
    return load(Batch<4>(), [&](int y) { return as<Pixels>(unaligned_bytes(place(x, y))); });
  load(Batch<1>(), [&](int y) {
    Vector<std::byte, 16> bytes{};
    for (int i = 0; i < 4 * kChannels; ++i)
      bytes.lanes[i] = place(min(x + i / kChannels, image.size.width - 1), y)[i % kChannels];
    return as<Pixels>(bytes);
  });
}

/// Writes the stage's border around the image, wherever the stage's input holds some of that.
__device__ __forceinline__ void write_border(const Planes& planes, const Stage& stage, int channels) {
  const Size reach = stage.border_reach;
  const Size margin{stage.margin.width + stage.reach.width, stage.margin.height + stage.reach.height};
  const Size image = planes.image;
  const Range columns{planes.tile.x - margin.width, planes.tile.x + planes.tile.width + margin.width};
  if (reach.width > 0 && (columns.begin < 0 || columns.end > image.width)) {
    // Half a warp on each side.
    const int beyond = threadIdx.x % kApron;
    const int x = threadIdx.x % (2 * kApron) < kApron ? -1 - beyond : image.width + beyond;
    if (beyond < reach.width && x >= columns.begin && x < columns.end) {
      const int pixel = (x < 0 ? x - channels + 1 : x) / channels;
      const int mapped = border_index(pixel, image.width / channels, stage.border);
      // A channel that this tile does not need may lie left of the plane.
      const int from = max(x + (mapped - pixel) * channels, planes.origin.x);
      const Range rows = planes.rows_inside(margin.height);
#pragma unroll 2
      for (int y = rows.begin + threadIdx.x / 32; y < rows.end; y += kBandedThreads / 32)
        *planes.at(stage.in, x, y) = mapped == kOutside ? stage.fill : *planes.at(stage.in, from, y);
    }
    __syncthreads();
  }

  const Range rows = planes.rows(margin.height);
  if (reach.height == 0 || (rows.begin >= 0 && rows.end <= image.height)) return;
  constexpr int kVectors = (kPlaneWidth + 2 * kApron) / 16;
  const unsigned fill = stage.fill * 0x01010101U;
#pragma unroll 1
  for (int i = threadIdx.x; i < 2 * reach.height * kVectors; i += kBandedThreads) {
    const int beyond = i / (2 * kVectors);
    const int y = i / kVectors % 2 == 0 ? -1 - beyond : image.height + beyond;
    if (y < rows.begin || y >= rows.end) continue;
    const auto vector = [&](int row) {
      return reinterpret_cast<uint4*>(planes.at(stage.in, planes.origin.x, row)) + i % kVectors;
    };
    const int from = border_index(y, image.height, stage.border);
    *vector(y) = from == kOutside ? uint4{fill, fill, fill, fill} : *vector(from);
  }
  __syncthreads();
}

}  // namespace halotile::kernels::cuda
