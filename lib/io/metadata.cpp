#include "metadata.hpp"

#include <utility>

namespace halotile::io {

ConstView upright(ConstView stored, int orientation) {
  if (is_sideways(orientation)) {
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

std::optional<Resolution> resolution_of(double x, double y, int unit) {
  const auto usable = [](double value) { return value > 1e-9 && value < 1e9; };
  if (!usable(x) || !usable(y) || unit < Resolution::none || unit > Resolution::centimetre) return {};
  if (unit == Resolution::none && x == 1 && y == 1) return {};
  return Resolution{x, y, static_cast<Resolution::Unit>(unit)};
}

Resolution in_unit(const Resolution& resolution, Resolution::Unit unit) {
  if (resolution.unit == Resolution::none || resolution.unit == unit) return resolution;
  const double scale = unit == Resolution::inch ? 2.54 : 1 / 2.54;
  return {resolution.x * scale, resolution.y * scale, unit};
}

}  // namespace halotile::io
