// Any rank of any window, by counting. One launch prepares tiles of one channel, and the next selects.
//
// A prepared tile holds a level from 0 to 255 for each sample under its windows. For u8 that is the sample.
// Wider samples are sorted, and each level is an equal share of them, whatever their values.
// A thread then slides the histogram of its window down a column, which costs two rows a step. That gives
// the answer's level; the answer is among that level's sorted samples, of which it counts those in its
// window.
#include <algorithm>

#include "kernels/cuda/rank.cuh"
#include "kernels/cuda/tile_sort.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kLevels = 256;
constexpr int kLevelBytes = 128;  // A level's counts for the whole block; each lane keeps to its bank.
constexpr int kGroupLevels = 8;
constexpr std::size_t kMostScratchBytes = std::size_t{512} << 20;

/// Where a tile's parts lie in its scratch.
struct TileLayout {
  Size tile;  ///< In outputs.
  int pitch = 0;
  int level_bytes = 0;
  int items = 0;  ///< In each of the two buffers that follow the levels.

  TileLayout(Size outputs, int side, Type type)
      : tile(outputs),
        pitch(round_up(tile.width + side + 4, 32)),
        level_bytes(round_up(pitch * (tile.height + side + 1), 256)),
        items(type == Type::u8 ? 0 : round_up((tile.width + side - 1) * (tile.height + side - 1), 32)) {}

  constexpr std::size_t bytes() const { return level_bytes + 2 * sizeof(Item) * items; }
};

struct CountArguments {
  Source source;
  Target target;
  Rank rank;
  TileLayout layout;
  std::byte* scratch;
  int tiles_across;
  int first_tile;  ///< Of this launch, counting each channel's.
  int run_rows;    ///< That a thread slides down.
};

/// The tile of block x.
struct Tile {
  Point corner;  ///< In the target's samples.
  Size outputs;
  Size inputs;
  int share;  ///< Samples in a level.
  std::uint8_t* levels;
  Item* items;       ///< Sorted keys, with their places as x + 65536 y.
  unsigned* places;  ///< Those alone.

  __device__ __forceinline__ explicit Tile(const CountArguments& args) {
    const int channels = args.source.format.channels;
    const int index = args.first_tile + blockIdx.x;
    const Size most = args.layout.tile;
    const Point pixel{index / channels % args.tiles_across * most.width,
                      index / channels / args.tiles_across * most.height};
    corner = {pixel.x * channels + index % channels, pixel.y};
    outputs = {min(most.width, args.target.rect.width / channels - pixel.x),
               min(most.height, args.target.rect.height - pixel.y)};
    inputs = {outputs.width + args.rank.side - 1, outputs.height + args.rank.side - 1};
    share = round_up(divide_up(inputs.width * inputs.height, kLevels), 4);
    levels = reinterpret_cast<std::uint8_t*>(args.scratch + blockIdx.x * args.layout.bytes());
    items = reinterpret_cast<Item*>(levels + args.layout.level_bytes);
    places = reinterpret_cast<unsigned*>(items + args.layout.items);
  }
};

/// Calls `use(x, y, key)` for every input of the tile.
template <class Sample, class Use>
__device__ __forceinline__ void for_keys(const CountArguments& args, const Tile& tile, Use use) {
  const Source& source = args.source;
  const int reach = args.rank.side / 2;
  const auto fill = static_cast<Sample>(source.fill);
  const int top = args.target.rect.y + tile.corner.y - reach;
#pragma unroll 1
  for (int x = threadIdx.x % 32; x < tile.inputs.width; x += 32) {
    const int column =
        source.column(args.target.rect.x + tile.corner.x + (x - reach) * source.format.channels);
    in_batches<5>(
        threadIdx.x / 32, tile.inputs.height, kSortThreads / 32,
        [&](int y) { return key_at(source, column, source.row(top + y), fill); },
        [&](int y, unsigned key) { use(x, y, key); });
  }
}

__global__ void __launch_bounds__(kSortThreads) copy_kernel(const __grid_constant__ CountArguments args) {
  const Tile tile(args);
  take_turn();
  for_keys<std::uint8_t>(args, tile,
                         [&](int x, int y, unsigned key) { tile.levels[y * args.layout.pitch + x] = key; });
}

__global__ void __launch_bounds__(kSortThreads, 2) sort_kernel(const __grid_constant__ CountArguments args) {
  __shared__ TileSort sort;
  const Tile tile(args);
  sort.clear();
  take_turn();
  with_sample(args.target.type, [&]<class Sample>(Sample) {
    if constexpr (sizeof(Sample) > 1) {
      for_keys<Sample>(args, tile, [&](int x, int y, unsigned key) {
        sort.announce<sizeof(Sample)>(key);
        tile.items[y * tile.inputs.width + x] = {key, unsigned(x + (y << 16))};
      });
    }
  });
  const int count = tile.inputs.width * tile.inputs.height;
  sort.run(tile.items, tile.items + args.layout.items, count, size_of(args.target.type));
  in_batches<4>(
      threadIdx.x, count, kSortThreads, [&](int i) { return tile.items[i].place; },
      [&](int i, unsigned place) {
        tile.places[i] = place;
        tile.levels[(place >> 16) * args.layout.pitch + (place & 0xFFFF)] = i / tile.share;
      });
}

/// One thread's histogram. With 16-bit counts, the block's two warps share its words.
template <class Count>
class Histogram {
 public:
  __device__ __forceinline__ Histogram(std::byte* counts, int x, int side)
      : words_(__cvta_generic_to_shared(counts) + threadIdx.x % 32 * 4),
        counts_(counts + threadIdx.x % 32 * 4 + threadIdx.x / 32 * sizeof(Count)),
        one_(1 << threadIdx.x / 32 * 16),
        shift_(x % 4 * 8),
        side_(side) {}

  /// Counts the first of `rows` in and the second out. Each points to the word of the window's first level.
  template <int kRows>
  __device__ __forceinline__ void slide(const unsigned* const (&rows)[kRows]) {
    constexpr int kBatch = 4;
    unsigned last[kRows];
    for (int row = 0; row < kRows; ++row) last[row] = __ldg(rows[row]);
#pragma unroll 1
    for (int first = 0; 4 * first < side_; first += kBatch) {
      unsigned words[kRows][kBatch];
      for (int row = 0; row < kRows; ++row) {
        for (int i = 0; i < kBatch; ++i) {
          const unsigned next = __ldg(rows[row] + first + i + 1);
          words[row][i] = __funnelshift_r(last[row], next, shift_);
          last[row] = next;
        }
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int left = side_ - 4 * (first + i);
        if (left < 4) {
          for (int row = 0; row < kRows; ++row) {
            left == 1 ? count<1>(words[row][i], row == 1) : count<3>(words[row][i], row == 1);
          }
          break;
        }
        for (int row = 0; row < kRows; ++row) count<4>(words[row][i], row == 1);
      }
    }
  }

  struct Found {
    int level;
    int rank;  ///< Among the window's samples of that level.
  };

  /// Walks from the last answer's group of levels.
  __device__ __forceinline__ Found find(int rank) {
    const int area = side_ * side_;
    int left = rank - (area - from_group_ / kFlag);
    int sums[kGroupLevels];
    while (true) {
      const bool descends = left < 0;
      group_ -= descends;
      int sum = 0;
      for (int i = 0; i < kGroupLevels; ++i) {
        sums[i] = sum += *reinterpret_cast<const Count*>(counts_ + (group_ * kGroupLevels + i) * kLevelBytes);
      }
      if (descends) left += sum;
      if (left < 0) continue;
      if (left < sum) break;
      left -= sum;
      ++group_;
    }
    from_group_ = (area - rank + left) * kFlag;
    Found found{group_ * kGroupLevels, left};
    for (int i = 0; i + 1 < kGroupLevels; ++i) {
      if (sums[i] <= left) found = {group_ * kGroupLevels + i + 1, left - sums[i]};
    }
    return found;
  }

 private:
  static constexpr int kFlag = kLevels / kGroupLevels;

  template <int kCount>
  __device__ __forceinline__ void count(unsigned levels, bool out) {
    for (int i = 0; i < kCount; ++i) {
      const unsigned word = __dp4a(levels, unsigned{kLevelBytes} << 8 * i, words_);
      asm volatile("red.shared.add.u32 [%0], %1;" ::"r"(word), "r"(out ? -one_ : one_) : "memory");
    }
    // A byte reaches kFlag if its level's group is not below group_.
    const int flags = ((levels >> 3 & 0x1F1F1F1F) + (kFlag - group_) * 0x01010101) & 0x20202020;
    from_group_ = __dp4a(flags, int((out ? 0xFFFFFFFF : 0x01010101) >> 8 * (4 - kCount)), from_group_);
  }

  unsigned words_;  // A shared address.
  const std::byte* counts_;
  int one_;
  int shift_;
  int side_;
  int group_ = kFlag / 2;
  int from_group_ = 0;  // The samples in group_ and above, times kFlag.
};

/// The index of the place that is number `rank`, from 0, among those from `first` on that lie in a window.
__device__ __forceinline__ int nth_inside(const unsigned* places, int first, int rank, Point corner,
                                          int side) {
  constexpr unsigned kGuards =
      0x80008000;  // Each stays set if its coordinate is not below what is taken off.
  const unsigned from = kGuards - (corner.x + (corner.y << 16));
  const unsigned beyond = from - side * 0x10001;
  int index = first;
  for (const auto* next = reinterpret_cast<const uint4*>(places + first); rank >= 0; next += 4) {
    // Reads ahead stay within the buffer, which the places fill only half.
    const uint4 batch[] = {__ldg(next), __ldg(next + 1), __ldg(next + 2), __ldg(next + 3)};
    for (const uint4& four : batch) {
      for (const unsigned place : {four.x, four.y, four.z, four.w}) {
        rank -= ((~(place + from) | (place + beyond)) & kGuards) == 0;
        index += rank >= 0;
      }
    }
  }
  return index;
}

template <class Count>
__global__ void __launch_bounds__(kLevelBytes / sizeof(Count))
    select_kernel(const __grid_constant__ CountArguments args) {
  constexpr int kThreads = kLevelBytes / sizeof(Count);
  __shared__ uint4 counts[kLevels * kLevelBytes / sizeof(uint4)];
  const Tile tile(args);
  const int top = blockIdx.z * args.run_rows;
  if (blockIdx.y * kThreads >= tile.outputs.width || top >= tile.outputs.height) return;
  for (int i = threadIdx.x; i < sizeof(counts) / sizeof(uint4); i += kThreads) counts[i] = {};
  __syncthreads();

  // Threads past the tile's edge repeat its last column, since they must reach the barriers.
  const int column = blockIdx.y * kThreads + threadIdx.x;
  const int x = min(column, tile.outputs.width - 1);
  const int side = args.rank.side;
  const auto row = [&](int y) {
    return reinterpret_cast<const unsigned*>(tile.levels + y * args.layout.pitch) + x / 4;
  };
  const auto warm = [&](int y) {
    const int ahead = min(int(threadIdx.x % 32 * 32), side);
    asm volatile("prefetch.global.L1 [%0];" ::"l"(row(y) + ahead / 4));
  };
  Histogram<Count> histogram(reinterpret_cast<std::byte*>(counts), x, side);
#pragma unroll 1
  for (int y = top; y < top + side; ++y) {
    warm(y + 2);
    histogram.slide({row(y)});
  }
  const int bottom = min(top + args.run_rows, tile.outputs.height);
#pragma unroll 1
  for (int y = top;; ++y) {
    warm(y + 1);
    warm(y + side + 1);
    __syncthreads();
    const auto [level, rank] = histogram.find(args.rank.rank);
    __syncthreads();
    if (column == x) {
      const unsigned key =
          args.target.type == Type::u8
              ? level
              : tile.items[nth_inside(tile.places, level * tile.share, rank, {x, y}, side)].key;
      with_sample(args.target.type, [&]<class Sample>(Sample) {
        auto* const line = reinterpret_cast<Sample*>(args.target.line(tile.corner.y + y));
        line[tile.corner.x + x * args.source.format.channels] = sample_of_unsigned<Sample>(key);
      });
    }
    if (y + 1 == bottom) return;
    histogram.slide({row(y + side), row(y)});
  }
}

class CountSchedule final : public Schedule {
 public:
  CountSchedule(const Pass& pass, const Gpu& gpu)
      : format_(pass.in), rank_(std::get<Rank>(pass.operation)), gpu_(gpu) {}

  std::size_t scratch_bytes(int width, int rows) const override {
    const TileLayout layout = layout_for({width, rows});
    return std::min(layout.bytes() * tiles_in({width, rows}, layout), kMostScratchBytes);
  }

  void launch(const Job& job, const Launch& how) const override {
    const Size size{job.out.rect.width, job.out.rect.height};
    const TileLayout layout = layout_for(size);
    const int tiles = tiles_in(size, layout);
    const int batch =
        divide_up(tiles, divide_up(tiles, static_cast<int>(kMostScratchBytes / layout.bytes())));
    const bool short_counts = rank_.side * rank_.side <= 0xFFFF;
    const int threads = short_counts ? 64 : 32;
    const int across = divide_up(layout.tile.width, threads);
    CountArguments args{Source(job, format_, rank_.border, 0),
                        Target(job, format_),
                        rank_,
                        layout,
                        how.scratch,
                        divide_up(size.width, layout.tile.width),
                        0,
                        run_rows(batch * across, layout.tile.height)};
    for (; args.first_tile < tiles; args.first_tile += batch) {
      const unsigned count = std::min(batch, tiles - args.first_tile);
      launch_kernel(format_.type == Type::u8 ? copy_kernel : sort_kernel,
                    {count, kSortThreads, 0, how.stream, gpu_.overlaps_launches()}, args);
      // It must not start early, since it reads the scratch through the read-only cache.
      launch_kernel(
          short_counts ? select_kernel<std::uint16_t> : select_kernel<unsigned>,
          {dim3(count, across, divide_up(layout.tile.height, args.run_rows)), threads, 0, how.stream}, args);
    }
  }

  std::string describe() const override {
    return format_.type == Type::u8 ? "sliding histograms" : "sorted tiles -> sliding histograms";
  }

 private:
  /// Larger tiles share more of their sorting, but have more samples in a level.
  TileLayout layout_for(Size output) const {
    const int most = rank_.side <= 55 ? 64 : rank_.side <= 161 ? 128 : 256;
    return {{std::min(most, output.width), std::min(most, output.height)}, rank_.side, format_.type};
  }

  int tiles_in(Size output, const TileLayout& layout) const {
    const dim3 tiles = tiles_over(output, layout.tile);
    return static_cast<int>(tiles.x * tiles.y) * format_.channels;
  }

  /// Each run fills a histogram first, so runs are short only if there are too few to fill the GPU.
  int run_rows(int blocks, int rows) const {
    constexpr int kBlocksPerMultiprocessor = 6;
    const int runs = std::max(1, kBlocksPerMultiprocessor * gpu_.multiprocessors / blocks);
    return std::max(divide_up(rows, runs), 8);
  }

  Format format_;
  Rank rank_;
  Gpu gpu_;
};

}  // namespace

std::unique_ptr<const Schedule> rank_counts(const Pass& pass, const Gpu& gpu) {
  return std::make_unique<CountSchedule>(pass, gpu);
}

}  // namespace halotile::kernels::cuda
