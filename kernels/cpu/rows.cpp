#include "kernels/cpu/rows.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/border.hpp"

namespace halotile::kernels::cpu {

Source::Source(const Job& job, const Pass& pass, const Term& term, Rect tile, Scratch& scratch)
    : job_(job),
      format_(pass.in),
      mode_(std::get<Linear>(pass.operation).border.mode),
      area_{tile.x - term.anchor.x, tile.y - term.anchor.y, tile.width + term.size.width - 1,
            tile.height + term.size.height - 1},
      left_(std::max(0, -area_.x)),
      right_(std::max(0, area_.x + area_.width - job.image.width)),
      outer_columns_(scratch.take<int>(left_ + right_)),
      outer_(scratch.take<std::byte>(outer_columns_.size() * format_.pixel_bytes())) {
  for (int i = 0; i < left_ + right_; ++i) {
    const int x = i < left_ ? area_.x + i : job.image.width + i - left_;
    outer_columns_[i] = border_index(x, job.image.width, mode_) - job.in.rect.x;
  }
  if (mode_ != Border::constant) return;
  with_sample_type(format_.type, [&]<class Sample>(Sample) {
    const std::span<Sample> samples = scratch.take<Sample>(row_samples());
    std::ranges::fill(samples, static_cast<Sample>(std::get<Linear>(pass.operation).border.value));
    constant_ = std::as_writable_bytes(samples);
  });
}

std::array<Source::Piece, 3> Source::next_row() {
  const int channels = format_.channels;
  const int y = area_.height-- > 0 ? border_index(area_.y++, job_.image.height, mode_) : kOutside;
  if (y == kOutside) return {Piece{constant_.data(), 0, constant_.empty() ? 0 : row_samples()}};

  const std::byte* left = constant_.data();
  const std::byte* right = constant_.data();
  if (mode_ != Border::constant) {
    gather(pixel_at(job_.in, format_, job_.in.rect.x, y), outer_columns_, outer_.data());
    left = outer_.data();
    right = left + std::ptrdiff_t{left_} * format_.pixel_bytes();
  }
  const int inside = area_.width - left_ - right_;
  return {Piece{left, 0, left_ * channels},
          Piece{pixel_at(job_.in, format_, area_.x + left_, y), left_ * channels, inside * channels},
          Piece{right, (left_ + inside) * channels, right_ * channels}};
}

void Source::gather(const std::byte* row, std::span<const int> columns, std::byte* to) const {
  with_sample_type(format_.type, [&, channels = format_.channels]<class Sample>(Sample) {
    const auto* from = reinterpret_cast<const Sample*>(row);
    for (int channel = 0; channel < channels; ++channel) {
      Sample* next = reinterpret_cast<Sample*>(to) + channel;
      for (const int column : columns) {
        *next = from[column * channels + channel];
        next += channels;
      }
    }
  });
}

}  // namespace halotile::kernels::cpu
