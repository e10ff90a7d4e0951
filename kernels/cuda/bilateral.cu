// The bilateral filter.
//
// A thread owns a few rows of one column, and slides them down each column of the disk, so that it reads one
// pixel for that many taps. A disk too large for a tile is loaded a piece of a column at a time.
//
// On bytes, range weights come from a table in shared memory. It has a copy for each lane, so that noise
// causes no bank conflicts. Bytes are never converted: as f32 bits they are multiples of 2^-149, and the
// weights are scaled up until the sums are normal numbers, which then round as the CPU's do.
#include <bit>
#include <vector>

#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/edges.cuh"
#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kTileWidth = 64;
constexpr int kPieceRows = 32;
constexpr int kMostRounds = 4;
constexpr unsigned kTallestGrid = 65535;
constexpr float kByteScale = 0x1p108F;
constexpr int kWholeWarpBytes = 128;

/// Taps down one column of the disk.
struct Run {
  int x;
  int top;
  int count;
  int ends_column = 0;  ///< Only where columns are summed apart.
};

struct BilateralArguments {
  Source source;
  Target target;
  const float* spatial;
  const Run* runs;
  int run_count;
  int reach;  ///< Of the tile's halo: the radius, or 0 if each run has a tile of its own.
  int pitch;
  int block_rows;
  int load_rows;    ///< Of the output, that one tile serves; a power of two.
  int entry_bytes;  ///< Of a weight's copies in the table; a power of two.
  float per_unit;
};

template <class Cell, int kColours, bool kAlpha>
struct Mean {
  static constexpr bool kBytes = kIsByte<Cell>;
  static constexpr int kChannels = kColours + (kAlpha ? 1 : 0);
  static constexpr int kRows = kBytes || kChannels == 1 ? 8 : 4;
  static constexpr int kRoundRows = kThreads / kTileWidth * kRows;
  static constexpr int kBlocksAtOnce = kBytes && kColours == 1 ? 3 : 2;
  static constexpr int kEntries = kBytes ? 255 * kColours + 1 : 0;
  static constexpr One<float> d{};

  struct Pixel {
    float colours[kColours];
    unsigned key;  ///< Of bytes: all of them in a word, or a single one times the size of a table's entry.
    float share;
  };

  const BilateralArguments& args;
  const std::byte* table;
  Point at;  ///< Of the thread's first pixel in the image.
  Pixel centres[kRows];
  float sums[kRows][kColours];
  float totals[kRows];
  float earlier[kRows]
               [kColours + 1];  ///< The sums and the total of finished columns, where they are kept apart.

  __device__ __forceinline__ void fill_table(float4* entries) const {
    const int vectors = args.entry_bytes / 16;
    for (int distance = threadIdx.x; distance < kEntries; distance += kThreads) {
      const float weight = range_weight(d, static_cast<float>(distance), args.per_unit, 1.0F);
      for (int i = 0; i < vectors; ++i) {
        entries[distance * vectors + ((distance + i) & (vectors - 1))] = {weight, weight, weight, weight};
      }
    }
  }

  __device__ __forceinline__ Pixel read(const Cell* cells, int x, int y) const {
    Pixel pixel{};
    if constexpr (kAlpha) {
      const Size image = args.source.image;
      const bool inside =
          unsigned(at.x + x) < unsigned(image.width) && unsigned(at.y + y) < unsigned(image.height);
      const float alpha = loaded_alpha(d, float(cells[kColours]), kBytes ? Type::u8 : args.target.type);
      pixel.share = inside || args.source.border != Border::constant ? __saturatef(alpha) : 1;
    }
#pragma unroll
    for (int c = kColours - 1; c >= 0; --c) {
      if constexpr (kBytes) {
        const unsigned sample = cells[c];
        pixel.colours[c] = __uint_as_float(sample);
        pixel.key = kColours == 1 ? sample * kWholeWarpBytes : pixel.key * 256 + sample;
      } else {
        pixel.colours[c] = kAlpha ? unless_hidden(d, cells[c], pixel.share) : cells[c];
      }
    }
    return pixel;
  }

  __device__ __forceinline__ void begin(const Cell* cells) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      centres[i] = read(cells + i * args.pitch, 0, i);
      totals[i] = (kBytes ? kByteScale : 1) * (kAlpha ? max(centres[i].share, kLeastShare) : 1);
#pragma unroll
      for (int c = 0; c < kColours; ++c) sums[i][c] = kBytes ? centres[i].colours[c] * totals[i] : 0;
#pragma unroll
      for (float& sum : earlier[i]) sum = 0;
    }
  }

  __device__ __forceinline__ void end_column() {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int c = 0; c <= kColours; ++c) {
        float& sum = c < kColours ? sums[i][c] : totals[i];
        earlier[i][c] += sum;
        sum = 0;
      }
    }
  }

  __device__ __forceinline__ void add_tap(int i, Pixel tap, float spatial) {
    float weight = 0;
    if constexpr (kBytes) {
      const unsigned entry = kColours == 1 ? kWholeWarpBytes : args.entry_bytes;
      const unsigned copy = threadIdx.x * 4 & (entry - 1);
      const unsigned offset = kColours == 1 ? __usad(tap.key, centres[i].key, copy)
                                            : __vsadu4(tap.key, centres[i].key) * entry + copy;
      weight = *reinterpret_cast<const float*>(table + offset) * spatial;
    } else {
#pragma unroll
      for (int c = 0; c < kColours; ++c) tap.colours[c] -= centres[i].colours[c];
      float distance = fabs(tap.colours[0]);
#pragma unroll
      for (int c = 1; c < kColours; ++c) distance += fabs(tap.colours[c]);
      weight = range_weight(d, distance, args.per_unit, spatial);
    }
    if constexpr (kAlpha) weight *= tap.share;
#pragma unroll
    for (int c = 0; c < kColours; ++c) sums[i][c] = fma(weight, tap.colours[c], sums[i][c]);
    totals[i] += weight;
  }

  /// `cells` is the run's first tap for the thread's first pixel. A run that is `kKnown` is unrolled.
  template <bool kKnown>
  __device__ __forceinline__ void add_run(const Cell* cells, Run run, const float* spatial) {
    Pixel window[kRows];
#pragma unroll
    for (int i = 0; i < kRows - 1; ++i, cells += args.pitch) window[i] = read(cells, run.x, run.top + i);
#pragma unroll(kKnown ? 2 : 1)
    for (int first = 0; first < run.count; first += kRows) {
#pragma unroll
      for (int step = 0; step < kRows; ++step, cells += args.pitch) {
        if (step > 0 && first + step >= run.count) return;
        const int y = run.top + first + step;
        window[(step + kRows - 1) % kRows] = read(cells, run.x, y + kRows - 1);
        if (kKnown && run.x == 0 && y == 0) continue;
        const float weight = __ldg(spatial + first + step);
#pragma unroll
        for (int i = 0; i < kRows; ++i) add_tap(i, window[(step + i) % kRows], weight);
      }
    }
  }

  template <class Sample>
  __device__ __forceinline__ void store() const {
    const int column = at.x * kChannels - args.target.rect.x;
    const int rows = args.target.rect.y + args.target.rect.height - at.y;
    if (column >= args.target.rect.width) return;
    std::byte* line = args.target.line(at.y - args.target.rect.y) + column * sizeof(Sample);
#pragma unroll
    for (int i = 0; i < kRows; ++i, move_by(line, args.target.pitch)) {
      if (i >= rows) return;
      auto* const out = reinterpret_cast<Sample*>(line);
      const float reciprocal = __frcp_rn(kBytes ? totals[i] : earlier[i][kColours] + totals[i]);
#pragma unroll
      for (int c = 0; c < kColours; ++c) {
        float colour = kBytes ? sums[i][c] * reciprocal
                              : fma(earlier[i][c] + sums[i][c], reciprocal, centres[i].colours[c]);
        if constexpr (kAlpha) colour = unless_hidden(d, colour, centres[i].share);
        out[c] = kBytes ? Sample(__float_as_uint(colour)) : to_sample<Sample>(colour);
      }
      if constexpr (kAlpha) {
        const auto* in = reinterpret_cast<const Sample*>(args.source.line(at.y + i - args.source.rect.y));
        out[kColours] = to_sample<Sample>(float(in[at.x * kChannels - args.source.rect.x + kColours]));
      }
    }
  }
};

/// `kRadius` is 0 unless the radius is known.
template <class Cell, int kColours, bool kAlpha, int kRadius>
__global__ void __launch_bounds__(kThreads, Mean<Cell, kColours, kAlpha>::kBlocksAtOnce)
    bilateral_kernel(const __grid_constant__ BilateralArguments args) {
  using Sums = Mean<Cell, kColours, kAlpha>;
  constexpr int kChannels = Sums::kChannels;
  extern __shared__ float4 shared[];
  Cell* const tile = reinterpret_cast<Cell*>(shared + Sums::kEntries * (args.entry_bytes / 16));
  Sums mean{args, reinterpret_cast<const std::byte*>(shared)};
  if constexpr (Sums::kBytes) mean.fill_table(shared);

  const Point own{int(threadIdx.x % kTileWidth), int(threadIdx.x / kTileWidth * Sums::kRows)};
  const int left = args.target.rect.x / kChannels + blockIdx.x * kTileWidth;
  const int block_rows = args.block_rows;
  const int first = args.target.rect.y + blockIdx.y * block_rows;
  const int end = min(first + block_rows, args.target.rect.y + args.target.rect.height);
  const int reach = kRadius > 0 ? kRadius : args.reach;
  const Cell* centre = tile;
#pragma unroll 1
  for (int top = first; top < end; top += Sums::kRoundRows) {
    mean.at = {left + own.x, top + own.y};
    centre += Sums::kRoundRows * args.pitch;
    const float* spatial = args.spatial;
    // Run -1 is the centre, which has the halo around it.
#pragma unroll 1
    for (int index = -1; index < (kRadius > 0 ? 0 : args.run_count); ++index) {
      const Run run = index < 0 ? Run{0, 0, 1} : args.runs[index];
      if (reach == 0 || (index < 0 && ((top - first) & (args.load_rows - 1)) == 0)) {
        const Rect area{left + run.x - reach, top + run.top - reach, kTileWidth + 2 * reach,
                        args.load_rows + run.count - 1 + 2 * reach};
        centre = load_area(args.source, in_samples(area, kChannels), tile, args.pitch,
                           index < 0 && top == first ? block_rows : 0) +
                 (own.y + reach - run.top) * args.pitch + (own.x + reach - run.x) * kChannels;
      }
      if (index < 0) {
        mean.begin(centre);
      } else {
        mean.template add_run<false>(centre + run.top * args.pitch + run.x * kChannels, run, spatial);
        spatial += run.count;
        if (!Sums::kBytes && run.ends_column) mean.end_column();
      }
    }
    if constexpr (kRadius > 0) {
      [&]<int... kColumns>(std::integer_sequence<int, kColumns...>) {
        const auto add_column = [&]<int kX>(std::integral_constant<int, kX>) {
          constexpr int kReach = disk_reach(kRadius, kX);
          mean.template add_run<true>(centre - kReach * args.pitch + kX * kChannels,
                                      {kX, -kReach, 2 * kReach + 1}, spatial);
          spatial += 2 * kReach + 1;
        };
        (add_column(std::integral_constant<int, kColumns - kRadius>()), ...);
      }(std::make_integer_sequence<int, 2 * kRadius + 1>());
    }
    if constexpr (Sums::kBytes) {
      mean.template store<std::uint8_t>();
    } else {
      with_sample(args.target.type, [&]<class Sample>(Sample) {
        if constexpr (sizeof(Sample) > 1) mean.template store<Sample>();
      });
    }
  }
}

template <class Cell, int kColours, bool kAlpha>
class BilateralSchedule final : public Schedule {
  using Sums = Mean<Cell, kColours, kAlpha>;

 public:
  BilateralSchedule(const Pass& pass, const Gpu& gpu)
      : format_(pass.in),
        filter_(std::get<RangeMean>(pass.operation)),
        gpu_(gpu),
        entry_bytes_(entry_bytes_for(gpu)),
        reach_(fits(filter_.radius, Sums::kRoundRows, 1) ? filter_.radius : 0),
        runs_(runs()),
        device_runs_(std::as_bytes(std::span(runs_)), Coefficients::Place::global),
        spatial_(std::as_bytes(std::span<const float>(spatial())), Coefficients::Place::global) {}

  void launch(const Job& job, const Launch& how) const override {
    const Size size{job.out.rect.width, job.out.rect.height};
    // A table and a load serve several rounds, as long as the blocks still come in several waves.
    const dim3 rounds = tiles_over(size, {kTileWidth, Sums::kRoundRows});
    const auto affordable = static_cast<std::uint64_t>(rounds.x) * rounds.y / (7 * gpu_.multiprocessors);
    const int block_rows =
        Sums::kRoundRows * static_cast<int>(std::clamp<std::uint64_t>(
                               std::bit_floor(affordable), rounds.y > kTallestGrid ? 2 : 1, kMostRounds));
    int load_rows = reach_ > 0 ? block_rows : Sums::kRoundRows;
    while (load_rows > Sums::kRoundRows && !fits(reach_, load_rows, Sums::kBlocksAtOnce)) load_rows /= 2;
    launch_kernel(
        kernel(),
        {tiles_over(size, {kTileWidth, block_rows}), dim3(kThreads), shared_bytes(reach_, load_rows),
         how.stream, gpu_.overlaps_launches()},
        BilateralArguments{source_for(job, format_, filter_.border), Target(job, format_),
                           static_cast<const float*>(spatial_.global()),
                           static_cast<const Run*>(device_runs_.global()), static_cast<int>(runs_.size()),
                           reach_, pitch(reach_), block_rows, load_rows, entry_bytes_, filter_.per_unit});
  }

  std::string describe() const override {
    return std::string(reach_ > 0 ? "shared tile with halo" : "shared tiles, a piece of the disk at a time") +
           (Sums::kBytes ? ", range weights from a table" : ", range weights from a polynomial");
  }

 private:
  /// A copy for each lane, or as many as leave room for two blocks.
  static int entry_bytes_for(const Gpu& gpu) {
    constexpr int kTileRoom = 14 << 10;
    int bytes = kWholeWarpBytes;
    while (kColours > 1 && Sums::kEntries * bytes + kTileRoom > gpu.shared_bytes / 2) bytes /= 2;
    return bytes;
  }

  static int pitch(int reach) { return pitch_for<Cell>((kTileWidth + 2 * reach) * Sums::kChannels); }
  static int rows(int reach, int load_rows) { return load_rows + (reach > 0 ? 2 * reach : kPieceRows - 1); }

  int shared_bytes(int reach, int load_rows) const {
    return Sums::kEntries * entry_bytes_ +
           pitch(reach) * rows(reach, load_rows) * static_cast<int>(sizeof(Cell));
  }

  /// Whether a multiprocessor holds that many blocks.
  bool fits(int reach, int load_rows, int blocks) const {
    constexpr int kDriverBytes = 1 << 10;
    return rows(reach, load_rows) <= kMostTileRows && pitch(reach) <= kThreads * kVectorCells<Cell> &&
           blocks * (shared_bytes(reach, load_rows) + kStaticSharedBytes + kDriverBytes) <=
               gpu_.shared_bytes + kDriverBytes;
  }

  std::vector<Run> runs() const {
    std::vector<Run> all;
    const int longest = reach_ > 0 ? 2 * reach_ + 1 : kPieceRows;
    for (int x = -filter_.radius; x <= filter_.radius; ++x) {
      const int reach = disk_reach(filter_.radius, x);
      for (int y = -reach; y <= reach; y += longest) all.push_back({x, y, std::min(longest, reach + 1 - y)});
      all.back().ends_column = filter_.radius > kLargestSingleSum;
    }
    return all;
  }

  std::vector<float> spatial() const {
    std::vector<float> weights = filter_.spatial;
    for (float& weight : weights) weight *= Sums::kBytes ? kByteScale : 1;
    return weights;
  }

  /// The commonest small disks are unrolled.
  auto kernel() const {
    if constexpr (!kAlpha && (kColours == 1 || (Sums::kBytes && kColours == 3))) {
      if (reach_ == 2) return bilateral_kernel<Cell, kColours, kAlpha, 2>;
      if (reach_ == 4) return bilateral_kernel<Cell, kColours, kAlpha, 4>;
    }
    return bilateral_kernel<Cell, kColours, kAlpha, 0>;
  }

  Format format_;
  RangeMean filter_;
  Gpu gpu_;
  int entry_bytes_;
  int reach_;
  std::vector<Run> runs_;
  Coefficients device_runs_;
  Coefficients spatial_;
};

template <class Cell>
std::unique_ptr<const Schedule> schedule_in(const Pass& pass, const Gpu& gpu) {
  const int channels = pass.in.channels;
  if (pass.in.alpha && channels == 2) return std::make_unique<BilateralSchedule<Cell, 1, true>>(pass, gpu);
  if (pass.in.alpha) return std::make_unique<BilateralSchedule<Cell, 3, true>>(pass, gpu);
  if (channels == 1) return std::make_unique<BilateralSchedule<Cell, 1, false>>(pass, gpu);
  if (channels == 2) return std::make_unique<BilateralSchedule<Cell, 2, false>>(pass, gpu);
  if (channels == 3) return std::make_unique<BilateralSchedule<Cell, 3, false>>(pass, gpu);
  return std::make_unique<BilateralSchedule<Cell, 4, false>>(pass, gpu);
}

}  // namespace

std::unique_ptr<const Schedule> bilateral(const Pass& pass, const Gpu& gpu) {
  if (!std::holds_alternative<RangeMean>(pass.operation)) return nullptr;
  return pass.in.type == Type::u8 ? schedule_in<std::uint8_t>(pass, gpu) : schedule_in<float>(pass, gpu);
}

}  // namespace halotile::kernels::cuda
