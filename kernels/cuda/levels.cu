// Thresholds and stretches. A thread takes a chunk of 8 samples in each of a few rows. Statistics are
// gathered into scratch by launches of their own, and never leave the device.
#include <cstdint>

#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/edges.cuh"
#include "kernels/cuda/schedule.hpp"
#include "kernels/order.hpp"

namespace halotile::kernels::cuda {
namespace {

constexpr int kChunk = 8;
constexpr int kRows = 4;
constexpr int kThreads = 128;
constexpr int kSplitThreads = 1024;
constexpr int kByteBins = 256;
constexpr int kWordBins = 65536;
constexpr int kMostChannels = 4;
constexpr unsigned kSign = 0x80000000;

using Count = unsigned long long;
using Chunks = float[kRows][kChunk];

/// It begins as zeros, and each channel's histogram follows it.
struct Statistics {
  unsigned highest;  ///< As unsigned keys; the lowest's is inverted.
  unsigned lowest;
  float thresholds[kMostChannels];

  __device__ std::uint64_t* histograms() { return reinterpret_cast<std::uint64_t*>(this + 1); }
};

constexpr int bins_of(Type type) { return type == Type::u8 ? kByteBins : kWordBins; }

/// The part of an image that lies under the output.
struct Rows {
  const std::byte* data = nullptr;
  int pitch = 0;

  Rows() = default;
  Rows(const Window<const std::byte>& window, Format format, const Rect& area)
      : data(window.data + (area.y - window.rect.y) * window.pitch +
             std::ptrdiff_t{area.x - window.rect.x} * format.pixel_bytes()),
        pitch(static_cast<int>(window.pitch)) {}
};

struct LevelArguments {
  Rows in;
  Rows second;
  Format format;
  Target target;
  Statistics* statistics;
  Cut cut;
  Stretch stretch;
};

// Rows go along a grid's x, which has room for the tallest image.
__device__ __forceinline__ int first_row() { return blockIdx.x * kRows; }
__device__ __forceinline__ int first_column() { return (blockIdx.y * kThreads + threadIdx.x) * kChunk; }

template <class Sample>
__device__ __forceinline__ bool is_whole_vector(const std::byte* data, int pitch, int count) {
  return count >= kChunk &&
         (reinterpret_cast<std::uintptr_t>(data) | pitch) % alignof(Vector<Sample, kChunk>) == 0;
}

/// What lies past the last row or column is read as that row or column.
__device__ __forceinline__ void load(const LevelArguments& args, const Rows& from, int top, Chunks& chunks) {
  const int x = min(first_column(), args.target.rect.width - 1);
  const int count = args.target.rect.width - x;
  with_sample(args.format.type, [&]<class Sample>(Sample) {
    const auto line = [&](int row) {
      const int y = min(top + row, args.target.rect.height - 1);
      return reinterpret_cast<const Sample*>(from.data + std::int64_t{y} * from.pitch) + x;
    };
    if (is_whole_vector<Sample>(from.data, from.pitch, count)) {
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const auto words = *reinterpret_cast<const Vector<unsigned, sizeof(Sample) * kChunk / 4>*>(line(row));
#pragma unroll
        for (int i = 0; i < kChunk; ++i) {
          chunks[row][i] = cell_of<Sample, float>(words.lanes + i / 4 * sizeof(Sample), i % 4);
        }
      }
    } else {
#pragma unroll
      for (int i = 0; i < kRows * kChunk; ++i) {
        chunks[i / kChunk][i % kChunk] = line(i / kChunk)[min(i % kChunk, count - 1)];
      }
    }
  });
}

/// Values are in the target's range, or NaN.
__device__ __forceinline__ void store(const Target& target, int top, const Chunks& chunks) {
  const int count = target.rect.width - first_column();
  with_sample(target.type, [&]<class Sample>(Sample) {
    const bool whole = is_whole_vector<Sample>(target.data, target.pitch, count);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (top + row >= target.rect.height) return;
      Vector<Sample, kChunk> samples;
#pragma unroll
      for (int i = 0; i < kChunk; ++i) {
        const float value = chunks[row][i];
        samples.lanes[i] = sizeof(Sample) == 4 ? to_sample<Sample>(value)
                                               : Sample(__float_as_uint(max(value, 0.0F) + 0x1p23F));
      }
      Sample* const out = reinterpret_cast<Sample*>(target.line(top + row)) + first_column();
      if (whole) {
        *reinterpret_cast<Vector<Sample, kChunk>*>(out) = samples;
        continue;
      }
#pragma unroll
      for (int i = 0; i < kChunk; ++i) {
        if (i < count) out[i] = samples.lanes[i];
      }
    }
  });
}

/// Calls `visit(sample, channel, counts)` on the block's share of the image, for all lanes at once.
template <class Visit>
__device__ __forceinline__ void survey(const LevelArguments& args, Visit visit) {
  const Size size = args.target.size();
  const int channels = args.format.channels;
  int channel_of[kChunk];
  bool is_colour[kChunk];
#pragma unroll
  for (int i = 0; i < kChunk; ++i) {
    channel_of[i] = (first_column() + i) % channels;
    is_colour[i] = first_column() + i < size.width && !(args.format.alpha && channel_of[i] == channels - 1);
  }
  take_turn();
#pragma unroll 1
  for (int top = first_row(); top < size.height; top += gridDim.x * kRows) {
    Chunks chunks;
    load(args, args.in, top, chunks);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (top + row >= size.height) break;
#pragma unroll
      for (int i = 0; i < kChunk; ++i) {
        const bool hidden =
            args.format.alpha && (channels == 2 ? chunks[row][i | 1] : chunks[row][i | 3]) == 0;
        visit(chunks[row][i], channel_of[i], is_colour[i] && !hidden);
      }
    }
  }
}

__device__ __forceinline__ unsigned key_of(float value) {
  return float_key_of(__float_as_int(value)) ^ kSign;
}
__device__ __forceinline__ float value_of(unsigned key) { return __int_as_float(float_bits_of(key ^ kSign)); }

__global__ void __launch_bounds__(kThreads) range_kernel(const __grid_constant__ LevelArguments args) {
  float lowest = INFINITY;
  float highest = -INFINITY;
  survey(args, [&](float sample, int, bool counts) {
    if (!counts || !isfinite(sample)) return;
    lowest = min(lowest, sample);
    highest = max(highest, sample);
  });
  for (int lanes = 16; lanes > 0; lanes /= 2) {
    lowest = min(lowest, __shfl_xor_sync(~0U, lowest, lanes));
    highest = max(highest, __shfl_xor_sync(~0U, highest, lanes));
  }
  const auto raise = [](unsigned* place, unsigned key) {
    if (threadIdx.x % 32 == 0 && __ldcg(place) < key) atomicMax(place, key);
  };
  raise(&args.statistics->highest, key_of(highest));
  raise(&args.statistics->lowest, ~key_of(lowest));
}

__global__ void __launch_bounds__(kThreads) stretch_kernel(const __grid_constant__ LevelArguments args) {
  take_turn();
  Chunks chunks;
  load(args, args.in, first_row(), chunks);
  __shared__ float2 shared_ramp;
  if (threadIdx.x == 0) {
    const Ramp ramp(value_of(~args.statistics->lowest), value_of(args.statistics->highest),
                    args.stretch.white);
    shared_ramp = {ramp.offset, ramp.scale};
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kRows * kChunk; ++i) {
    float& value = chunks[i / kChunk][i % kChunk];
    value = stretched(One<float>{}, value, shared_ramp.x, shared_ramp.y, args.stretch.white);
  }
  store(args.target, first_row(), chunks);
}

__global__ void __launch_bounds__(kThreads)
    byte_histogram_kernel(const __grid_constant__ LevelArguments args) {
  __shared__ unsigned counts[kMostChannels * kByteBins];
  const int bins = args.format.channels * kByteBins;
  for (int bin = threadIdx.x; bin < bins; bin += kThreads) counts[bin] = 0;
  __syncthreads();
  survey(args, [&](float sample, int channel, bool visible) {
    if (visible) atomicAdd(&counts[channel * kByteBins + (__float_as_uint(sample + 0x1p23F) & 0xFF)], 1);
  });
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += kThreads) {
    if (counts[bin] != 0)
      atomicAdd(reinterpret_cast<Count*>(args.statistics->histograms()) + bin, counts[bin]);
  }
}

/// Lanes with equal samples add once, or a flat area would queue at one address.
__global__ void __launch_bounds__(kThreads)
    word_histogram_kernel(const __grid_constant__ LevelArguments args) {
  survey(args, [&](float sample, int channel, bool visible) {
    const int bin = visible ? channel * kWordBins + int(sample) - lowest_of(args.format.type) : -1;
    const unsigned alike = __match_any_sync(~0U, bin);
    if (visible && threadIdx.x % 32 == __ffs(alike) - 1) {
      atomicAdd(reinterpret_cast<Count*>(args.statistics->histograms()) + bin, __popc(alike));
    }
  });
}

/// A block takes a channel.
__global__ void __launch_bounds__(kByteBins) byte_split_kernel(const __grid_constant__ LevelArguments args) {
  __shared__ std::uint64_t histogram[kByteBins];
  take_turn();
  histogram[threadIdx.x] = args.statistics->histograms()[blockIdx.x * kByteBins + threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) args.statistics->thresholds[blockIdx.x] = best_byte_split(histogram);
}

/// A block takes a channel, and a thread some consecutive bins.
__global__ void __launch_bounds__(kSplitThreads)
    word_split_kernel(const __grid_constant__ LevelArguments args) {
  constexpr int kOwnBins = kWordBins / kSplitThreads;
  __shared__ std::uint64_t counts[kSplitThreads];
  __shared__ std::uint64_t sums[kSplitThreads];
  __shared__ Count best_score;
  __shared__ int best_bin;
  const int own = threadIdx.x;
  const std::uint64_t* const histogram = args.statistics->histograms() + blockIdx.x * kWordBins;
  take_turn();
  if (own == 0) {
    best_score = 0;
    best_bin = kWordBins;
  }
  const Tally mine = tally_of(histogram, own * kOwnBins, (own + 1) * kOwnBins);
  Tally through = mine;
  for (int back = 1; back <= kSplitThreads; back *= 2) {
    counts[own] = through.count;
    sums[own] = through.sum;
    __syncthreads();
    if (own >= back) through = {through.count + counts[own - back], through.sum + sums[own - back]};
    __syncthreads();
  }
  const Split split = best_split(histogram, own * kOwnBins, (own + 1) * kOwnBins,
                                 {through.count - mine.count, through.sum - mine.sum},
                                 {counts[kSplitThreads - 1], sums[kSplitThreads - 1]});
  const Count score = __double_as_longlong(split.score);  // Not negative, so its bits are in order.
  atomicMax(&best_score, score);
  __syncthreads();
  if (score == best_score) atomicMin(&best_bin, split.bin);
  __syncthreads();
  if (own == 0) args.statistics->thresholds[blockIdx.x] = best_bin + lowest_of(args.format.type);
}

__global__ void __launch_bounds__(kThreads) cut_kernel(const __grid_constant__ LevelArguments args) {
  const Cut& cut = args.cut;
  const int top = first_row();
  take_turn();
  Chunks chunks;
  Chunks bases = {};
  load(args, args.in, top, chunks);
  if (args.second.data != nullptr) load(args, args.second, top, bases);
#pragma unroll
  for (int i = 0; i < kChunk; ++i) {
    const float level =
        cut.otsu ? args.statistics->thresholds[(first_column() + i) % args.format.channels] : cut.level;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const float excess = chunks[row][i] - bases[row][i];
      chunks[row][i] = is_white(cut, excess, level) ? opaque_of(args.target.type) : 0;
    }
  }
  store(args.target, top, chunks);
}

class LevelSchedule final : public Schedule {
 public:
  LevelSchedule(const Pass& pass, const Gpu& gpu) : pass_(pass), gpu_(gpu) {}

  std::size_t scratch_bytes(int /*width*/, int /*rows*/) const override {
    if (cut() == nullptr) return sizeof(Statistics);
    return cut()->otsu ? sizeof(Statistics) + sizeof(Count) * bins_of(pass_.in.type) * pass_.in.channels : 0;
  }

  void launch(const Job& job, const Launch& how) const override {
    const Rect& area = job.out.rect;
    const LevelArguments args{{job.in, pass_.in, area},
                              pass_.second ? Rows(job.second, pass_.in, area) : Rows(),
                              pass_.in,
                              Target(job, pass_.out),
                              reinterpret_cast<Statistics*>(how.scratch),
                              cut() != nullptr ? *cut() : Cut{},
                              cut() != nullptr ? Stretch{} : std::get<Stretch>(pass_.operation)};
    const auto run = [&](auto kernel, dim3 grid, int threads) {
      launch_kernel(kernel, {grid, dim3(threads), 0, how.stream, gpu_.overlaps_launches()}, args);
    };
    const dim3 tiles = tiles_over(args.target.size(), {kThreads * kChunk, kRows});
    if (const std::size_t bytes = scratch_bytes(0, 0); bytes > 0) {
      check(cudaMemsetAsync(how.scratch, 0, bytes, how.stream), "clearing statistics");
      // One wave of blocks, each of which adds its findings once.
      const dim3 wave(std::clamp(8 * gpu_.multiprocessors / tiles.x, 1U, tiles.y), tiles.x);
      const bool on_bytes = pass_.in.type == Type::u8;
      if (cut() == nullptr) {
        run(range_kernel, wave, kThreads);
      } else {
        run(on_bytes ? byte_histogram_kernel : word_histogram_kernel, wave, kThreads);
        run(on_bytes ? byte_split_kernel : word_split_kernel, dim3(pass_.in.channels),
            on_bytes ? kByteBins : kSplitThreads);
      }
    }
    run(cut() != nullptr ? cut_kernel : stretch_kernel, dim3(tiles.y, tiles.x), kThreads);
  }

  std::string describe() const override {
    if (cut() == nullptr) return "a reduction on the device -> pixel by pixel";
    return cut()->otsu ? "histograms on the device -> pixel by pixel" : "pixel by pixel";
  }

 private:
  const Cut* cut() const { return std::get_if<Cut>(&pass_.operation); }

  Pass pass_;
  Gpu gpu_;
};

constexpr int kColumnRows = 16;
constexpr int kColumnThreadRows = 2;

struct ColumnArguments {
  Source source;
  Target target;
  const float* taps;
  int reach;
};

/// A thread takes some rows of one column. The rows above and below slide outwards, so a tap costs two loads.
__global__ void __launch_bounds__(kThreads* kColumnThreadRows)
    column_kernel(const __grid_constant__ ColumnArguments args) {
  const Target& target = args.target;
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int top = (blockIdx.y * kColumnThreadRows + threadIdx.y) * kColumnRows;
  take_turn();
  if (x >= target.rect.width) return;
  const auto read = [&](int row) {
    const std::byte* line = args.source.line(max(args.source.row(target.rect.y + top + row), 0));
    return reinterpret_cast<const float*>(line)[target.rect.x - args.source.rect.x + x];
  };
  float above[kColumnRows];
  float below[kColumnRows];
  float sums[kColumnRows];
#pragma unroll
  for (int i = 0; i < kColumnRows; ++i) sums[i] = (above[i] = below[i] = read(i)) * args.taps[0];
#pragma unroll 1
  for (int tap = 1; tap <= args.reach; ++tap) {
#pragma unroll
    for (int i = 1; i < kColumnRows; ++i) {
      above[kColumnRows - i] = above[kColumnRows - i - 1];
      below[i - 1] = below[i];
    }
    above[0] = read(-tap);
    below[kColumnRows - 1] = read(kColumnRows - 1 + tap);
#pragma unroll
    for (int i = 0; i < kColumnRows; ++i) sums[i] = fma(above[i] + below[i], args.taps[tap], sums[i]);
  }
  with_sample(target.type, [&]<class Sample>(Sample) {
#pragma unroll
    for (int i = 0; i < kColumnRows; ++i) {
      if (top + i < target.rect.height)
        reinterpret_cast<Sample*>(target.line(top + i))[x] = to_sample<Sample>(sums[i]);
    }
  });
}

class ColumnSchedule final : public Schedule {
 public:
  ColumnSchedule(const Pass& pass, const Gpu& gpu)
      : in_(pass.in),
        out_(pass.out),
        column_(std::get<PairedColumn>(pass.operation)),
        taps_(std::as_bytes(std::span(column_.taps)), Coefficients::Place::global),
        overlaps_(gpu.overlaps_launches()) {}

  void launch(const Job& job, const Launch& how) const override {
    const ColumnArguments args{Source(job, in_, column_.border, 0), Target(job, out_),
                               static_cast<const float*>(taps_.global()), column_.reach()};
    launch_kernel(column_kernel,
                  {tiles_over(args.target.size(), {kThreads, kColumnThreadRows * kColumnRows}),
                   dim3(kThreads, kColumnThreadRows), 0, how.stream, overlaps_},
                  args);
  }

  std::string describe() const override { return "columns in registers"; }

 private:
  Format in_;
  Format out_;
  PairedColumn column_;
  Coefficients taps_;
  bool overlaps_;
};

}  // namespace

std::unique_ptr<const Schedule> levels(const Pass& pass, const Gpu& gpu) {
  if (std::holds_alternative<PairedColumn>(pass.operation))
    return std::make_unique<ColumnSchedule>(pass, gpu);
  if (std::holds_alternative<Cut>(pass.operation) || std::holds_alternative<Stretch>(pass.operation)) {
    return std::make_unique<LevelSchedule>(pass, gpu);
  }
  return nullptr;
}

}  // namespace halotile::kernels::cuda
