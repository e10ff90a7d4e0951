// Warps. Each lane takes one output pixel. The rows of their windows are loaded one by one and transposed,
// which is quicker than gathering. Only WarpPatch knows of borders.
#include <cstring>
#include <limits>

#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"
#include "kernels/cpu/turn.hpp"
#include "kernels/cpu/warp_patch.hpp"
#include "kernels/host_lane.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/warp.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sampling-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using Floats = ScalableTag<float>;
using Words = ScalableTag<std::int32_t>;

constexpr int kPixels = kLanes<Floats>;
constexpr int kLoadBytes = 16;
constexpr int kColumns = 256;
constexpr int kRowsAhead = 8;

/// The windows of whole vectors of output pixels.
struct Windows {
  const std::byte* data;
  std::ptrdiff_t pitch;
  const int* offsets;  ///< From `data` to each one's first tap.
  const float* fraction_x;
  const float* fraction_y;
};

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE void load_words(const std::byte* row, const int* offsets, Vec<Words>* words) {
  std::array<std::int32_t, 4> loaded;
  std::memcpy(loaded.data(), row + offsets[0], kLoadBytes);
  for (int i = 0; i < 4; ++i) words[i] = Set(Words(), loaded[i]);
}
#else
/// kLoadBytes at every fourth offset.
template <class D>
HWY_INLINE Vec<D> load_blocks(D d, const std::byte* row, const int* offsets) {
  if constexpr (kLanes<D> == 4) {
    return BitCast(
        d, LoadU(Repartition<std::uint8_t, D>(), reinterpret_cast<const std::uint8_t*>(row + offsets[0])));
  } else {
    const Half<D> half;
    return hwy::HWY_NAMESPACE::Combine(d, load_blocks(half, row, offsets + kLanes<D> / 2),
                                       load_blocks(half, row, offsets));
  }
}

/// The four words at each lane's offset.
HWY_INLINE void load_words(const std::byte* row, const int* offsets, Vec<Words>* words) {
  const Words d;
  const Repartition<std::int64_t, Words> pairs;
  Vec<Words> blocks[4];
  HWY_UNROLL(4)
  for (int i = 0; i < 4; ++i) blocks[i] = load_blocks(d, row, offsets + i);
  const auto spread = [&](Vec<Words> first, Vec<Words> second, Vec<Words>* two) HWY_ATTR {
    two[0] = BitCast(d, InterleaveLower(pairs, BitCast(pairs, first), BitCast(pairs, second)));
    two[1] = BitCast(d, InterleaveUpper(pairs, BitCast(pairs, first), BitCast(pairs, second)));
  };
  spread(InterleaveLower(d, blocks[0], blocks[1]), InterleaveLower(d, blocks[2], blocks[3]), words);
  spread(InterleaveUpper(d, blocks[0], blocks[1]), InterleaveUpper(d, blocks[2], blocks[3]), words + 2);
}
#endif

template <class Sample, int kIndex>
HWY_INLINE Vec<Floats> sample_in(const Vec<Words>* words) {
  constexpr int kBits = 8 * sizeof(Sample);
  constexpr int kBelow = kIndex * kBits % 32;
  const Vec<Words> word = words[kIndex * kBits / 32];
  if constexpr (std::is_same_v<Sample, float>) {
    return BitCast(Floats(), word);
  } else if constexpr (std::is_signed_v<Sample>) {
    return ConvertTo(Floats(), ShiftRight<32 - kBits>(ShiftLeft<32 - kBits - kBelow>(word)));
  } else {
    const auto lowered = BitCast(Words(), ShiftRight<kBelow>(BitCast(RebindToUnsigned<Words>(), word)));
    return ConvertTo(Floats(), kBelow + kBits == 32 ? lowered : And(lowered, Set(Words(), (1 << kBits) - 1)));
  }
}

template <class Sample, int... kIndex>
HWY_INLINE void load_samples(const std::byte* row, const int* offsets, Vec<Floats>* samples,
                             std::integer_sequence<int, kIndex...> /*each*/) {
  constexpr std::ptrdiff_t kLoads = (sizeof...(kIndex) * sizeof(Sample) + kLoadBytes - 1) / kLoadBytes;
  Vec<Words> words[4 * kLoads];
  HWY_UNROLL(8)
  for (std::ptrdiff_t i = 0; i < kLoads; ++i) load_words(row + i * kLoadBytes, offsets, words + 4 * i);
  ((samples[kIndex] = sample_in<Sample, kIndex>(words)), ...);
}

template <class Sample, int kChannels>
HWY_INLINE void store_pixels(const Vec<Floats> (&pixel)[kChannels], Sample* out) {
  const Rebind<Sample, Floats> d;
  const auto at = [&](int c) HWY_ATTR { return as_sample<Sample, true>(Floats(), pixel[c]); };
  if constexpr (kChannels == 1) StoreU(at(0), d, out);
  if constexpr (kChannels == 2) StoreInterleaved2(at(0), at(1), d, out);
  if constexpr (kChannels == 3) StoreInterleaved3(at(0), at(1), at(2), d, out);
  if constexpr (kChannels == 4) StoreInterleaved4(at(0), at(1), at(2), at(3), d, out);
}

/// `count` is a whole number of vectors. Each row of a window is read in whole loads, unless kTaps is 1.
template <class Sample, int kTaps, int kChannels>
HWY_FLATTEN void warp_pixels(const Windows windows, int count, std::byte* out) {
  constexpr std::ptrdiff_t kPixelBytes = kChannels * sizeof(Sample);
  if constexpr (kTaps == 1) {
    for (int x = 0; x < count; ++x)
      std::memcpy(out + x * kPixelBytes, windows.data + windows.offsets[x], kPixelBytes);
  } else {
    const Floats d;
    for (int x = 0; x < count; x += kPixels) {
      const auto read_row = [&](int row, Vec<Floats>* samples) HWY_ATTR {
        load_samples<Sample>(windows.data + row * windows.pitch, windows.offsets + x, samples,
                             std::make_integer_sequence<int, kTaps * kChannels>());
      };
      Vec<Floats> pixel[kChannels];
      interpolate<kTaps>(d, LoadU(d, windows.fraction_x + x), LoadU(d, windows.fraction_y + x), read_row,
                         pixel);
      store_pixels(pixel, reinterpret_cast<Sample*>(out + x * kPixelBytes));
    }
  }
}

using WarpPixels = decltype(&warp_pixels<float, 1, 1>);

/// Where a piece of an output row is read from.
struct Located {
  enum Place : std::uint8_t { inside, beyond, mixed };

  template <class T>
  using Row = std::array<T, kColumns>;

  alignas(64) Row<int> x;  ///< Of each window's first tap.
  Row<int> y;
  Row<int> offsets;
  Row<float> fraction_x;
  Row<float> fraction_y;
  std::array<Place, kColumns / kPixels> places;  ///< Of each vector's windows.
};

/// Works down a tile, a few columns at a time, so that a row finds most of its input in the cache.
class TileWarper {
 public:
  TileWarper(const Warping& how, const Job& job, Format format, const float* table, WarpPixels pixels)
      : how_(how), job_(job), format_(format), table_(table), pixels_(pixels), patch_(how, job.in, format) {
    const int pixel_bytes = format.pixel_bytes();
    const int read =
        how.taps == 1 ? pixel_bytes : (how.taps * pixel_bytes + kLoadBytes - 1) / kLoadBytes * kLoadBytes;
    last_inside_ = {how.image.width - (read + pixel_bytes - 1) / pixel_bytes, how.image.height - how.taps};
    reach_ = (1 << 30) / std::max(static_cast<int>(std::abs(job.in.pitch)), 1);
    find_windows_ = how.map == Warping::affine        ? finder_for<Warping::affine>(how)
                    : how.map == Warping::perspective ? finder_for<Warping::perspective>(how)
                                                      : finder_for<Warping::table>(how);
    const std::array<std::byte, 16> fill = filled_pixel(how.fill, format.type);
    for (int x = 0; x < kColumns; ++x) std::memcpy(&constants_[bytes(x)], fill.data(), bytes(1));
  }

  void run(const Rect& tile) {
    for (int x = tile.x; x < tile.x + tile.width; x += kColumns) {
      const int count = std::min(kColumns, tile.x + tile.width - x);
      for (int y = tile.y; y < tile.y + tile.height; ++y) {
        locate({x, y}, count);
        if (y + kRowsAhead < tile.y + tile.height) prefetch({x, y}, count);
        write(pixel_at(job_.out, format_, x, y), count);
      }
    }
  }

 private:
  using Finder = void (TileWarper::*)(Point at, int count, int origin);

  std::size_t bytes(int pixels) const { return static_cast<std::size_t>(pixels) * format_.pixel_bytes(); }

  const float* table_at(Point at) const {
    return table_ + 2 * (std::ptrdiff_t{at.y} * job_.out.rect.width + at.x);
  }

  /// Of `count` pixels from `at` on; further lanes hold anything.
  HWY_INLINE void load_positions(Point at, int count, Vec<Floats>& x, Vec<Floats>& y) const {
    const Floats d;
    if (how_.map == Warping::table && count >= kPixels) return LoadInterleaved2(d, table_at(at), x, y);
    std::array<float, std::size_t{2} * kPixels> pairs{};
    if (how_.map == Warping::table) {
      std::copy_n(table_at(at), 2 * count, pairs.data());
    } else {
      // Without FMA, vectors would round positions twice, which moves 16-bit results by many levels.
      for (std::size_t i = 0; i < kPixels; ++i) {
        host::project(host::One<float>{}, how_, static_cast<float>(at.x + i), static_cast<float>(at.y),
                      pairs[2 * i], pairs[2 * i + 1]);
      }
    }
    LoadInterleaved2(d, pairs.data(), x, y);
  }

  /// The loop that finds the windows, with its choices known when compiling.
  template <Warping::Map kMap, bool kNearest>
  HWY_FLATTEN void find_windows(Point at, int count, int origin) {
    const Floats d;
    const Words di;
    Warping how = how_;
    how.map = kMap;
    const int taps = kNearest ? 1 : std::max(how.taps, 2);
    const auto pitch = Set(di, static_cast<int>(job_.in.pitch));
    const auto pixel_bytes = Set(di, format_.pixel_bytes());
    auto columns = Iota(d, static_cast<float>(at.x));
    for (int i = 0; i < count; i += kPixels, columns = Add(columns, Set(d, kPixels))) {
      Vec<Floats> from_x;
      Vec<Floats> from_y;
      Vec<Floats> fraction;
      if constexpr (kMap != Warping::table && HWY_NATIVE_FMA) {
        project(d, how, columns, static_cast<float>(at.y), from_x, from_y);
      } else {
        load_positions({at.x + i, at.y}, count - i, from_x, from_y);
      }
      const auto x = whole(first_tap(d, from_x, taps, fraction));
      Store(fraction, d, &located_.fraction_x[i]);
      const auto y = whole(first_tap(d, from_y, taps, fraction));
      Store(fraction, d, &located_.fraction_y[i]);
      Store(x, di, &located_.x[i]);
      Store(y, di, &located_.y[i]);
      Store(Add(Mul(Sub(y, Set(di, origin)), pitch), Mul(x, pixel_bytes)), di, &located_.offsets[i]);
    }
  }

  template <Warping::Map kMap>
  static Finder finder_for(const Warping& how) {
    return how.taps == 1 ? &TileWarper::find_windows<kMap, true> : &TileWarper::find_windows<kMap, false>;
  }

  void locate(Point at, int count) {
    // Offsets are counted from a row near the windows, and reach only so many rows from it.
    const int origin = how_.image.height <= reach_ ? 0 : pixel_near(at).y;
    origin_ = job_.in.data + origin * job_.in.pitch;
    (this->*find_windows_)(at, count, origin);

    const Words d;
    const auto leaves = [&](int i, Point first, Point last) HWY_ATTR {
      const auto x = Load(d, &located_.x[i]);
      const auto y = Load(d, &located_.y[i]);
      const auto signs = Or(Or(Sub(x, Set(d, first.x)), Sub(Set(d, last.x), x)),
                            Or(Sub(y, Set(d, first.y)), Sub(Set(d, last.y), y)));
      return Lt(signs, Zero(d));
    };
    const Point first{0, std::max(origin - reach_, 0)};
    const Point last{last_inside_.x, std::min(origin + reach_, last_inside_.y)};
    for (int i = 0; i < count; i += kPixels) {
      Located::Place place = Located::inside;
      if (!AllFalse(d, leaves(i, first, last))) {
        const bool beyond = how_.border == Border::constant &&
                            AllTrue(d, leaves(i, {1 - how_.taps, 1 - how_.taps},
                                              {how_.image.width - 1, how_.image.height - 1}));
        place = beyond ? Located::beyond : Located::mixed;
      }
      located_.places[i / kPixels] = place;
    }
  }

  /// Cheaper than ConvertTo, which guards against overflow.
  static HWY_INLINE Vec<Words> whole(Vec<Floats> value) {
    const auto magic = Set(Floats(), 0x1.8p23F);
    return Sub(BitCast(Words(), Add(value, magic)), BitCast(Words(), magic));
  }

  /// Within the image.
  Point pixel_near(Point at) const {
    float x = 0;
    float y = 0;
    if (how_.map == Warping::table) {
      x = table_at(at)[0];
      y = table_at(at)[1];
    } else {
      host::project(host::One<float>{}, how_, static_cast<float>(at.x), static_cast<float>(at.y), x, y);
    }
    const auto held = [](float position, int length) {
      return position > 0 ? static_cast<int>(std::min(position, static_cast<float>(length - 1))) : 0;
    };
    return {held(x, how_.image.width), held(y, how_.image.height)};
  }

  /// The hardware finds no pattern in a slanted path. Later rows are taken to lie beside this one.
  void prefetch(Point at, int count) {
    const Point later{at.x, at.y + kRowsAhead};
    const std::byte* out = pixel_at(job_.out, format_, later.x, later.y);
    for (std::size_t i = 0; i < bytes(count); i += kLine) __builtin_prefetch(out + i);
    if (how_.map == Warping::table) {
      for (int i = 0; i < count; i += kLine / 8) __builtin_prefetch(table_at({later.x + i, later.y}));
    }
    if (at.y % kRowsAhead == 0) {
      int middle = count / 2;
      if (located_.places[middle / kPixels] != Located::inside)
        middle = located_.places[0] == Located::inside ? 0 : count - 1;
      const Point from = pixel_near({at.x + middle, at.y});
      const Point to = pixel_near({at.x + middle, later.y});
      ahead_ = (to.y - from.y + how_.taps / 2) * job_.in.pitch +
               std::ptrdiff_t{to.x - from.x} * format_.pixel_bytes();
    }
    // A cache line lies under many pixels, so a few of each row, in turn, reach them all.
    const unsigned apart = format_.pixel_bytes() == 1 ? 16 : format_.pixel_bytes() <= 4 ? 8 : 4;
    for (unsigned i = at.y * 5U & (apart - 1); i < static_cast<unsigned>(count); i += apart) {
      if (located_.places[i / kPixels] == Located::inside)
        __builtin_prefetch(origin_ + located_.offsets[i] + ahead_);
    }
  }

  void write(std::byte* out, int count) {
    const int whole_vectors = count / kPixels * kPixels;
    for (int x = 0; x < whole_vectors;) {
      int end = x + kPixels;
      const auto place_of = [&](unsigned at) { return located_.places[at / kPixels]; };
      while (place_of(x) != Located::mixed && end < whole_vectors && place_of(end) == place_of(x))
        end += kPixels;
      write_alike(x, end - x, out + bytes(x));
      x = end;
    }
    if (whole_vectors == count) return;
    std::array<std::byte, std::size_t{16} * kPixels> last;
    write_alike(whole_vectors, kPixels, last.data());
    std::memcpy(out + bytes(whole_vectors), last.data(), bytes(count - whole_vectors));
  }

  /// One vector that is mixed, or several of another place.
  void write_alike(int x, int count, std::byte* out) {
    const float* const fraction_x = &located_.fraction_x[x];
    const float* const fraction_y = &located_.fraction_y[x];
    const Located::Place place = located_.places[x / kPixels];
    if (place == Located::inside)
      return pixels_({origin_, job_.in.pitch, &located_.offsets[x], fraction_x, fraction_y}, count, out);
    if (place == Located::beyond) return static_cast<void>(std::memcpy(out, constants_.data(), bytes(count)));

    patch_.take(&located_.x[x], &located_.y[x], kPixels);
    pixels_({patch_.data(), WarpPatch::kPitch, patch_.offsets(), fraction_x, fraction_y}, kPixels, out);
    for (int i = 0; i < kPixels && how_.border == Border::constant; ++i) {
      if (how_.is_beyond(located_.x[x + i], located_.y[x + i]))
        std::memcpy(out + bytes(i), constants_.data(), bytes(1));
    }
  }

  const Warping& how_;
  const Job& job_;
  Format format_;
  const float* table_;
  WarpPixels pixels_;
  Finder find_windows_;
  int reach_;
  Point last_inside_;  // The last first tap whose loads stay in the image.
  const std::byte* origin_ = nullptr;
  std::ptrdiff_t ahead_ = 0;
  alignas(64) std::array<std::byte, std::size_t{16} * kColumns> constants_;
  Located located_;
  WarpPatch patch_;
};

class WarpSchedule final : public Schedule {
 public:
  explicit WarpSchedule(const Pass& pass) : how_(*sampling_of(pass)), format_(pass.in) {
    pixels_ = with_sample_type(format_.type, [&]<class Sample>(Sample) {
      return with_warp_shape(warp_taps(how_.kernel), format_.channels,
                             [](auto taps, auto channels) { return &warp_pixels<Sample, taps, channels>; });
    });
  }

  void run(const Job& job, int threads) const override {
    const Warping warping = warping_of(how_, job.image, {job.out.rect.width, job.out.rect.height});
    if (run_as_turn(warping, job, format_, threads)) return;
    const auto* map = std::get_if<Mapped>(&how_.map);
    const Tiling tiling{.widest = job.out.rect.width,
                        .pixel_cycles = 1 + 0.1 * warping.taps * warping.taps * format_.pixel_bytes()};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) {
      TileWarper(warping, job, format_, map != nullptr ? map->positions->data() : nullptr, pixels_).run(tile);
    });
  }

  std::string describe() const override {
    return std::string("a window for each lane, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  Sampling how_;
  Format format_;
  WarpPixels pixels_;
};

}  // namespace

std::unique_ptr<const Schedule> warp_schedule(const Pass& pass) {
  const Sampling* how = sampling_of(pass);
  return how != nullptr && how->is_warp() ? std::make_unique<WarpSchedule>(pass) : nullptr;
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
