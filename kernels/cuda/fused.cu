// A chain of small 8-bit passes in one launch, on one image or many; see stages.hpp.
//
// Except in a blur, a thread owns a column of words, and a quarter of the rows.
#include "kernels/cuda/band_walk.cuh"
#include "kernels/cuda/byte_tile.cuh"
#include "kernels/cuda/planes.cuh"
#include "kernels/cuda/signs.cuh"
#include "kernels/cuda/word_windows.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kColumns = kPlaneWidth / 4;
constexpr int kGroups = kBandedThreads / kColumns;
constexpr int kPitch = kPlanePitch / 4;

__device__ __forceinline__ float held_in(Type type, float value) {
  return type == Type::f32 ? value : nearest_level(One<float>{}, value, type);
}

class StageRun {
 public:
  __device__ __forceinline__ StageRun(const Planes& planes, const Stage& stage, const FusedImage& image,
                                      int channels)
      : planes_(planes),
        stage_(stage),
        image_(image),
        channels_(channels),
        rows_(planes.rows(stage.margin.height)),
        x_(planes.origin.x + kApron + threadIdx.x % kColumns * 4) {}

  __device__ __forceinline__ void run(const uint4* bands, const Units& units) const {
    const ByteOrder order{{{}, units}};
    switch (stage_.kind) {
      case Stage::blur:
        return blur(bands);
      case Stage::median:
        return median(units);
      case Stage::erode:
        return extreme([&](uint2 a, uint2 b) { return order.least(a, b); });
      case Stage::dilate:
        return extreme([&](uint2 a, uint2 b) { return order.most(a, b); });
      case Stage::grid:
        return grid();
      case Stage::gradient:
        return gradient();
      case Stage::cut:
        return cut();
      case Stage::difference:
        return each_word([](unsigned first, unsigned second) { return __vsubus4(first, second); });
      case Stage::rescale:
        return rescale();
    }
  }

 private:
  __device__ __forceinline__ unsigned* word(int plane, int y) const {
    return reinterpret_cast<unsigned*>(planes_.at(plane, x_, y));
  }

  __device__ __forceinline__ WordReader<kPitch> windows_from(int y) const {
    return {word(stage_.in, y - 1), channels_};
  }

  __device__ __forceinline__ Range own_rows() const {
    const int share = divide_up(rows_.end - rows_.begin, kGroups);
    const int begin = rows_.begin + threadIdx.x / kColumns * share;
    return {begin, min(begin + share, rows_.end)};
  }

  __device__ __forceinline__ void blur(const uint4* all_bands) const {
    const WalkBands<kStageSpan.across, kStageSpan.down> bands(all_bands + stage_.bands_at);
    const WalkEnding& how = stage_.ending;
    std::uint8_t* const in = planes_.at(stage_.in, planes_.origin.x, rows_.begin - how.anchor_row);
    std::uint8_t* const out = planes_.at(stage_.out, planes_.origin.x + kApron, rows_.begin);
    const int rows = rows_.end - rows_.begin;
    if (how.kind == Ending::top_byte)
      return walk_bands<Ending::top_byte, kPlanePitch>(bands, how, in, out, rows);
    if (how.kind == Ending::unsharp)
      return walk_bands<Ending::unsharp, kPlanePitch>(bands, how, in, out, rows);
    walk_bands<Ending::scaled, kPlanePitch>(bands, how, in, out, rows);
  }

  __device__ __forceinline__ void median(const Units& units) const {
#pragma unroll 1
    for (int top = rows_.begin + threadIdx.x / kColumns * kMedianRows; top < rows_.end;
         top += kGroups * kMedianRows) {
      unsigned words[kMedianRows];
      medians_of_bytes(windows_from(top), units, words);
#pragma unroll
      for (int i = 0; i < kMedianRows; ++i) word(stage_.out, top)[i * kPitch] = words[i];
    }
  }

  template <class Pick>
  __device__ __forceinline__ void extreme(Pick pick) const {
    const Range rows = own_rows();
    if (rows.begin >= rows.end) return;
    const auto in = windows_from(rows.begin);
    const auto across = [&](int row) {
      const auto keys = [&](int column) { return ByteOrder::keys_of(in.of_three(column, row)); };
      return pick(pick(keys(0), keys(1)), keys(2));
    };
    unsigned* const out = word(stage_.out, rows.begin);
    uint2 last = across(1);
    uint2 last_two = pick(across(0), last);
#pragma unroll 4
    for (int i = 0; i < rows.end - rows.begin; ++i) {
      const uint2 next = across(i + 2);
      out[i * kPitch] = ByteOrder::word_of(pick(last_two, next));
      last_two = pick(last, next);
      last = next;
    }
  }

  /// Delivers `value(sums)` for each sample, from the sums of its 3x3 terms, which begin at `bias`.
  template <int kTerms, class Value>
  __device__ __forceinline__ void sum_windows(int bias, Value value) const {
    const Range rows = own_rows();
    if (rows.begin >= rows.end) return;
    const auto in = windows_from(rows.begin);
    const auto weights = stage_.rows;
    // The sums of the last three windows down, which have seen one, two and three of their rows.
    int sums[3][4][kTerms] = {};
    const auto add_row = [&](int row) {
      const unsigned pairs[2] = {__byte_perm(in.of_three(0, row), in.of_three(1, row), 0x5140),
                                 __byte_perm(in.of_three(0, row), in.of_three(1, row), 0x7362)};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const unsigned three =
            __byte_perm(pairs[i / 2], in.of_three(2, row), 0x410 + i % 2 * 0x22 + i * 0x100);
#pragma unroll
        for (int term = 0; term < kTerms; ++term) {
#pragma unroll
          for (int tap = 2; tap >= 0; --tap) {
            asm("dp4a.u32.s32 %0, %1, %2, %3;"
                : "=r"(sums[tap][i][term])
                : "r"(three), "r"(weights[term][tap]), "r"(tap == 0 ? bias : sums[max(tap - 1, 0)][i][term]));
          }
        }
      }
    };
    add_row(0);
    add_row(1);
    with_delivery([&](auto deliver) {
#pragma unroll 2
      for (int y = rows.begin; y < rows.end; ++y) {
        add_row(y - rows.begin + 2);
        deliver(y, [&](int i) { return value(sums[2][i]); });
      }
    });
  }

  __device__ __forceinline__ void grid() const {
    sum_windows<1>(0, [how = stage_.finish, type = stage_.type](const int (&sums)[1]) {
      return held_in(type, how.in_i32 ? static_cast<float>(finished(One<int>{}, sums[0], how.fixed))
                                      : finished(One<float>{}, static_cast<float>(sums[0]), how.real));
    });
  }

  __device__ __forceinline__ void gradient() const {
    // A small integer added to this number's bits is added to its value, which saves two conversions.
    constexpr float kBase = 0x1.8p23F;
    sum_windows<2>(__float_as_int(kBase), [](const int (&sums)[2]) {
      return magnitude(__int_as_float(sums[0]) - kBase, __int_as_float(sums[1]) - kBase);
    });
  }

  __device__ __forceinline__ void rescale() const {
    const Range rows = own_rows();
    const Rescale how = stage_.rescaling;
    const Type type = stage_.type;
    with_delivery([&](auto deliver) {
#pragma unroll 2
      for (int y = rows.begin; y < rows.end; ++y) {
        const unsigned bytes = *word(stage_.in, y);
        deliver(y,
                [&](int i) { return held_in(type, rescaled(One<float>{}, byte_as_float(bytes, i), how)); });
      }
    });
  }

  /// Calls `loop` with the way to store row y of the thread's samples. `value(i)` is one that their type
  /// holds.
  template <class Loop>
  __device__ __forceinline__ void with_delivery(Loop loop) const {
    unsigned* const out = word(stage_.out, 0);
    if (stage_.cuts) {
      return loop([out, cut = stage_.threshold](int y, auto value) {
        unsigned white = 0;
#pragma unroll
        for (int i = 0; i < 4; ++i) white |= is_white(cut, value(i), cut.level) ? 0xFFU << 8 * i : 0;
        out[y * kPitch] = white;
      });
    }
    const int wanted = x_ < planes_.tile.x ? 0 : planes_.tile.x + planes_.tile.width - x_;
    with_sample(stage_.type, [&]<class Sample>(Sample) {
      using Four = Vector<Sample, 4>;
      const bool whole =
          wanted >= 4 &&
          (reinterpret_cast<std::uintptr_t>(image_.out) | image_.out_pitch) % sizeof(Four) == 0;
      loop([&](int y, auto value) {
        Four samples;
#pragma unroll
        for (int i = 0; i < 4; ++i)
          samples.lanes[i] = sizeof(Sample) == 4 ? to_sample<Sample>(value(i)) : Sample(int(value(i)));
        if constexpr (sizeof(Sample) == 1) {
          out[y * kPitch] = as<unsigned>(samples);
        } else {
          Sample* const to = reinterpret_cast<Sample*>(image_.out + std::int64_t{y} * image_.out_pitch) + x_;
          if (whole) *reinterpret_cast<Four*>(to) = samples;
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            if (!whole && i < wanted) to[i] = samples.lanes[i];
          }
        }
      });
    });
  }

  /// `map` also gets the word of the second plane, or 0.
  template <class Map>
  __device__ __forceinline__ void each_word(Map map) const {
    const Range rows = own_rows();
    const bool has_second = stage_.second != Stage::kNoPlane;
    const unsigned* const first = word(stage_.in, 0);
    const unsigned* const second = word(stage_.second, 0);
    unsigned* const out = word(stage_.out, 0);
    in_batches<4>(
        rows.begin, rows.end, 1,
        [&](int y) { return map(first[y * kPitch], has_second ? second[y * kPitch] : 0); },
        [&](int y, unsigned result) { out[y * kPitch] = result; });
  }

  __device__ __forceinline__ void cut() const {
    // In each half of a word, the top bit is set where the excess is above the level.
    const int level = static_cast<int>(min(max(stage_.threshold.level, -256.0F), 255.0F));
    const unsigned bias = (0x7FFF - level) * 0x10001U;
    const unsigned flipped = stage_.threshold.invert ? ~0U : 0;
    each_word([&](unsigned samples, unsigned bases) {
      const auto halves = [&](unsigned which) {
        return bias + __byte_perm(samples, 0, which) - __byte_perm(bases, 0, which);
      };
      return signs_of_bytes(halves(0x4140), halves(0x4342), 0x7531) ^ flipped;
    });
  }

  const Planes& planes_;
  const Stage& stage_;
  const FusedImage& image_;
  int channels_;
  Range rows_;
  int x_;
};

template <int kCapacity>
__device__ __forceinline__ FusedImage own_image(const FusedArguments<kCapacity>& args) {
  int found = 0;
#pragma unroll
  for (int step = kCapacity / 2; step > 0; step /= 2) {
    if (found + step < args.count && args.images[found + step].first_tile <= blockIdx.x) found += step;
  }
  return args.images[found];
}

__device__ __forceinline__ void load(const Planes& planes, const FusedImage& image, const StageList& list) {
  if (list.input_channels == list.channels) return load_plane(planes, image, list.margin);
  if (list.input_channels == 3) {
    (list.blue_first ? load_luma<3, true>(planes, image, list.margin)
                     : load_luma<3, false>(planes, image, list.margin));
  } else {
    (list.blue_first ? load_luma<4, true>(planes, image, list.margin)
                     : load_luma<4, false>(planes, image, list.margin));
  }
  __syncthreads();
}

/// The cache is coherent, so this need not wait for the kernel's turn.
__device__ __forceinline__ void prefetch(const Planes& planes, const FusedImage& image,
                                         const StageList& list) {
  const int y = planes.tile.y + threadIdx.x;
  const int bytes = list.input_channels / list.channels;
  if (int(threadIdx.x) < planes.tile.height)
    prefetch_bytes(image.in + std::int64_t{y} * image.in_pitch + planes.tile.x * bytes,
                   planes.tile.width * bytes);
}

template <int kCapacity>
__global__ void __launch_bounds__(kBandedThreads, 4)
    fused_kernel(const __grid_constant__ FusedArguments<kCapacity> args) {
  extern __shared__ uint4 shared[];
  const StageList& list = args.list;
  const FusedImage image = own_image(args);
  const unsigned across = divide_up(image.size.width, list.tile_width());
  const unsigned nth = blockIdx.x - image.first_tile;
  const Point corner{int(nth % across) * list.tile_width(), int(nth / across) * args.tile_height};
  const Rect tile{corner.x, corner.y, min(list.tile_width(), image.size.width - corner.x),
                  min(args.tile_height, image.size.height - corner.y)};
  const Planes planes{reinterpret_cast<std::uint8_t*>(shared),
                      args.plane_bytes,
                      {tile.x - list.halo - kApron, tile.y - list.margin.height},
                      tile,
                      image.size};
  prefetch(planes, image, list);
  load(planes, image, list);

  int result = 0;
#pragma unroll 1
  for (int i = 0; i < list.count; ++i) {
    const Stage& stage = list.stages[i];
    write_border(planes, stage, list.channels);
    StageRun(planes, stage, image, list.channels).run(args.bands, args.units);
    if (!stage.fills_plane()) return;
    result = stage.out;
    __syncthreads();
  }
  store_bytes(planes.at(result, tile.x, tile.y), kPlanePitch,
              image.out + std::int64_t{tile.y} * image.out_pitch + tile.x, image.out_pitch,
              {tile.width, tile.height}, 4);
}

}  // namespace

void launch_fused(const Geometry& geometry, const FusedArguments<1>& arguments) {
  launch_kernel(fused_kernel<1>, geometry, arguments);
}

void launch_fused(const Geometry& geometry, const FusedArguments<kImagesPerLaunch>& arguments) {
  launch_kernel(fused_kernel<kImagesPerLaunch>, geometry, arguments);
}

}  // namespace halotile::kernels::cuda
