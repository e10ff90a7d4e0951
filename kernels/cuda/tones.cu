// Any point operation. A thread takes a few rows of one column of pixels, so its loads overlap, and moves
// each pixel in one piece where it is aligned. Types are chosen at run time, so an operation is two kernels.
#include <cstdint>

#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kTileRows = 32;

/// The part of an image that lies under the output. Without alpha, each sample counts as a pixel.
template <class Byte>
struct Operand {
  Byte* data = nullptr;
  int pitch = 0;
  Type type = Type::u8;
  int channels = 1;
  bool aligned = false;  ///< To whole pixels.

  Operand() = default;
  Operand(const Window<Byte>& window, Format format, const Rect& area)
      : data(window.data + (area.y - window.rect.y) * window.pitch +
             std::ptrdiff_t{area.x - window.rect.x} * format.pixel_bytes()),
        pitch(static_cast<int>(window.pitch)),
        type(format.type),
        channels(format.alpha ? format.channels : 1),
        aligned((reinterpret_cast<std::uintptr_t>(data) | static_cast<std::uintptr_t>(pitch)) %
                    (size_of(type) * channels) ==
                0) {}

  constexpr Byte* line(int row) const { return data + std::int64_t{row} * pitch; }
};

template <class Chosen>
struct ToneArguments {
  Operand<const std::byte> first;
  Operand<const std::byte> second;
  Operand<std::byte> out;
  Size size;
  Chosen operation;
};

template <class Sample, int kChannels>
struct alignas(sizeof(Sample) * kChannels) Pixel {
  Sample samples[kChannels];
};

/// A thread's pixels. Rows past the last are read as the last, and not written.
template <int kColours>
struct Column {
  static constexpr int kRows = kColours == 1 ? 8 : 4;
  static constexpr int kThreadRows = kTileRows / kRows;
  static constexpr int kTileWidth = kThreads / kThreadRows;

  struct Place {
    int x;
    int top;
    int last_row;
  };

  float colours[kRows][kColours] = {};
  float alphas[kRows] = {};

  template <class Sample, int kChannels>
  __device__ __forceinline__ void load_as(const Operand<const std::byte>& from, Place at) {
    using Whole = Pixel<Sample, kChannels>;
    const auto line = [&](int row) { return from.line(min(at.top + row, at.last_row)); };
    const auto keep = [&](int row, const Sample* samples) {
#pragma unroll
      for (int c = 0; c < kColours; ++c) colours[row][c] = samples[c];
      if constexpr (kChannels > 1) {
        alphas[row] = loaded_alpha(One<float>{}, static_cast<float>(samples[kChannels - 1]), kTypeOf<Sample>);
      }
    };
    if (kChannels == 1 || from.aligned) {
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const Whole pixel = reinterpret_cast<const Whole*>(line(row))[at.x];
        keep(row, pixel.samples);
      }
    } else {
#pragma unroll
      for (int row = 0; row < kRows; ++row)
        keep(row, reinterpret_cast<const Sample*>(line(row)) + at.x * kChannels);
    }
  }

  template <class Sample, int kChannels>
  __device__ __forceinline__ void store_as(const Operand<std::byte>& to, Place at) const {
    using Whole = Pixel<Sample, kChannels>;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (at.top + row > at.last_row) return;
      const float alpha = kChannels == 1 ? 1 : stored_alpha(One<float>{}, alphas[row], kTypeOf<Sample>);
      Whole pixel;
#pragma unroll
      for (int c = 0; c < kColours; ++c) {
        pixel.samples[c] = to_sample<Sample>(unless_hidden(One<float>{}, colours[row][c], alpha));
      }
      if constexpr (kChannels > 1) pixel.samples[kColours] = to_sample<Sample>(alpha);

      std::byte* const line = to.line(at.top + row);
      if (kChannels == 1 || to.aligned) {
        reinterpret_cast<Whole*>(line)[at.x] = pixel;
      } else {
#pragma unroll
        for (int c = 0; c < kChannels; ++c)
          reinterpret_cast<Sample*>(line)[at.x * kChannels + c] = pixel.samples[c];
      }
    }
  }

  __device__ __forceinline__ void load(const Operand<const std::byte>& from, Place at) {
    with_sample(from.type, [&]<class Sample>(Sample) {
      if constexpr (kColours == 1) {
        if (from.channels == 1) return load_as<Sample, 1>(from, at);
        if (from.channels == 2) return load_as<Sample, 2>(from, at);
      }
      load_as<Sample, 4>(from, at);
    });
  }

  __device__ __forceinline__ void store(const Operand<std::byte>& to, Place at) const {
    with_sample(to.type, [&]<class Sample>(Sample) {
      if constexpr (kColours == 1) {
        if (to.channels == 1) return store_as<Sample, 1>(to, at);
      }
      store_as<Sample, kColours + 1>(to, at);
    });
  }
};

template <class Chosen, int kColours>
__global__ void __launch_bounds__(kThreads) tone_kernel(const __grid_constant__ ToneArguments<Chosen> args) {
  using Pixels = Column<kColours>;
  const typename Pixels::Place at{static_cast<int>(blockIdx.x * Pixels::kTileWidth + threadIdx.x),
                                  static_cast<int>(blockIdx.y * kTileRows + threadIdx.y * Pixels::kRows),
                                  args.size.height - 1};
  take_turn();
  if (at.x >= args.size.width || at.top > at.last_row) return;
  Pixels first;
  Pixels second;
  first.load(args.first, at);
  if (args.second.data != nullptr) second.load(args.second, at);

  Pixels result;
#pragma unroll
  for (int row = 0; row < Pixels::kRows; ++row) {
#pragma unroll
    for (int c = 0; c < kColours; ++c) {
      const Tone<float> tone =
          mapped(One<float>{}, args.operation, Tone<float>{first.colours[row][c], first.alphas[row]},
                 Tone<float>{second.colours[row][c], second.alphas[row]});
      result.colours[row][c] = tone.colour;
      result.alphas[row] = tone.alpha;
    }
  }
  result.store(args.out, at);
}

template <class Chosen, int kColours>
class ToneSchedule final : public Schedule {
 public:
  ToneSchedule(const Pass& pass, const Gpu& gpu) : pass_(pass), overlaps_(gpu.overlaps_launches()) {}

  void launch(const Job& job, const Launch& how) const override {
    using Pixels = Column<kColours>;
    const Rect& area = job.out.rect;
    ToneArguments<Chosen> args{{job.in, pass_.in, area},
                               {},
                               {job.out, pass_.out, area},
                               {area.width * (pass_.out.alpha ? 1 : pass_.out.channels), area.height},
                               std::get<Chosen>(pass_.operation)};
    if (pass_.second) args.second = {job.second, pass_.second->format, area};
    launch_kernel<ToneArguments<Chosen>>(
        tone_kernel<Chosen, kColours>,
        {tiles_over(args.size, {Pixels::kTileWidth, kTileRows}),
         dim3(Pixels::kTileWidth, Pixels::kThreadRows), 0, how.stream, overlaps_},
        args);
  }

  std::string describe() const override { return "pixel by pixel"; }

 private:
  Pass pass_;
  bool overlaps_;
};

}  // namespace

std::unique_ptr<const Schedule> tones(const Pass& pass, const Gpu& gpu) {
  return std::visit(
      [&]<class Chosen>(const Chosen&) -> std::unique_ptr<const Schedule> {
        if constexpr (PointOperation<Chosen>) {
          if (pass.out.alpha && pass.out.channels == 4)
            return std::make_unique<ToneSchedule<Chosen, 3>>(pass, gpu);
          return std::make_unique<ToneSchedule<Chosen, 1>>(pass, gpu);
        } else {
          return nullptr;
        }
      },
      pass.operation);
}

}  // namespace halotile::kernels::cuda
