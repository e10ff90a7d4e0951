// What the schedules of kernels/edges.hpp share, for each SIMD target: their arithmetic, and rows as planes.
#if defined(HALOTILE_CPU_EDGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_EDGES_INL
#undef HALOTILE_CPU_EDGES_INL
#else
#define HALOTILE_CPU_EDGES_INL
#endif

#include "kernels/cpu/packing-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

template <class D>
HWY_INLINE Vec<D> not_negative(D d, Vec<D> value) {
  // x86 takes the second operand if either is NaN.
  if constexpr (HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128) return Max(value, Zero(d));
  return IfThenElseZero(Lt(Zero(d), value), value);
}

template <class D>
HWY_INLINE Vec<D> exponent_from_low_bits(D d, Vec<D> value) {
  return BitCast(d, ShiftLeft<23>(BitCast(RebindToUnsigned<D>(), value)));
}

#define HALOTILE_MATH HWY_INLINE
#define HALOTILE_LAMBDA HWY_ATTR
#include "kernels/edges-inl.hpp"
#undef HALOTILE_LAMBDA
#undef HALOTILE_MATH

/// The latest rows under a tile and its halo, in f32. A row holds a plane for each channel, `stride` apart.
class PlaneRows {
 public:
  static constexpr int kSlack = 96;  ///< Past a plane's last pixel, for loops without a tail.

  /// Each row has room for `spare` more planes.
  PlaneRows(const Job& job, Format format, const Border& border, int reach, Rect tile, int rows, int spare,
            Scratch& scratch)
      : source_(job, format, border, {2 * reach + 1, 2 * reach + 1}, {reach, reach}, tile, scratch),
        channels_(format.channels),
        width_(tile.width + 2 * reach),
        stride_((width_ + kSlack) & ~15),
        interleaved_(scratch.take<float>(static_cast<std::size_t>(stride_) * channels_).data()),
        ring_(rows, static_cast<int>(stride_) * (channels_ + spare), scratch) {}

  int width() const { return width_; }
  std::ptrdiff_t stride() const { return stride_; }
  float* const* rows() const { return ring_.rows(); }

  /// Reads a row, and returns it.
  float* advance() {
    const ScalableTag<float> d;
    float* const row = *ring_.push(1);
    read_row(source_, channels_ == 1 ? row : interleaved_);
    for (int x = 0; channels_ > 1 && x < width_; x += kLanes<decltype(d)>) {
      const float* const pixels = interleaved_ + std::ptrdiff_t{x} * channels_;
      Vec<decltype(d)> first, second, third, fourth;
      if (channels_ == 2) {
        LoadInterleaved2(d, pixels, first, second);
      } else {
        if (channels_ == 3) {
          LoadInterleaved3(d, pixels, first, second, third);
        } else {
          LoadInterleaved4(d, pixels, first, second, third, fourth);
          Store(fourth, d, row + 3 * stride_ + x);
        }
        Store(third, d, row + 2 * stride_ + x);
      }
      Store(second, d, row + stride_ + x);
      Store(first, d, row + x);
    }
    return row;
  }

 private:
  Source source_;
  int channels_;
  int width_;
  std::ptrdiff_t stride_;
  float* interleaved_;
  Ring<float> ring_;
};

/// Writes `count` values as samples of `type`.
inline void write_row(const float* values, int count, Type type, std::byte* out) {
  const ScalableTag<float> d;
  with_sample_type(type, [&]<class Sample>(Sample) HWY_ATTR {
    map_to_samples(d, values, reinterpret_cast<Sample*>(out), count,
                   [d](const float* in, std::ptrdiff_t) HWY_ATTR { return LoadU(d, in); });
  });
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
