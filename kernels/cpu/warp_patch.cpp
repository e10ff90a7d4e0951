#include "kernels/cpu/warp_patch.hpp"

#include <cstring>

#include "kernels/border.hpp"
#include "kernels/cpu/resizer.hpp"
#include "kernels/cpu/rows.hpp"

namespace halotile::kernels::cpu {

template <int kTaps, int kPixelBytes>
void WarpPatch::take_windows(WarpPatch& patch, const int* x, const int* y, int count) {
  const Warping how = patch.how_;
  const Window<const std::byte> in = patch.in_;
  for (int window = 0; window < count; ++window) {
    const Point first{x[window], y[window]};
    std::byte* to = patch.bytes_.data() + patch.offsets_[window];
    if (first.x >= 0 && first.x <= how.image.width - kTaps && first.y >= 0 &&
        first.y <= how.image.height - kTaps) {
      const std::byte* from = in.data + first.y * in.pitch + std::ptrdiff_t{first.x} * kPixelBytes;
      for (std::ptrdiff_t j = 0; j < kTaps; ++j)
        std::memcpy(to + j * kPitch, from + j * in.pitch, std::size_t{kTaps} * kPixelBytes);
      continue;
    }
    if (how.is_beyond(first.x, first.y)) continue;
    std::array<std::ptrdiff_t, kTaps> columns;
    for (int i = 0; i < kTaps; ++i) columns[i] = border_index(first.x + i, how.image.width, how.border);
    for (int j = 0; j < kTaps; ++j, to += kPitch) {
      const int row = border_index(first.y + j, how.image.height, how.border);
      for (std::ptrdiff_t i = 0; i < kTaps; ++i) {
        const bool outside = row == kOutside || columns[i] == kOutside;
        std::memcpy(to + i * kPixelBytes,
                    outside ? patch.fill_.data() : in.data + row * in.pitch + columns[i] * kPixelBytes,
                    kPixelBytes);
      }
    }
  }
}

WarpPatch::WarpPatch(const Warping& how, const Window<const std::byte>& in, Format format)
    : how_(how), in_(in), fill_(filled_pixel(how.fill, format.type)) {
  take_ = with_sample_type(format.type, [&]<class Sample>(Sample) {
    return with_warp_shape(how.taps, format.channels, [](auto taps, auto channels) {
      return &take_windows<taps, channels* int{sizeof(Sample)}>;
    });
  });
  for (int window = 0; window < kMostWindows; ++window) offsets_[window] = window * kWindowBytes;
}

}  // namespace halotile::kernels::cpu
