#include "lib/compare/residuals.hpp"

#include <algorithm>
#include <functional>

#include "lib/compare/pair.hpp"

namespace halotile::comparing {

std::string residuals(const ConstView& image) {
  const HostImage rows(image, ChannelOrder::rgb);
  const std::ptrdiff_t row_bytes = image.shape.row_bytes();
  const std::ptrdiff_t pixel_bytes = image.shape.pixel_bytes();
  std::string bytes(row_bytes * image.shape.height, '\0');
  for (int y = 0; y < image.shape.height; ++y) {
    const char* row = rows.view().row<char>(y);
    char* rest = std::copy_n(row, pixel_bytes, &bytes[y * row_bytes]);
    std::transform(row + pixel_bytes, row + row_bytes, row, rest, std::minus<char>());
  }
  return bytes;
}

std::string residuals(const ConstView& image, const ConstView& base) {
  const HostImage rows(image, ChannelOrder::rgb);
  const HostImage base_rows(base, ChannelOrder::rgb);
  const std::ptrdiff_t row_bytes = image.shape.row_bytes();
  std::string bytes(row_bytes * image.shape.height, '\0');
  for (int y = 0; y < image.shape.height; ++y) {
    const char* row = rows.view().row<char>(y);
    std::transform(row, row + row_bytes, base_rows.view().row<char>(y), &bytes[y * row_bytes],
                   std::minus<char>());
  }
  return bytes;
}

}  // namespace halotile::comparing
