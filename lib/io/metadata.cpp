#include "metadata.hpp"

#include <libexif/exif-data.h>

#include <memory>
#include <new>
#include <string>
#include <utility>

#include "bytes.hpp"

namespace halotile::io {

int exif_orientation(std::string_view exif) {
  const std::string block = std::string(exif.starts_with(kExifHeader) ? "" : kExifHeader).append(exif);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(unsigned_data(block), block.size()), exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < 2) return 1;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  const ExifLong value = entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order)
                                                           : exif_get_short(entry->data, order);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

ConstView upright(ConstView stored, int orientation) {
  if (orientation >= 5) {
    std::swap(stored.shape.width, stored.shape.height);
    std::swap(stored.pixel_stride, stored.row_stride);
  }
  const int mirror = (orientation - 1) % 4;  // None, across, both ways, down.
  if (mirror == 1 || mirror == 2) {
    stored.data = stored.address(stored.shape.width - 1, 0);
    stored.pixel_stride = -stored.pixel_stride;
  }
  if (mirror >= 2) {
    stored.data = stored.address(0, stored.shape.height - 1);
    stored.row_stride = -stored.row_stride;
  }
  return stored;
}

bool describes(std::string_view profile, std::string_view colour_space) {
  constexpr std::size_t kHeaderBytes = 128;
  constexpr std::size_t kColourSpaceAt = 16;
  return profile.size() >= kHeaderBytes && profile.substr(kColourSpaceAt, 4) == colour_space;
}

std::string_view fitting_profile(const Metadata& metadata, int channels) {
  const std::string_view profile = metadata.icc_profile;
  return describes(profile, channels >= 3 ? "RGB " : "GRAY") ? profile : std::string_view();
}

}  // namespace halotile::io
