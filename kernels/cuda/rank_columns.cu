// Medians up to 7x7. A thread owns a column of 32-bit words, and one network gives all its rows.
//
// A block loads its tile as it lies in memory. Every row of a window is sorted once and serves all the
// windows that it crosses.
#include "kernels/cuda/rank.cuh"
#include "kernels/cuda/tile_load.cuh"
#include "kernels/cuda/word_windows.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kTileBytes = 256;  // Across.
constexpr int kColumns = kTileBytes / 4;
constexpr int kRows = 16;  // Of a thread.
constexpr int kMostHaloBytes = 48;
constexpr int kPitch = (kTileBytes + 2 * kMostHaloBytes + 16) / 4;

/// The longest network outgrows the instruction cache, and the warps of a block share their fetches.
constexpr int threads_for(int side) { return (side == 7 ? 4 : 2) * kColumns; }
constexpr int tile_rows(int side) { return threads_for(side) / kColumns * kRows; }

struct ColumnArguments {
  Source source;  ///< In bytes, unless it is f32.
  Target target;  ///< In bytes.
  Format format;
  Units units;
};

using Reader = WordReader<kPitch>;

struct Floats {
  using Cell = float;

  template <int kSide>
  static __device__ __forceinline__ void select(const ColumnArguments& args, Reader in,
                                                unsigned (&out)[kRows]) {
    const auto read = [&](int x, int y) { return in.aligned((x - kSide / 2) * in.pixel_bytes, y); };
    run_network<MedianColumn<kSide, kRows>>(OnBothPipes<WordOrder>{{}, args.units}, read, out);
    for (unsigned& word : out) word = float_bits_of(word);
  }
};

/// Each round brings other samples to the top of the lanes, where they alone decide the order.
struct Integers {
  using Cell = std::uint8_t;

#if __CUDA_ARCH__ >= 900
  using Order = PairOrder;
  static constexpr int kLaneBytes = 2;
  static constexpr unsigned kAppendByte = 0x7351;
  static constexpr unsigned kAppendHalf = 0x7654;
#else
  using Order = KeyOrder;
  static constexpr int kLaneBytes = 4;
  static constexpr unsigned kAppendByte = 0x7321;
  static constexpr unsigned kAppendHalf = 0x7632;
#endif

  template <int kSide>
  static __device__ __forceinline__ void select(const ColumnArguments& args, Reader in,
                                                unsigned (&out)[kRows]) {
    const int size = size_of(args.format.type);
#pragma unroll 1
    for (int lift = kLaneBytes - size; lift >= 0; lift -= size) {
      const auto read = [&](int x, int y) { return in.anywhere((x - kSide / 2) * in.pixel_bytes - lift, y); };
      unsigned tops[kRows];
      run_network<MedianColumn<kSide, kRows>>(OnBothPipes<Order>{{}, args.units}, read, tops);
      for (int y = 0; y < kRows; ++y)
        out[y] = __byte_perm(out[y], tops[y], size == 1 ? kAppendByte : kAppendHalf);
    }
    if (args.format.type != Type::s16) return;
    for (unsigned& word : out) word ^= kSignsOfPair;
  }
};

/// Both rounds of bytes at once, which saves reads where a network is too small to hide them.
struct FourBytes {
  using Cell = std::uint8_t;

  template <int kSide>
  static __device__ __forceinline__ void select(const ColumnArguments& args, Reader in,
                                                unsigned (&out)[kRows]) {
    static_assert(kSide == 3);
    medians_of_bytes(in, args.units, out);
  }
};

template <int kVectors, int kThreads, class Key>
__device__ __forceinline__ void turn_into_keys(uint4* tile, Key key) {
  for (int i = threadIdx.x; i < kVectors; i += kThreads) {
    const uint4 words = tile[i];
    tile[i] = {key(words.x), key(words.y), key(words.z), key(words.w)};
  }
  __syncthreads();
}

__device__ __forceinline__ void store_column(const Target& target, Point at, const unsigned (&words)[kRows]) {
  const int rows = target.rect.height - at.y;
  const int bytes = target.rect.width - at.x;
  std::byte* to = target.line(at.y) + at.x;
  if (bytes >= 4 && (reinterpret_cast<std::uintptr_t>(to) | target.pitch) % 4 == 0) {
#pragma unroll
    for (int y = 0; y < kRows; ++y, move_by(to, target.pitch)) {
      if (y < rows) *reinterpret_cast<unsigned*>(to) = words[y];
    }
    return;
  }
#pragma unroll 1
  for (int i = 0; i < min(bytes, 4); ++i) {
    std::byte* byte = to + i;
#pragma unroll
    for (int y = 0; y < kRows; ++y, move_by(byte, target.pitch)) {
      if (y < rows) *byte = static_cast<std::byte>(words[y] >> 8 * i);
    }
  }
}

template <int kSide, class Lanes>
__global__ void __launch_bounds__(threads_for(kSide), 512 / threads_for(kSide))
    column_kernel(const __grid_constant__ ColumnArguments args) {
  using Cell = typename Lanes::Cell;
  constexpr int kCell = sizeof(Cell);
  constexpr int kThreads = threads_for(kSide);
  constexpr int kVectors = (tile_rows(kSide) + kSide - 1) * kPitch / 4;
  __shared__ uint4 vectors[1 + kVectors];  // A lifted word may begin before the tile.
  uint4* const tile = vectors + 1;

  const Rect& all = args.target.rect;
  const Point corner{int(blockIdx.x) * kTileBytes, int(blockIdx.y) * tile_rows(kSide)};
  const int pixel_bytes = args.format.pixel_bytes();
  const int reach = kSide / 2 * pixel_bytes;
  const int halo = round_up(reach, 16);
  const Rect area{(all.x + corner.x - halo) / kCell, all.y + corner.y - kSide / 2,
                  (kTileBytes + 2 * halo) / kCell, min(tile_rows(kSide), all.height - corner.y) + kSide - 1};
  const Range needed{(halo - reach) / kCell, (halo + min(kTileBytes, all.width - corner.x) + reach) / kCell};
  const TileLoad<Cell> load(args.source, area, needed, reinterpret_cast<Cell*>(tile), kPitch * 4 / kCell,
                            kThreads, tile_rows(kSide));
  load.template start<Cell>();
  load.finish();
  if constexpr (std::is_same_v<Lanes, Floats>) {
    turn_into_keys<kVectors, kThreads>(tile, [](unsigned bits) -> unsigned { return float_key_of(bits); });
  } else if (std::is_same_v<Lanes, Integers> && args.format.type == Type::s16) {
    turn_into_keys<kVectors, kThreads>(tile, [](unsigned pair) { return pair ^ kSignsOfPair; });
  }

  const Point own{int(threadIdx.x % kColumns) * 4, int(threadIdx.x / kColumns) * kRows};
  const Point at{corner.x + own.x, corner.y + own.y};
  if (at.x >= all.width || at.y >= all.height) return;
  const Reader in{reinterpret_cast<const unsigned*>(tile) + own.y * kPitch + (halo + own.x) / 4, pixel_bytes};
  unsigned words[kRows] = {};
  Lanes::template select<kSide>(args, in, words);
  store_column(args.target, at, words);
}

using Kernel = void (*)(ColumnArguments);

template <int kSide>
Kernel kernel_for(Type type) {
  return type == Type::f32 ? column_kernel<kSide, Floats> : column_kernel<kSide, Integers>;
}

class ColumnSchedule final : public Schedule {
 public:
  ColumnSchedule(const Pass& pass, const Gpu& gpu)
      : format_(pass.in), rank_(std::get<Rank>(pass.operation)), overlaps_(gpu.overlaps_launches()) {
    const Type type = format_.type;
    kernel_ = rank_.side == 3   ? kernel_for<3>(type)
              : rank_.side == 5 ? kernel_for<5>(type)
                                : kernel_for<7>(type);
    if (rank_.side == 3 && type == Type::u8 && gpu.code_version >= 90) kernel_ = column_kernel<3, FourBytes>;
  }

  int texel_bytes(int width) const override {
    return format_.type == Type::f32 ? 4 : width * format_.pixel_bytes() % 16 == 0 ? 16 : 0;
  }

  void launch(const Job& job, const Launch& how) const override {
    const ColumnArguments args{format_.type == Type::f32
                                   ? Source(job, format_, rank_.border, how.texture)
                                   : Source::of_bytes(job, format_, rank_.border, how.texture),
                               Target(job, {Type::u8, format_.pixel_bytes()}),
                               format_,
                               {}};
    const dim3 grid = tiles_over(args.target.size(), {kTileBytes, tile_rows(rank_.side)});
    launch_kernel(kernel_, {grid, dim3(threads_for(rank_.side)), 0, how.stream, overlaps_}, args);
  }

  std::string describe() const override { return "shared tile -> selection network for a column of windows"; }

 private:
  Format format_;
  Rank rank_;
  bool overlaps_;
  Kernel kernel_;
};

}  // namespace

std::unique_ptr<const Schedule> rank_columns(const Pass& pass, const Gpu& gpu) {
  const Rank& rank = std::get<Rank>(pass.operation);
  if (!rank.is_median() || rank.side < 3 || rank.side > 7) return nullptr;
  return std::make_unique<ColumnSchedule>(pass, gpu);
}

}  // namespace halotile::kernels::cuda
