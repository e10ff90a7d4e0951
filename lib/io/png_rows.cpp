#include "png_rows.hpp"

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <cstring>
#include <functional>
#include <span>
#include <utility>

#include "bytes.hpp"

namespace halotile::io {
namespace {

[[noreturn]] void throw_corrupt(std::string_view cause) {
  throw FileError(fmt::format("the PNG is corrupt ({})", cause));
}

/// The pixel's size is fixed so that the bytes on the left, which each one waits for, stay in registers.
template <Filter filter, std::size_t kPixelBytes>
void restore_pixels(std::span<const Byte> residuals, const Byte* above, Byte* __restrict row) {
  std::array<int, kPixelBytes> left{};
  std::array<int, kPixelBytes> corner{};
  for (std::size_t at = 0; at < residuals.size(); at += kPixelBytes) {
    for (std::size_t i = 0; i < kPixelBytes; ++i) {
      const int up = above[at + i];
      left[i] = row[at + i] = static_cast<Byte>(residuals[at + i] + predict<filter>(left[i], up, corner[i]));
      corner[i] = up;
    }
  }
}

template <Filter filter>
void restore(std::span<const Byte> residuals, const Byte* above, Byte* row, std::size_t pixel_bytes) {
  [&]<std::size_t... kSizes>(std::index_sequence<kSizes...>) {
    ((pixel_bytes == kSizes ? restore_pixels<filter, kSizes>(residuals, above, row) : void()), ...);
  }(std::index_sequence<1, 2, 3, 4, 6, 8>());
}

}  // namespace

PngRows::PngRows(std::vector<std::string_view> parts, const Shape& shape)
    : parts_(std::move(parts)),
      rows_left_(shape.height),
      stream_(std::make_unique<inflate_state>()),
      residuals_(1 + shape.row_bytes()),
      row_(shape.row_bytes()),
      above_(row_.size()) {
  isal_inflate_init(stream_.get());
  stream_->crc_flag = ISAL_ZLIB;
}

PngRows::~PngRows() = default;

std::size_t PngRows::inflate(Byte* to, std::size_t count) {
  stream_->next_out = to;
  stream_->avail_out = count;
  for (;;) {
    const int status = isal_inflate(stream_.get());
    if (status != ISAL_DECOMP_OK)
      throw_corrupt(status == ISAL_INCORRECT_CHECKSUM ? "IDAT: incorrect data check" : "IDAT: invalid data");
    if (stream_->avail_out == 0 || stream_->block_state == ISAL_BLOCK_FINISH)
      return count - stream_->avail_out;
    if (stream_->avail_in != 0) continue;
    if (next_part_ == parts_.size()) throw_corrupt("not enough image data");
    const std::string_view part = parts_[next_part_++];
    stream_->next_in = const_cast<Byte*>(unsigned_data(part));
    stream_->avail_in = part.size();
  }
}

void PngRows::read(const View& rows) {
  const std::size_t bytes = rows.shape.row_bytes();
  const std::size_t pixel_bytes = rows.shape.pixel_bytes();
  for (int y = 0; y < rows.shape.height; ++y) {
    if (inflate(residuals_.data(), 1 + bytes) != 1 + bytes) throw_corrupt("not enough image data");
    std::swap(row_, above_);
    const Byte* residuals = &residuals_[1];
    switch (residuals_[0]) {
      case kNone:
        std::memcpy(row_.data(), residuals, bytes);
        break;
      case kUp:
        std::transform(residuals, residuals + bytes, above_.data(), row_.data(), std::plus<Byte>());
        break;
      case kSub:
        restore<kSub>({residuals, bytes}, above_.data(), row_.data(), pixel_bytes);
        break;
      case kAverage:
        restore<kAverage>({residuals, bytes}, above_.data(), row_.data(), pixel_bytes);
        break;
      case kPaeth:
        restore<kPaeth>({residuals, bytes}, above_.data(), row_.data(), pixel_bytes);
        break;
      default:
        throw_corrupt("a row has a filter of no known kind");
    }
    copy_big_endian(bytes_at(row_.data(), bytes), rows.address(0, y), rows.shape.type);
  }
  rows_left_ -= rows.shape.height;
  if (rows_left_ == 0) finish();
}

/// Reaches the checksum. A little data beyond the last row does no harm.
void PngRows::finish() {
  constexpr std::size_t kMostSurplus = 1 << 16;
  std::vector<Byte> surplus(kMostSurplus + residuals_.size());
  if (inflate(surplus.data(), surplus.size()) == surplus.size()) throw_corrupt("far too much image data");
}

}  // namespace halotile::io
