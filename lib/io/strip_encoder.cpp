#include "strip_encoder.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cstring>

#include "kernels/cpu/schedule.hpp"

namespace halotile::io {
namespace {

constexpr std::ptrdiff_t kStripBytes = 1 << 18;
constexpr std::ptrdiff_t kMargin = 16;  // The largest pixel.
constexpr int kMostThreads = 32;

}  // namespace

void StripEncoder::start(const Shape& shape, int threads) {
  shape_ = shape;
  strip_rows_ =
      static_cast<int>(std::clamp<std::ptrdiff_t>(kStripBytes / shape.row_bytes(), 1, shape.height));
  threads_ = threads > 0 ? threads : kernels::cpu::default_threads();
  next_row_ = used_ = 0;
  slots_.clear();
  slots_.resize(threads_ == 1 ? 1 : 2 * std::min(threads_, kMostThreads));
}

void StripEncoder::write(const ConstView& rows) {
  for (int y = 0; y < rows.shape.height; ++y) {
    if (next_row_ % strip_rows_ == 0) open_strip();
    const Strip& strip = slots_[used_ - 1].strip;
    std::byte* row = strip.rows.address(0, next_row_++ - strip.top);
    std::memcpy(row, rows.address(0, y), shape_.row_bytes());
    previous_row_ = row;
    if (next_row_ == shape_.height || (next_row_ % strip_rows_ == 0 && used_ == std::ssize(slots_))) flush();
  }
}

void StripEncoder::open_strip() {
  auto& [strip, memory] = slots_[used_++];
  const std::ptrdiff_t pitch = kMargin + shape_.row_bytes();
  memory.resize(pitch * (1 + strip_rows_));
  Shape shape = shape_;
  shape.height = std::min(strip_rows_, shape_.height - next_row_);
  strip.top = next_row_;
  strip.last = next_row_ + shape.height == shape_.height;
  strip.rows = View(memory.data() + pitch + kMargin, shape, pitch);
  strip.compressed.clear();
  if (next_row_ > 0) std::memcpy(strip.rows.address(0, -1), previous_row_, shape_.row_bytes());
}

void StripEncoder::flush() {
  if (used_ == 1) {
    compress(slots_[0].strip);
  } else {
    kernels::cpu::with_threads(
        threads_, [&] { tbb::parallel_for(0, used_, [&](int i) { compress(slots_[i].strip); }); });
  }
  for (int i = 0; i < used_; ++i) emit(slots_[i].strip);
  used_ = 0;
}

}  // namespace halotile::io
