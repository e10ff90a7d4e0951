// Canny's edges in three launches, whatever the picture, so nothing waits on the host.
//
// A thread owns a word: 32 pixels down one column. Runs of weak peaks are the nodes of a union-find forest,
// whose node 0 stands for all strong ones. The first launch finds a tile's peaks and joins them in shared
// memory. The second joins them across the tiles' seams, and the third draws those that lead to node 0.
// Searches halve their paths for each other, so a long curve costs about its logarithm.
#include <limits>

#include "halotile/error.hpp"
#include "kernels/cuda/edges.cuh"
#include "kernels/cuda/schedule.hpp"
#include "kernels/cuda/signs.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kWordRows = 32;
constexpr int kMostRuns = kWordRows / 2;
constexpr int kWarpColumns = 30;  // The outer lanes only lend their strengths.
constexpr int kMostWarps = 4;
constexpr int kHalo = 2;
constexpr int kWordThreads = 128;

struct alignas(8) Peaks {
  unsigned weak;
  unsigned strong;
};

__device__ __forceinline__ unsigned run_starts(unsigned bits) { return bits & ~(bits << 1); }
__device__ __forceinline__ unsigned first_run(unsigned bits) { return bits & ~(bits + (bits & -bits)); }
__device__ __forceinline__ unsigned widened(unsigned bits) { return bits | bits << 1 | bits >> 1; }

/// Names the run of `bits` that holds the highest bit of `up_to`. Two runs cannot begin side by side.
__device__ __forceinline__ int run_at(unsigned bits, unsigned up_to) {
  return (31 - __clz(run_starts(bits) & up_to)) / 2;
}

__device__ __forceinline__ unsigned through_first(unsigned bits) { return bits ^ (bits - 1); }

/// A root is joined to a lower root, and any other node only ever moves to one of its ancestors.
template <bool kShared>
struct Forest {
  unsigned* parents;

  __device__ unsigned parent_of(unsigned node) const {
    return kShared ? atomicOr(parents + node, 0) : __ldcg(parents + node);
  }

  __device__ unsigned root_of(unsigned node) const {
    if (node == 0) return 0;
    unsigned parent = parent_of(node);
    while (parent != node && parent != 0) {
      const unsigned grandparent = parent_of(parent);
      if (grandparent != parent) atomicMin(parents + node, grandparent);
      node = parent;
      parent = grandparent;
    }
    return parent;
  }

  __device__ void join(unsigned a, unsigned b) const {
    for (a = root_of(a), b = root_of(b); a != b;) {
      const unsigned child = max(a, b);
      b = min(a, b);
      const unsigned before = atomicCAS(parents + child, child, b);
      a = before == child ? b : root_of(before);
    }
  }
};

struct PeakMap {
  static constexpr unsigned kNoPeak = ~0U;

  Peaks* peaks;
  Forest<false> forest;
  Size words;
  int tile_width;

  __device__ unsigned word_at(int x, int y) const { return unsigned(y) * words.width + x; }
  __device__ unsigned node(int x, int y, int run) const { return 1 + word_at(x, y) * kMostRuns + run; }

  __device__ unsigned node_of(Point pixel) const {
    const int y = pixel.y >> 5;
    if (unsigned(pixel.x) >= unsigned(words.width) || unsigned(y) >= unsigned(words.height)) return kNoPeak;
    const Peaks word = peaks[word_at(pixel.x, y)];
    const unsigned bit = 1U << (pixel.y & 31);
    if ((word.weak & bit) != 0) return node(pixel.x, y, run_at(word.weak, through_first(bit)));
    return (word.strong & bit) != 0 ? 0 : kNoPeak;
  }
};

struct CannyArguments {
  Source source;
  Target target;
  PeakMap map;
  int pitch;
  float low;
  float high;
};

/// Sobel's two derivatives of the strongest channel, down a column.
template <class Cell, int kColours>
class Slopes {
  using Value = std::conditional_t<kIsByte<Cell>, int, float>;

 public:
  float gx;
  float gy;
  float strength;

  /// Takes the next row, from the column to the left. The results are those of the row before.
  __device__ __forceinline__ void advance(const Cell* cells, int channels, bool squares) {
    const One<Value> d;
#pragma unroll
    for (int c = 0; c < kColours; ++c) {
      const Value left = cells[c];
      const Value right = cells[2 * channels + c];
      const Row row{right - left, smoothed(d, left, Value(cells[channels + c]), right)};
      const auto x = static_cast<float>(smoothed(d, above_[c].slope, middle_[c].slope, row.slope));
      const auto y = static_cast<float>(row.smooth - above_[c].smooth);
      if (const float own = edge_strength(x, y, squares); c == 0 || own > strength) {
        gx = x;
        gy = y;
        strength = own;
      }
      above_[c] = middle_[c];
      middle_[c] = row;
    }
  }

 private:
  struct Row {
    Value slope;
    Value smooth;
  };

  Row above_[kColours] = {};
  Row middle_[kColours] = {};
};

/// The runs of `bits` that hold a bit of `seeds`, which are among them. A carry runs through each.
__device__ __forceinline__ unsigned whole_runs(unsigned bits, unsigned seeds) {
  const auto upwards = [](unsigned all, unsigned from) { return (((all + from) ^ all) | from) & all; };
  return upwards(bits, seeds) | __brev(upwards(__brev(bits), __brev(seeds)));
}

/// The `bits` of a warp's words that are joined to `seeds`.
__device__ __forceinline__ unsigned flooded(unsigned bits, unsigned seeds) {
  for (;;) {
    const unsigned beside = __shfl_up_sync(~0U, seeds, 1) | __shfl_down_sync(~0U, seeds, 1);
    const unsigned more = (widened(beside) | seeds) & bits;
    const unsigned before = seeds;
    seeds = whole_runs(bits, more);
    if (__all_sync(~0U, seeds == before)) return seeds;
  }
}

/// Most weak peaks are decided within their warp, where a flood costs far less than a forest: they meet a
/// strong one, or cannot reach the rim.
__device__ __forceinline__ Peaks settled(Peaks own, int lane) {
  if (__all_sync(~0U, own.weak == 0)) return own;
  const unsigned strong = flooded(own.weak | own.strong, own.strong);
  const unsigned weak = own.weak & ~strong;
  return {flooded(weak, weak & (lane == 1 || lane == kWarpColumns ? ~0U : 0x80000001)), strong};
}

/// What a block keeps in shared memory once its tile has served. Its nodes are in the order of the map's.
struct TileForest {
  Peaks words[kMostWarps * kWarpColumns + 2];  ///< With an empty one at each end.
  unsigned parents[1 + kMostWarps * kWarpColumns * kMostRuns];
};

/// `column` is of the tile, and is negative for a thread without a word.
__device__ __forceinline__ void join_tile(const PeakMap& map, TileForest& tile, int column, Peaks own) {
  const Forest<true> forest{tile.parents};
  const auto node = [](int x, unsigned bits, unsigned met) {
    return 1U + x * kMostRuns + run_at(bits, through_first(met));
  };
  __syncthreads();
  if (threadIdx.x == 0) tile.words[0] = tile.words[map.tile_width + 1] = {};
  if (column >= 0) tile.words[column + 1] = own;
  for (unsigned starts = run_starts(own.weak); starts != 0; starts &= starts - 1) {
    tile.parents[node(column, own.weak, starts)] = node(column, own.weak, starts);
  }
  __syncthreads();

  if (own.weak != 0) {
    const Peaks left = tile.words[column];
    const unsigned near_strong = widened(left.strong | own.strong | tile.words[column + 2].strong);
    for (unsigned rest = own.weak; rest != 0; rest &= ~first_run(rest)) {
      const unsigned run = first_run(rest);
      unsigned met = run_starts(left.weak & widened(run));
      for (bool grounds = (run & near_strong) != 0; grounds || met != 0; grounds = false) {
        forest.join(node(column, own.weak, run), grounds ? 0 : node(column - 1, left.weak, met));
        if (!grounds) met &= met - 1;
      }
    }
  }
  __syncthreads();

  const int first = blockIdx.x * map.tile_width;
  if (column < 0 || first + column >= map.words.width) return;
  const unsigned offset = map.node(first, blockIdx.y, 0) - 1;
  for (unsigned rest = own.weak; rest != 0; rest &= ~first_run(rest)) {
    const unsigned run = node(column, rest, rest);
    if (const unsigned root = forest.root_of(run); root != 0) {
      map.forest.parents[offset + run] = offset + root;
    } else {
      own = {own.weak & ~first_run(rest), own.strong | first_run(rest)};
    }
  }
  map.peaks[map.word_at(first + column, blockIdx.y)] = own;
}

template <class Cell, int kColours, bool kSquares>
__global__ void __launch_bounds__(32 * kMostWarps) peaks_kernel(const __grid_constant__ CannyArguments args) {
  extern __shared__ float4 shared[];
  const int channels = args.source.format.channels;
  const int width = blockDim.x / 32 * kWarpColumns;
  const Point corner{int(blockIdx.x) * width - kHalo, int(blockIdx.y) * kWordRows - kHalo};
  const int lane = threadIdx.x % 32;
  const int column = threadIdx.x / 32 * kWarpColumns + lane;
  const Cell* cells =
      load_area(args.source,
                in_samples({corner.x, corner.y, width + 2 * kHalo, kWordRows + 2 * kHalo}, channels),
                reinterpret_cast<Cell*>(shared), args.pitch, kWordRows) +
      column * channels;

  const int x = corner.x + 1 + column;
  const Size image = args.source.image;
  const unsigned height = unsigned(x) < unsigned(image.width) ? image.height : 0;
  Slopes<Cell, kColours> slopes;
  for (int row = 0; row < 2; ++row, cells += args.pitch) slopes.advance(cells, channels, kSquares);
  float strengths[3][3] = {};
  unsigned peaks = 0;
  unsigned strong = 0;
  // The first two rounds only fill the block of strengths, and their bits are shifted out.
#pragma unroll 6
  for (int y = corner.y + 1; y < corner.y + 3 + kWordRows; ++y, cells += args.pitch) {
    const float gx = slopes.gx;
    const float gy = slopes.gy;
    slopes.advance(cells, channels, kSquares);
    const float next = unsigned(y) < height ? slopes.strength : 0;
    const float row[3] = {__shfl_up_sync(~0U, next, 1), next, __shfl_down_sync(~0U, next, 1)};
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      strengths[0][i] = strengths[1][i];
      strengths[1][i] = strengths[2][i];
      strengths[2][i] = row[i];
    }
    const bool peak = is_peak(One<float>{}, gx, gy, [&](int i, int j) { return strengths[j + 1][i + 1]; });
    peaks += peaks + (peak && strengths[1][1] > args.low);
    strong += strong + (strengths[1][1] > args.high);
  }
  const bool has_word = lane != 0 && lane != 31;
  join_tile(args.map, *reinterpret_cast<TileForest*>(shared), has_word ? column - 1 : -1,
            settled(has_word ? Peaks{__brev(peaks & ~strong), __brev(peaks & strong)} : Peaks{}, lane));
}

/// A thread takes a pixel below a seam, or further along the grid, one to the right of a seam.
__global__ void __launch_bounds__(kWordThreads) seam_kernel(const __grid_constant__ PeakMap map) {
  const int index = blockIdx.x * kWordThreads + threadIdx.x;
  const int beyond = index - map.words.width;
  const int top = blockIdx.y * kWordRows;
  const Point at = beyond < 0 ? Point{index, top}
                              : Point{(beyond / kWordRows + 1) * map.tile_width, top + beyond % kWordRows};
  take_turn();
  const auto across = [&](int side) {
    return map.node_of(beyond < 0 ? Point{at.x + side, at.y - 1} : Point{at.x - 1, at.y + side});
  };
  const unsigned own = map.node_of(at);
  const unsigned others[] = {across(-1), across(0), across(1)};
  if (own == PeakMap::kNoPeak) return;
  // A peak straight across touches the other two itself.
  const bool straight = others[1] != PeakMap::kNoPeak;
  if (const unsigned other = straight ? others[1] : others[0]; other != PeakMap::kNoPeak)
    map.forest.join(own, other);
  if (!straight && others[2] != PeakMap::kNoPeak) map.forest.join(own, others[2]);
}

/// Four neighbours trade their columns for a quarter of the rows each, which they store as words.
__device__ __forceinline__ void draw_in_fours(const Target& target, Point at, unsigned edges) {
  constexpr int kRows = kWordRows / 4;
  const unsigned quarter = at.x % 4;
  const auto pair = [&](int first) {
    return __byte_perm(__shfl_sync(~0U, edges, first, 4), __shfl_sync(~0U, edges, first + 1, 4),
                       0x40 + 0x11 * quarter);
  };
  const unsigned bits = __byte_perm(pair(0), pair(2), 0x5410);
  const int top = at.y + quarter * kRows;
  const int rows = at.x < target.rect.width ? target.rect.height - top : 0;
  std::byte* out = target.line(top) + (at.x & -4);
#pragma unroll
  for (int y = 0; y < kRows; ++y, move_by(out, target.pitch)) {
    if (y < rows) *reinterpret_cast<unsigned*>(out) = signs_of_bytes(bits << (kRows - 1 - y));
  }
}

__global__ void __launch_bounds__(kWordThreads) draw_kernel(const __grid_constant__ CannyArguments args) {
  const PeakMap& map = args.map;
  const int x = blockIdx.x * kWordThreads + threadIdx.x;
  const int top = blockIdx.y * kWordRows;
  take_turn();
  const bool inside = x < map.words.width;
  const Peaks peaks = inside ? map.peaks[map.word_at(x, blockIdx.y)] : Peaks{};
  unsigned edges = peaks.strong;
  for (unsigned rest = peaks.weak; __any_sync(~0U, rest != 0); rest &= ~first_run(rest)) {
    if (rest == 0) continue;
    // No root changes now, so the cache may serve the first steps, which neighbouring runs share.
    const unsigned* const parents = map.forest.parents;
    const unsigned in_tile = __ldca(parents + map.node(x, blockIdx.y, run_at(rest, through_first(rest))));
    const unsigned next = in_tile == 0 ? 0 : __ldca(parents + in_tile);
    if (next == 0 || (next != in_tile && map.forest.root_of(next) == 0)) edges |= first_run(rest);
  }
  if ((reinterpret_cast<std::uintptr_t>(args.target.data) | args.target.pitch | map.words.width) % 4 == 0)
    return draw_in_fours(args.target, {x, top}, edges);
  std::byte* out = args.target.line(top) + x;
  const int rows = inside ? args.target.rect.height - top : 0;
#pragma unroll
  for (int y = 0; y < kWordRows; ++y, move_by(out, args.target.pitch)) {
    if (y < rows) *out = std::byte((edges >> y & 1) != 0 ? 255 : 0);
  }
}

template <class Cell>
class CannySchedule final : public Schedule {
 public:
  CannySchedule(const Pass& pass, const Gpu& gpu)
      : in_(pass.in), out_(pass.out), trace_(std::get<EdgeTrace>(pass.operation)), gpu_(gpu) {
    while (tile_bytes() > gpu.tile_bytes()) --warps_;
  }

  std::size_t scratch_bytes(int width, int rows) const override {
    const std::size_t words = word_count({width, rows});
    if (words >= std::numeric_limits<unsigned>::max() / kMostRuns) {
      throw LimitExceeded("canny takes fewer than 2^33 pixels on a GPU. Use the CPU");
    }
    return words * sizeof(Peaks) + (1 + words * kMostRuns) * sizeof(unsigned);
  }

  void launch(const Job& job, const Launch& how) const override {
    auto* const peaks = reinterpret_cast<Peaks*>(how.scratch);
    const Size words{job.image.width, divide_up(job.image.height, kWordRows)};
    const PeakMap map{
        peaks, {reinterpret_cast<unsigned*>(peaks + word_count(job.image))}, words, warps_ * kWarpColumns};
    const CannyArguments args{
        source_for(job, in_, trace_.border), Target(job, out_), map, pitch(), trace_.low, trace_.high};
    const auto& kernels = trace_.squares ? kKernels<true> : kKernels<false>;
    launch_kernel(kernels.at(in_.channels - (in_.alpha ? 2 : 1)),
                  {tiles_over(words, {map.tile_width, 1}), dim3(32 * warps_),
                   std::max<int>(tile_bytes(), sizeof(TileForest)), how.stream, gpu_.overlaps_launches()},
                  args);
    const auto threads_across = [&](int count) {
      return Geometry{tiles_over({count, words.height}, {kWordThreads, 1}), dim3(kWordThreads), 0, how.stream,
                      gpu_.overlaps_launches()};
    };
    launch_kernel(seam_kernel, threads_across(words.width + (words.width - 1) / map.tile_width * kWordRows),
                  map);
    launch_kernel(draw_kernel, threads_across(words.width), args);
  }

  std::string describe() const override { return "shared tile with halo -> bits of peaks -> union-find"; }

 private:
  template <bool kSquares>
  static constexpr std::array kKernels{peaks_kernel<Cell, 1, kSquares>, peaks_kernel<Cell, 2, kSquares>,
                                       peaks_kernel<Cell, 3, kSquares>, peaks_kernel<Cell, 4, kSquares>};

  static std::size_t word_count(Size image) {
    return static_cast<std::size_t>(image.width) * divide_up(image.height, kWordRows);
  }

  int pitch() const { return pitch_for<Cell>((warps_ * kWarpColumns + 2 * kHalo) * in_.channels); }
  int tile_bytes() const { return pitch() * (kWordRows + 2 * kHalo) * static_cast<int>(sizeof(Cell)); }

  Format in_;
  Format out_;
  EdgeTrace trace_;
  Gpu gpu_;
  int warps_ = kMostWarps;
};

}  // namespace

std::unique_ptr<const Schedule> canny(const Pass& pass, const Gpu& gpu) {
  if (!std::holds_alternative<EdgeTrace>(pass.operation)) return nullptr;
  if (pass.in.type == Type::u8) return std::make_unique<CannySchedule<std::uint8_t>>(pass, gpu);
  return std::make_unique<CannySchedule<float>>(pass, gpu);
}

}  // namespace halotile::kernels::cuda
