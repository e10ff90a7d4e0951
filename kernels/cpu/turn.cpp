#include "kernels/cpu/turn.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/cpu/repack.hpp"
#include "kernels/cpu/tiles.hpp"

namespace halotile::kernels::cpu {
namespace {

/// Whether a row of the matrix gives only whole positions from 0 to `length` - 1.
bool stays_on_pixels(std::span<const float, 3> row, Rect out, int length) {
  const auto is_whole = [](float value) { return std::abs(value) < kFarthest && value == std::floor(value); };
  const double across = static_cast<double>(row[0]) * (out.width - 1);
  const double down = static_cast<double>(row[1]) * (out.height - 1);
  return std::ranges::all_of(row, is_whole) && row[2] + std::min(across, 0.0) + std::min(down, 0.0) >= 0 &&
         row[2] + std::max(across, 0.0) + std::max(down, 0.0) < length;
}

}  // namespace

bool run_as_turn(const Warping& how, const Job& job, Format format, int threads) {
  const std::span matrix(how.matrix);
  // In f32, a NaN beside the pixel counts even with a weight of 0.
  if (how.map != Warping::affine || (format.type == Type::f32 && how.taps > 1) ||
      !stays_on_pixels(matrix.first<3>(), job.out.rect, how.image.width) ||
      !stays_on_pixels(matrix.subspan<3, 3>(), job.out.rect, how.image.height)) {
    return false;
  }
  const int bytes = format.pixel_bytes();
  const auto column = [&](int i) {
    return static_cast<std::ptrdiff_t>(matrix[i]) * bytes +
           static_cast<std::ptrdiff_t>(matrix[3 + i]) * job.in.pitch;
  };
  const Strided<const std::byte> from{job.in.data + column(2), column(0), column(1)};
  for_each_tile(job.out.rect, {.widest = job.out.rect.width, .pixel_cycles = 2}, threads,
                [&](Rect tile) { repack(from, {job.out.data, bytes, job.out.pitch}, tile, bytes); });
  return true;
}

}  // namespace halotile::kernels::cpu
