// What the sampling kernels are given. It needs no CUDA header, so that the host can run their threads in
// tests.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/resizing.hpp"
#include "kernels/warping.hpp"

namespace halotile::kernels::cuda {

/// The whole input.
struct SampledInput {
  const std::byte* data = nullptr;
  int pitch = 0;
  unsigned long long texture = 0;  ///< If set, it holds the input; see texel_samples.
  int channels = 1;
};

/// The whole output, in tiles that are numbered row after row.
struct SampledOutput {
  std::byte* data = nullptr;
  int pitch = 0;
  Size size;  ///< In samples for a resize, and in pixels for a warp.
  Size tile;
  unsigned tiles_across = 1;

  SampledOutput(const Window<std::byte>& window, Size all, Size part)
      : data(window.data),
        pitch(static_cast<int>(window.pitch)),
        size(all),
        tile(part),
        tiles_across((all.width + part.width - 1) / part.width) {}

  constexpr unsigned tiles() const { return tiles_across * ((size.height + tile.height - 1) / tile.height); }
  constexpr Point corner_of(unsigned index) const {
    return {static_cast<int>(index % tiles_across) * tile.width,
            static_cast<int>(index / tiles_across) * tile.height};
  }
};

struct ResizeArguments {
  static constexpr int kThreads = 128;  ///< One for each column of a tile.
  static constexpr int kMostRows = 64;
  static constexpr int kSlots = 42;  ///< The input rows that a tile of windows can read.

  SampledInput in;
  SampledOutput out;
  Resizing how;
  bool sparse = false;        ///< Windows of different rows do not overlap, and each has its own slots.
  bool stores_fours = false;  ///< Four samples can be stored at once.
  bool converts = false;      ///< To `type`, by `then`.
  Type type = Type::u8;
  Rescale then = {};
};

struct WarpArguments {
  static constexpr int kThreads = 256;
  static constexpr Size kTile{32, 64};

  SampledInput in;
  SampledOutput out;
  Warping how;
  const float* table = nullptr;
  bool aligned = false;  ///< Each pixel of 1, 2 or 4 channels lies at a multiple of its size.
  Size prefetched;       ///< Pixels around a tile's centre in the input; empty for none.
};

/// The texture unit has no format for three channels.
constexpr int texel_samples(int channels) { return channels == 3 ? 1 : channels; }
constexpr int texel_bytes_of(Format format) { return texel_samples(format.channels) * size_of(format.type); }

/// The unit's s16 lacks the lowest level.
constexpr bool can_filter(Format format) { return format.channels != 3 && format.type != Type::s16; }

/// Whether a pass reads a texture through the unit's own filter.
inline bool filters_texels(const Pass& pass) {
  const Sampling* how = sampling_of(pass);
  return how != nullptr && how->hardware && can_filter(pass.in);
}

template <class Byte>
bool rows_lie_at(int multiple, const Window<Byte>& window) {
  return reinterpret_cast<std::uintptr_t>(window.data) % multiple == 0 && window.pitch % multiple == 0;
}

inline ResizeArguments resize_arguments(const Pass& pass, const Job& job, unsigned long long texture) {
  const Sampling& sampling = *sampling_of(pass);
  const Size size{job.out.rect.width, job.out.rect.height};
  const Resizing how = resizing_of(sampling, pass.in, job.image, size);
  ResizeArguments args{
      .in = {job.in.data, static_cast<int>(job.in.pitch), texture, pass.in.channels},
      .out = {job.out, {size.width * pass.in.channels, size.height}, {ResizeArguments::kThreads, 16}},
      .how = how,
      .stores_fours = rows_lie_at(4 * size_of(pass.out.type), job.out),
      .converts = sampling.then.has_value(),
      .type = pass.out.type,
      .then = sampling.then.value_or(Rescale{})};
  int& rows = args.out.tile.height;
  if (how.sums == Resizing::unfused || how.sums == Resizing::wide) {
    rows = static_cast<int>(std::clamp(24 / how.down.step, 1.0, 8.0));
  } else if (how.sums != Resizing::none) {
    const int taps = with_window(how.down, [](auto known) { return int{known}; });
    args.sparse = how.down.step >= taps;
    // The first taps of n rows span (n - 1) steps, and up to a pixel and an eighth more when they are
    // rounded.
    const double overlapping = (ResizeArguments::kSlots - taps - 1.125) / how.down.step + 1;
    rows = args.sparse ? ResizeArguments::kSlots / taps
                       : static_cast<int>(std::min<double>(overlapping, ResizeArguments::kMostRows));
  }
  return args;
}

/// The box that an affine map makes of a tile, unless it skips so many pixels that most would not be used.
inline Size box_under_tile(const Warping& how) {
  constexpr Size kTile = WarpArguments::kTile;
  const auto side = [&](int first) {
    return std::abs(how.matrix[first]) * kTile.width + std::abs(how.matrix[first + 1]) * kTile.height +
           static_cast<float>(how.taps);
  };
  const bool is_dense = how.map == Warping::affine && std::max(side(0), side(3)) <= 2 * kTile.height;
  return is_dense ? Size{static_cast<int>(side(0)), static_cast<int>(side(3))} : Size{};
}

/// `table` holds a Mapped pass's positions.
inline WarpArguments warp_arguments(const Pass& pass, const Job& job, unsigned long long texture,
                                    const float* table) {
  const Size size{job.out.rect.width, job.out.rect.height};
  const int multiple = pass.in.channels == 3 ? size_of(pass.in.type) : pass.in.pixel_bytes();
  const Warping how = warping_of(*sampling_of(pass), job.image, size);
  return {.in = {job.in.data, static_cast<int>(job.in.pitch), texture, pass.in.channels},
          .out = {job.out, size, WarpArguments::kTile},
          .how = how,
          .table = table,
          .aligned = texture == 0 && rows_lie_at(multiple, job.in) && rows_lie_at(multiple, job.out),
          .prefetched = texture == 0 ? box_under_tile(how) : Size{}};
}

}  // namespace halotile::kernels::cuda
