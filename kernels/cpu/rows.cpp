#include "kernels/cpu/rows.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/border.hpp"

namespace halotile::kernels::cpu {
namespace {

template <std::size_t kPixelBytes>
void gather(const std::byte* row, std::span<const int> columns, std::byte* to) {
  for (const int column : columns) {
    std::memcpy(to, row + column * kPixelBytes, kPixelBytes);
    to += kPixelBytes;
  }
}

auto gather_for(Format format) {
  return with_sample_type(format.type, [&]<class Sample>(Sample) {
    constexpr std::size_t kBytes = sizeof(Sample);
    constexpr std::array kGathers{&gather<kBytes>, &gather<2 * kBytes>, &gather<3 * kBytes>,
                                  &gather<4 * kBytes>};
    return kGathers.at(format.channels - 1);
  });
}

}  // namespace

Source::Source(const Job& job, Format format, const Border& border, Size window, Point anchor, Rect tile,
               Scratch& scratch)
    : job_(job),
      format_(format),
      mode_(border.mode),
      area_{tile.x - anchor.x, tile.y - anchor.y, tile.width + window.width - 1,
            tile.height + window.height - 1},
      y_(area_.y),
      left_(std::max(0, -area_.x)),
      right_(std::max(0, area_.x + area_.width - job.image.width)),
      gather_(gather_for(format_)),
      outer_columns_(scratch.take<int>(left_ + right_)),
      outer_(scratch.take<std::byte>((outer_columns_.size() * format_.channels + kOverhang) *
                                     size_of(format_.type))) {
  for (int i = 0; i < left_ + right_; ++i) {
    const int x = i < left_ ? area_.x + i : job.image.width + i - left_;
    outer_columns_[i] = border_index(x, job.image.width, mode_) - job.in.rect.x;
  }
  if (mode_ != Border::constant) return;
  with_sample_type(format_.type, [&]<class Sample>(Sample) {
    const std::span<Sample> samples = scratch.take<Sample>(row_samples() + kOverhang);
    std::ranges::fill(samples.first(row_samples()), static_cast<Sample>(border.value));
    constant_ = std::as_writable_bytes(samples);
  });
}

Source::Row Source::next_row() {
  const int y = border_index(y_, job_.image.height, mode_);
  y_ = std::min(y_ + 1, area_.y + area_.height - 1);
  if (y == kOutside) return pieces_of(constant_.data());

  const std::byte* inside = pixel_at(job_.in, format_, area_.x + left_, y);
  if (mode_ == Border::constant || !meets_side()) return row_of(constant_.data(), inside, constant_.data());
  gather_(pixel_at(job_.in, format_, job_.in.rect.x, y), outer_columns_, outer_.data());
  return row_of(outer_.data(), inside, outer_.data() + std::ptrdiff_t{left_} * format_.pixel_bytes());
}

Source::Row Source::row_of(const std::byte* left, const std::byte* inside, const std::byte* right) const {
  const int channels = format_.channels;
  return {Piece{left, left_ * channels, true}, Piece{inside, (area_.width - left_ - right_) * channels},
          Piece{right, right_ * channels, true}};
}

Lookahead::Lookahead(const Window<const std::byte>& window, Format format, Rect area, int sweeps)
    : pitch_(window.pitch), pace_((size_of(format.type) << kPaceBits) / sweeps) {
  const Rect held = window.rect;
  const Point first{std::max(area.x, held.x), std::max(area.y, held.y)};
  row_bytes_ =
      std::ptrdiff_t{std::min(area.x + area.width, held.x + held.width) - first.x} * format.pixel_bytes();
  rows_ = std::min(area.y + area.height, held.y + held.height) - first.y;
  if (rows_ > 0) row_ = pixel_at(window, format, first.x, first.y);
}

}  // namespace halotile::kernels::cpu
