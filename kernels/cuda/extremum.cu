// Erosion and dilation.
//
// A thread takes a word of samples through 15 or 16 neighbouring windows along a line. They share their
// middle, and each adds a running maximum from either end, so a longer window only adds one load for all of
// them.
//   rectangle: down the tile, then across. In between, a word holds one sample of several rows, so that a
//   step
//              across is a step by whole words at any size of pixel.
//   mask:      down each run that its columns have, once; then each of those columns takes one word of that.
#include "kernels/cuda/byte_tile.cuh"
#include "kernels/cuda/extremum.hpp"
#include "kernels/cuda/order.cuh"

namespace halotile::kernels::cuda {
namespace {

/// The keys of a word of samples. They start as the lowest.
template <class Sample>
struct Keys {
  using Order = std::conditional_t<sizeof(Sample) == 4, WordOrder, PairOrder>;

  unsigned word = sizeof(Sample) == 4 ? 0x80000000 : 0;

  __device__ static Keys of(unsigned word) { return {word}; }
  /// From the word that begins `bytes` into `words`.
  __device__ static Keys at(const unsigned* words, int bytes) {
    return {sizeof(Sample) == 4 ? words[0] : __byte_perm(words[0], words[1], 0x3210 + 0x1111 * bytes)};
  }
  __device__ unsigned packed() const { return word; }

  __device__ friend Keys greatest(Keys a, Keys b) { return {Order::most(a.word, b.word)}; }
};

/// Bytes are compared as the upper bytes of 16-bit lanes, whatever lies below them.
template <>
struct Keys<std::uint8_t> {
  Keys<std::uint16_t> even;
  Keys<std::uint16_t> odd;

  __device__ static Keys of(unsigned word) { return {{word << 8}, {word}}; }
  __device__ static Keys at(const unsigned* words, int bytes) {
    return of(Keys<std::uint16_t>::at(words, bytes).word);
  }
  __device__ unsigned packed() const { return __byte_perm(even.word, odd.word, 0x7351); }

  __device__ friend Keys greatest(Keys a, Keys b) {
    return {greatest(a.even, b.even), greatest(a.odd, b.odd)};
  }
};

/// One instruction from sm_90 on.
template <class Key>
__device__ __forceinline__ Key greatest(Key a, Key b, Key c) {
  return greatest(greatest(a, b), c);
}

template <class Sample>
__device__ __forceinline__ unsigned to_keys(unsigned word, unsigned flipped) {
  if constexpr (sizeof(Sample) == 4) {
    // A product flips the sign, and makes every NaN the greatest key, in one instruction.
    const float unit = __uint_as_float(__float_as_uint(1.0F) ^ flipped);
    return float_bits_of(__float_as_int(__uint_as_float(word) * unit));
  }
  return word ^ flipped;
}

template <class Sample>
__device__ __forceinline__ unsigned from_keys(unsigned word, unsigned flipped) {
  if constexpr (sizeof(Sample) == 4)
    return int(word) > kInfinityKey ? kNanKey : float_bits_of(word) ^ flipped;
  return word ^ flipped;
}

/// Samples in a word.
template <class Sample>
constexpr int kPacked = 4 / sizeof(Sample);

template <class Sample>
using Square = Vector<unsigned, kPacked<Sample>>;

/// Word i of the result holds sample i of each of `words`.
template <class Sample>
__device__ __forceinline__ Square<Sample> transposed(const Keys<Sample>* words) {
  if constexpr (sizeof(Sample) == 4) {
    return {words[0].word};
  } else if constexpr (sizeof(Sample) == 2) {
    return {__byte_perm(words[0].word, words[1].word, 0x5410),
            __byte_perm(words[0].word, words[1].word, 0x7632)};
  } else {
    const auto pairs = [&](auto half) {
      const Keys<std::uint16_t> two[] = {{__byte_perm((words[0].*half).word, (words[1].*half).word, 0x7351)},
                                         {__byte_perm((words[2].*half).word, (words[3].*half).word, 0x7351)}};
      return transposed(two);
    };
    const auto even = pairs(&Keys<Sample>::even);
    const auto odd = pairs(&Keys<Sample>::odd);
    return {even.lanes[0], odd.lanes[0], even.lanes[1], odd.lanes[1]};
  }
}

/// Sets best[i] to the greatest of read(i) to read(i + taps - 1). There are at least kCount - 1 taps.
template <int kCount, class Key, class Read>
__device__ __forceinline__ void slide_together(int taps, Read read, Key* best) {
  static_assert(kCount > 2);
  Key chain;
#pragma unroll 4
  for (int i = kCount - 1; i < taps; ++i) chain = greatest(chain, read(i));
  best[kCount - 1] = chain;

  // The chain takes two keys at a time, since one instruction gives the greatest of three.
  Key waiting;
  const auto extend = [&](bool waits, Key next, Key& result, bool fresh) {
    if (waits) {
      waiting = next;
      result = fresh ? greatest(chain, next) : greatest(result, chain, next);
    } else {
      chain = greatest(chain, waiting, next);
      result = fresh ? chain : greatest(result, chain);
    }
  };
#pragma unroll
  for (int i = kCount - 2; i >= 0; --i) extend((kCount - i) % 2 == 0, read(i), best[i], true);
  chain = read(taps);
  best[1] = greatest(best[1], chain);
#pragma unroll
  for (int i = 2; i < kCount; ++i) extend(i % 2 == 0, read(taps + i - 1), best[i], false);
}

/// The same for any number of taps.
template <class Key, int kCount, class Read>
__device__ __forceinline__ void slide(int taps, Read read, Key (&best)[kCount]) {
  const auto in_groups = [&](auto group) {
#pragma unroll
    for (int first = 0; first < kCount; first += group)
      slide_together<group>(taps, [&](int i) { return read(first + i); }, best + first);
  };
  const auto each = [&](auto window) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) best[i] = window(i);
  };
  if (taps >= kCount - 1) return in_groups(Batch<kCount>());
  if constexpr (kCount % 8 == 0) {
    if (taps >= 7) return in_groups(Batch<8>());
  }
  if (taps >= 4) return in_groups(Batch<kCount % 4 == 0 ? 4 : 5>());
  if (taps == 3) return each([&](int i) { return greatest(read(i), read(i + 1), read(i + 2)); });
  if (taps == 2) return each([&](int i) { return greatest(read(i), read(i + 1)); });
  each(read);
}

/// Loads, as keys, what `own` needs of a window that begins at `first` and goes on for `reach`.
/// Returns the column of the tile at which that begins.
template <class Sample>
__device__ __forceinline__ int load(const ExtremumArguments& args, const Rect& own, Point first, Size reach,
                                    unsigned* tile, int advance) {
  using Cell = std::conditional_t<sizeof(Sample) == 4, float, std::uint8_t>;
  constexpr int kShift = sizeof(Cell) / 2;
  const int x = args.from.x + own.x + first.x;
  const int skip =
      (reinterpret_cast<std::uintptr_t>(args.source.data) + x - (args.source.rect.x << kShift)) & 15;
  const int end = skip + own.width + reach.width;
  const Rect area{(x - skip) >> kShift, args.from.y + own.y + first.y, ((end + 15) & -16) >> kShift,
                  own.height + reach.height};
  const TileLoad<Cell> load(args.source, area, {skip >> kShift, end >> kShift}, reinterpret_cast<Cell*>(tile),
                            args.pitch >> kShift, blockDim.x, advance);
  load.template start<Cell>();
  load.finish();
  if (sizeof(Sample) == 4 || args.flipped != 0) {
    auto* const vectors = reinterpret_cast<Vector<unsigned, 4>*>(tile);
#pragma unroll 2
    for (int i = threadIdx.x; i < area.height * args.pitch / 16; i += blockDim.x) {
      Vector<unsigned, 4> vector = vectors[i];
      for (unsigned& word : vector.lanes) word = to_keys<Sample>(word, args.flipped);
      vectors[i] = vector;
    }
    __syncthreads();
  }
  return skip;
}

/// Calls `write(first row, pitch)`, which stores `own` in aligned units of `kUnit` bytes: to the target if
/// that allows it, and otherwise by way of `spare`.
template <int kUnit, class Write>
__device__ __forceinline__ void store(const Target& target, const Rect& own, unsigned* spare, int spare_pitch,
                                      Write write) {
  std::byte* const to = target.line(own.y) + own.x;
  if ((reinterpret_cast<std::uintptr_t>(to) | target.pitch | own.width) % kUnit == 0)
    return write(to, target.pitch);
  __syncthreads();
  write(reinterpret_cast<std::byte*>(spare), spare_pitch);
  __syncthreads();
  constexpr int kLogLanes = 5;
  constexpr int kStretch = 16 << kLogLanes;
#pragma unroll 1
  for (int x = 0; x < own.width; x += kStretch) {
    store_bytes(reinterpret_cast<std::uint8_t*>(spare) + x, spare_pitch, to + x, target.pitch,
                {min(own.width - x, kStretch), own.height}, kLogLanes, blockDim.x);
  }
}

/// Shares the cells of a grid among the block's threads.
template <class Visit>
__device__ __forceinline__ void for_each_cell(int columns, int rows, Visit visit) {
  const int rows_on = small_quotient(blockDim.x, columns);
  const int columns_on = blockDim.x - rows_on * columns;
  int y = small_quotient(threadIdx.x, columns);
  int x = threadIdx.x - y * columns;
#pragma unroll 1
  while (y < rows) {
    visit(x, y);
    x += columns_on;
    y += rows_on;
    if (x >= columns) {
      x -= columns;
      ++y;
    }
  }
}

template <class Sample>
__global__ void __launch_bounds__(RectangleArguments::kMostThreads, 2)
    extremum_of_rectangle(const __grid_constant__ RectangleArguments args) {
  using Key = Keys<Sample>;
  constexpr int kRows = kPacked<Sample>;
  constexpr int kSize = sizeof(Sample);
  extern __shared__ uint4 shared[];
  unsigned* const down = reinterpret_cast<unsigned*>(shared);
  unsigned* const input = down + args.input_at;
  unsigned* const across = input;
  const Rect own = own_tile(args);
  const Size reach{(args.window.width - 1) * args.pixel_bytes, args.window.height - 1};
  const int skip = load<Sample>(args, own, {}, reach, input, args.tile.height);

  const int pitch = args.pitch / 4;
  const int words = (skip % 4 + own.width + reach.width + 3) / 4;
  for_each_cell(words, divide_up(own.height, kWindowsDown), [&](int x, int group) {
    const unsigned* const from = input + group * kWindowsDown * pitch + skip / 4 + x;
    Key best[kWindowsDown];
    slide(args.window.height, [&](int i) { return Key::of(from[i * pitch]); }, best);
    unsigned* const to = down + group * (kWindowsDown / kRows) * args.down_pitch + x * kRows;
#pragma unroll
    for (int i = 0; i < kWindowsDown / kRows; ++i)
      *reinterpret_cast<Square<Sample>*>(to + i * args.down_pitch) = transposed(best + i * kRows);
  });
  __syncthreads();

  const int channels = args.channels;
  const int samples = own.width / kSize;
  const int lines = divide_up(own.height, kRows);
  const int segments = small_quotient(samples - 1, kWindowsAcross * channels) + 1;
  for_each_cell(segments * channels, lines, [&](int nth, int line) {
    const int x = nth + small_quotient(nth, channels) * (kWindowsAcross - 1) * channels;
    const unsigned* const from = down + line * args.down_pitch + skip % 4 / kSize + x;
    Key best[kWindowsAcross];
    slide(args.window.width, [&](int i) { return Key::of(from[i * channels]); }, best);
    unsigned* const to = across + line * args.across_pitch + x;
#pragma unroll
    for (int i = 0; i < kWindowsAcross; ++i)
      to[i * channels] = from_keys<Sample>(best[i].packed(), args.flipped);
  });
  __syncthreads();

  using Four = Vector<unsigned, kSize>;
  store<sizeof(Four)>(args.target, own, down, args.tile.width + 16, [&](std::byte* to, int to_pitch) {
    for_each_cell(divide_up(samples, 4), lines, [&](int x, int line) {
      const auto columns = reinterpret_cast<const Vector<unsigned, 4>*>(across + line * args.across_pitch)[x];
      Key keys[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) keys[i] = Key::of(columns.lanes[i]);
      Square<Sample> squares[kSize];
#pragma unroll
      for (int i = 0; i < kSize; ++i) squares[i] = transposed(keys + i * kRows);
      std::byte* row = to + std::int64_t{line * kRows} * to_pitch + x * sizeof(Four);
#pragma unroll
      for (int y = 0; y < kRows; ++y, row += to_pitch) {
        Four four;
#pragma unroll
        for (int i = 0; i < kSize; ++i) four.lanes[i] = squares[i].lanes[y];
        if (y == 0 || line * kRows + y < own.height) *reinterpret_cast<Four*>(row) = four;
      }
    });
  });
}

template <class Sample>
__global__ void __launch_bounds__(MaskArguments::kWords* MaskArguments::kRows / kWindowsDown,
                                  sizeof(Sample) == 1 ? 3 : 4)
    extremum_under_mask(const __grid_constant__ MaskArguments args) {
  using Key = Keys<Sample>;
  constexpr int kPitch = MaskArguments::kPitch / 4;
  extern __shared__ uint4 shared[];
  unsigned* const runs = reinterpret_cast<unsigned*>(shared);
  unsigned* const tile = runs + MaskArguments::kRows * kPitch;
  const Rect own = own_tile(args);
  const int x = threadIdx.x % MaskArguments::kWords;
  const int y = threadIdx.x / MaskArguments::kWords * kWindowsDown;
  const bool inside = 4 * x < own.width && y < own.height;

  Key best[kWindowsDown];
  const Stroke* strokes = args.strokes;
#pragma unroll 1
  for (int nth = 0; nth < args.piece_count; ++nth) {
    const MaskPiece piece = args.pieces[nth];
    const int skip = load<Sample>(args, own, piece.first, piece.reach, tile, nth == 0 ? args.tile.height : 0);
    const int mine = y * kPitch + skip / 4 + x;
    const unsigned* from = nullptr;
#pragma unroll 1
    for (const Stroke* const end = strokes + piece.strokes; strokes < end; ++strokes) {
      const Stroke stroke = *strokes;
      if (stroke.length > 0) from = tile + mine + stroke.top * kPitch;
      if (stroke.length > 1) {
        Key down[kWindowsDown];
        slide(stroke.length, [&](int i) { return Key::of(from[i * kPitch]); }, down);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < kWindowsDown; ++i) runs[mine + i * kPitch] = down[i].packed();
        __syncthreads();
        from = runs + mine;
      }
      if (!inside) continue;
      const auto at = [&](int side, int row) {
        const unsigned column = skip % 4 + stroke.columns[side];
        return Key::at(from + column / 4 + row * kPitch, column % 4);
      };
#pragma unroll
      for (int i = 0; i < kWindowsDown; ++i) best[i] = greatest(best[i], at(0, i), at(1, i));
    }
  }

  store<4>(args.target, own, tile, MaskArguments::kPitch, [&](std::byte* to, int to_pitch) {
    to += std::int64_t{y} * to_pitch + 4 * x;
#pragma unroll
    for (int i = 0; i < kWindowsDown; ++i, to += to_pitch) {
      if (inside && y + i < own.height)
        *reinterpret_cast<unsigned*>(to) = from_keys<Sample>(best[i].packed(), args.flipped);
    }
  });
}

}  // namespace

void launch_extremum(Type type, const Geometry& geometry, const RectangleArguments& arguments) {
  const std::array kernels{extremum_of_rectangle<std::uint8_t>, extremum_of_rectangle<std::uint16_t>,
                           extremum_of_rectangle<float>};
  launch_kernel(kernels.at(size_of(type) / 2), geometry, arguments);
}

void launch_extremum(Type type, const Geometry& geometry, const MaskArguments& arguments) {
  const std::array kernels{extremum_under_mask<std::uint8_t>, extremum_under_mask<std::uint16_t>,
                           extremum_under_mask<float>};
  launch_kernel(kernels.at(size_of(type) / 2), geometry, arguments);
}

}  // namespace halotile::kernels::cuda
