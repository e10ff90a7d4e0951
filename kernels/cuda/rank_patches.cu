// Medians from 9x9 to 15x15. A thread owns a patch of 4x4 windows of one channel.
//
// It sorts their core in registers, then halves the patch four times. The two halves run the same network on
// different strips, so they are a loop, and the code fits the instruction cache. Where a word holds two keys,
// the second comes from a tile further down.
#include "kernels/cuda/rank.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kPatch = 4;
constexpr int kWarps = 4;
constexpr Size kTile{32 * kPatch, kWarps * kPatch};
constexpr int kLaneColumns = 5;  // That a lane loads.
constexpr int kPitch = 32 * kLaneColumns;

/// Columns are dealt into four piles, so that neighbouring patches read neighbouring banks.
constexpr int cell_of_column(unsigned x) { return x % kPatch * (kPitch / kPatch) + x / kPatch; }

struct PatchArguments {
  Source source;
  Target target;
  Units units;
};

template <int kSide, class Order>
struct Patch {
  const Units& units;
  const unsigned* keys;  ///< Of the first window's corner.
  unsigned* answers;

  static constexpr int kept(int samples) { return Selection::median(kSide).kept(samples); }

  /// The network's rows run along the strip.
  template <int kSamples, int kLength, int kLines, bool kUpright>
  __device__ __forceinline__ void grow(const unsigned* core, int x, int y, unsigned* grown) const {
    const auto read = [&](int along, int line) {
      const int column = kUpright ? line : along;
      return (keys + y * kPitch +
              cell_of_column(x + column % kPatch))[(kUpright ? along : line) * kPitch + column / kPatch];
    };
    // The largest core's code must stay short, or the whole would not fit the instruction cache.
    const OnBothPipes<Order, kSamples == 0 && kSide == 15 ? 0 : 2> order{{}, units};
    run_network<MedianGrowth<kSide, kSamples, kLength, kLines>>(order, read, grown, core);
  }

  /// Finishes the kWidth x kHeight windows from (x, y) on, given their core.
  template <int kWidth, int kHeight>
  __device__ __forceinline__ void split(const unsigned* core, int x, int y) const {
    if constexpr (kWidth * kHeight == 1) {
      answers[y * kPitch + cell_of_column(x)] = core[0];
    } else {
      constexpr bool kAcross = kWidth == kHeight;
      constexpr int kHalf = (kAcross ? kWidth : kHeight) / 2;
      constexpr int kSamples = (kSide - kWidth + 1) * (kSide - kHeight + 1);
      constexpr int kLength = kSide + 1 - (kAcross ? kHeight : kWidth);
      constexpr int kKept = kept(kSamples + kLength * kHalf);
#pragma unroll 1
      for (int shift = 0; shift <= kHalf; shift += kHalf) {
        const int strip = shift == 0 ? kHalf - 1 : kSide;
        unsigned grown[kKept];
        if constexpr (kAcross) {
          grow<kSamples, kLength, kHalf, true>(core, x + strip, y + kHeight - 1, grown);
          split<kHalf, kHeight>(grown, x + shift, y);
        } else {
          grow<kSamples, kLength, kHalf, false>(core, x + kWidth - 1, y + strip, grown);
          split<kWidth, kHalf>(grown, x, y + shift);
        }
      }
    }
  }

  __device__ __forceinline__ void select() const {
    constexpr int kCore = kSide - kPatch + 1;
    constexpr int kKept = kept(kCore * kCore);
    unsigned core[kKept];
    grow<0, kCore, kCore, false>(nullptr, kPatch - 1, kPatch - 1, core);
    split<kPatch, kPatch>(core, 0, 0);
  }
};

/// Where a tile's rows and columns lie in the source.
struct Places {
  static constexpr int kMostRows = 3 * kTile.height;

  int columns[kPitch];
  int rows[kMostRows];

  /// `corner` is the image's sample for the first cell. Ends on a barrier.
  __device__ __forceinline__ void find(const Source& source, Point corner) {
#pragma unroll 1
    for (int i = threadIdx.y * 32 + threadIdx.x; i < kPitch; i += 32 * kWarps) {
      columns[i] = source.column(corner.x + i * source.format.channels);
      if (i < kMostRows) rows[i] = source.row(corner.y + i);
    }
    __syncthreads();
  }
};

template <int kKeys, class Sample>
__device__ __forceinline__ void load_keys(const Source& source, const Places& places, int rows,
                                          unsigned* keys) {
  const int lane = threadIdx.x;
  int columns[kLaneColumns];
  for (int i = 0; i < kLaneColumns; ++i) columns[i] = places.columns[32 * i + lane];
  const auto fill = static_cast<Sample>(source.fill);
#pragma unroll 1
  for (int y = threadIdx.y; y < rows; y += kWarps) {
    unsigned words[kLaneColumns] = {};
    for (int key = 0; key < kKeys; ++key) {
      const int row = places.rows[y + key * kTile.height];
      for (int i = 0; i < kLaneColumns; ++i) words[i] += key_at(source, columns[i], row, fill) << 16 * key;
    }
    for (int i = 0; i < kLaneColumns; ++i) keys[y * kPitch + cell_of_column(32 * i + lane)] = words[i];
  }
}

/// A warp stores the rows of its own patches.
template <int kKeys, class Sample>
__device__ __forceinline__ void store_answers(const Target& target, Point corner, int channels,
                                              const unsigned* answers) {
#pragma unroll 1
  for (int y = threadIdx.y * kPatch; y < (threadIdx.y + 1) * kPatch; ++y) {
#pragma unroll 1
    for (int i = 0; i < kPatch; ++i) {
      const int x = 32 * i + threadIdx.x;
      const unsigned word = answers[y * kPitch + cell_of_column(x)];
      for (int key = 0; key < kKeys; ++key) {
        const Point at{corner.x + x * channels, corner.y + y + key * kTile.height};
        if (at.x >= target.rect.width || at.y >= target.rect.height) continue;
        reinterpret_cast<Sample*>(target.line(at.y))[at.x] = sample_of_unsigned<Sample>(word >> 16 * key);
      }
    }
  }
}

template <int kSide, int kKeys>
__device__ __forceinline__ void filter_tile(const PatchArguments& args) {
  using Order = std::conditional_t<kKeys == 2, PairOrder, KeyOrder>;
  constexpr int kRows = kTile.height + kSide - 1;
  __shared__ Places places;
  __shared__ unsigned keys[kRows * kPitch];
  __shared__ unsigned answers[kTile.height * kPitch];

  const int channels = args.source.format.channels;
  const Point corner{int(blockIdx.x / channels * kTile.width * channels + blockIdx.x % channels),
                     int(blockIdx.y) * kKeys * kTile.height};
  const Point first{args.target.rect.x + corner.x - kSide / 2 * channels,
                    args.target.rect.y + corner.y - kSide / 2};
  const auto with_type = [&](auto visit) {
    with_sample(args.target.type, [&]<class Sample>(Sample sample) {
      if constexpr (kKeys * sizeof(Sample) <= 4) visit(sample);
    });
  };
  places.find(args.source, first);
  take_turn();
  with_type([&]<class Sample>(Sample) { load_keys<kKeys, Sample>(args.source, places, kRows, keys); });
  __syncthreads();
  const int own = threadIdx.y * kPatch * kPitch + threadIdx.x;
  Patch<kSide, Order>{args.units, keys + own, answers + own}.select();
  __syncwarp();
  with_type(
      [&]<class Sample>(Sample) { store_answers<kKeys, Sample>(args.target, corner, channels, answers); });
}

template <int kSide, int kKeys>
__global__ void __launch_bounds__(32 * kWarps) patch_kernel(const __grid_constant__ PatchArguments args) {
#if __CUDA_ARCH__ < 900
  if constexpr (kKeys == 1)  // Pairs are slower than single keys here, so they are never launched.
#endif
    filter_tile<kSide, kKeys>(args);
}

template <int kKeys>
constexpr void (*kKernels[])(PatchArguments) = {patch_kernel<9, kKeys>, patch_kernel<11, kKeys>,
                                                patch_kernel<13, kKeys>, patch_kernel<15, kKeys>};

class PatchSchedule final : public Schedule {
 public:
  PatchSchedule(const Pass& pass, const Gpu& gpu)
      : format_(pass.in),
        rank_(std::get<Rank>(pass.operation)),
        keys_(format_.type != Type::f32 && gpu.code_version >= 90 ? 2 : 1),
        overlaps_(gpu.overlaps_launches()) {}

  void launch(const Job& job, const Launch& how) const override {
    constexpr int kMostRows = 65535 * kTile.height;  // That one grid covers.
    if (job.out.rect.height > kMostRows) {
      Job part = job;
      part.out.rect.height = kMostRows;
      launch(part, how);
      part.out.data += kMostRows * job.out.pitch;
      part.out.rect.y += kMostRows;
      part.out.rect.height = job.out.rect.height - kMostRows;
      return launch(part, how);
    }
    dim3 grid = tiles_over({job.out.rect.width, job.out.rect.height}, {kTile.width, keys_ * kTile.height});
    grid.x *= format_.channels;
    const int nth = (rank_.side - 9) / 2;
    launch_kernel(
        keys_ == 2 ? kKernels<2>[nth] : kKernels<1>[nth],
        { grid, dim3(32, kWarps), 0, how.stream, overlaps_ },
        PatchArguments{Source(job, format_, rank_.border, 0), Target(job, format_), {}});
  }

  std::string describe() const override {
    return "shared tile -> selection networks for patches of 4x4 windows";
  }

 private:
  Format format_;
  Rank rank_;
  int keys_;  // In a word.
  bool overlaps_;
};

}  // namespace

std::unique_ptr<const Schedule> rank_patches(const Pass& pass, const Gpu& gpu) {
  const Rank& rank = std::get<Rank>(pass.operation);
  if (!rank.is_median() || rank.side < 9 || rank.side > 15) return nullptr;
  return std::make_unique<PatchSchedule>(pass, gpu);
}

}  // namespace halotile::kernels::cuda
