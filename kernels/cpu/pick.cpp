// Crop, flip and nearest resize: every output pixel is a copy of an input pixel.
#include <cstring>
#include <vector>

#include "kernels/cpu/resizer.hpp"
#include "kernels/cpu/rows.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/host_lane.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pick.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sampling-inl.hpp"
#include "kernels/cpu/streaming-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBlock = 16;  // The bytes that one shuffle chooses among.

/// Output pixels whose sources lie in one block. It writes a whole block, which the next one mends.
struct Shuffle {
  int from = 0;  ///< Bytes from the start of a row.
  int to = 0;
  std::array<std::uint8_t, kBlock> bytes = {};
};

void shuffle_row(std::span<const Shuffle> shuffles, const std::byte* in, std::byte* out, Ahead ahead) {
  for (const Shuffle& shuffle : shuffles) {
    __builtin_prefetch(in + shuffle.from + ahead.in);
    __builtin_prefetch(out + shuffle.to + ahead.out);
#if HWY_TARGET == HWY_SCALAR
    for (int i = 0; i < kBlock; ++i) out[shuffle.to + i] = in[shuffle.from + shuffle.bytes[i]];
#else
    const FixedTag<std::uint8_t, kBlock> d;
    const auto block = LoadU(d, reinterpret_cast<const std::uint8_t*>(in) + shuffle.from);
    StoreU(TableLookupBytes(block, LoadU(d, shuffle.bytes.data())), d,
           reinterpret_cast<std::uint8_t*>(out) + shuffle.to);
#endif
  }
}

class PickingResizer final : public Resizer {
 public:
  PickingResizer(const Resizing& how, Format format, Size out)
      : down_(how.down), format_(format), fill_(filled_pixel(how.fill, format.type)) {
    const Axis& across = how.across;
    for (int x = 0; x < out.width; ++x) columns_.push_back(across.source(host::picked_at(across, x)));
    if (across.taps == Axis::shifted) {
      first_ = std::clamp(-across.shift, 0, out.width);
      end_ = std::clamp(across.length - across.shift, 0, out.width);
    } else {
      plan_shuffles(across.length);
    }
  }

  void run(const Window<const std::byte>& in, const Window<std::byte>& out) const override {
    const auto rows_ahead = static_cast<int>(kBytesAhead / bytes(width()) + 1);
    int previous = 0;
    for (int y = out.rect.y; y < out.rect.y + out.rect.height; ++y) {
      const int source = down_.source(host::picked_at(down_, y));
      std::byte* const row = pixel_at(out, format_, 0, y);
      if (y > out.rect.y && source == previous) {
        std::memcpy(row, row - out.pitch, bytes(out.rect.width));
      } else if (source == kOutside) {
        for (int x = 0; x < out.rect.width; ++x) std::memcpy(row + bytes(x), fill_.data(), bytes(1));
      } else {
        const int later = std::min(y + rows_ahead, out.rect.y + out.rect.height - 1);
        const Ahead ahead{(host::picked_at(down_, later) - source) * in.pitch, (later - y) * out.pitch};
        pick_row(pixel_at(in, format_, 0, source), row, ahead);
      }
      previous = source;
    }
  }

 private:
  int bytes(int pixels) const { return pixels * format_.pixel_bytes(); }
  int width() const { return static_cast<int>(columns_.size()); }

  void plan_shuffles(int input_width) {
    while (bytes(input_width) >= kBlock && bytes(width() - end_) >= kBlock) {
      const int first = end_;
      const auto fits = [&](int x) {
        return bytes(std::max(x - first, std::abs(columns_[x] - columns_[first])) + 1) <= kBlock;
      };
      while (end_ < width() && fits(end_)) ++end_;
      const int leftmost = std::min(columns_[first], columns_[end_ - 1]);
      Shuffle& shuffle =
          shuffles_.emplace_back(std::min(bytes(leftmost), bytes(input_width) - kBlock), bytes(first));
      for (int i = 0; i < bytes(end_ - first); ++i) {
        const int source = bytes(columns_[first + i / bytes(1)]) + i % bytes(1);
        shuffle.bytes[i] = static_cast<std::uint8_t>(source - shuffle.from);
      }
    }
  }

  void pick_row(const std::byte* in, std::byte* out, Ahead ahead) const {
    const auto one_by_one = [&](int first, int end) {
      for (int x = first; x < end; ++x)
        std::memcpy(out + bytes(x), columns_[x] == kOutside ? fill_.data() : in + bytes(columns_[x]),
                    bytes(1));
    };
    one_by_one(0, first_);
    shuffle_row(shuffles_, in, out, ahead);
    if (shuffles_.empty() && first_ < end_)
      stream_bytes(in + bytes(columns_[first_]), out + bytes(first_), bytes(end_ - first_), ahead);
    one_by_one(end_, width());
  }

  Axis down_;
  Format format_;
  std::array<std::byte, 16> fill_;
  std::vector<int> columns_;
  int first_ = 0;  // The pixels up to `end_` are shuffled, or else copied in one piece.
  int end_ = 0;
  std::vector<Shuffle> shuffles_;
};

}  // namespace

std::unique_ptr<const Resizer> picking_resizer(const Resizing& how, Format format, Size out) {
  return std::make_unique<PickingResizer>(how, format, out);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
