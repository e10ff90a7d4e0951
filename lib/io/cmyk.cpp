#include "cmyk.hpp"

#include <lcms2.h>

#include <limits>
#include <memory>
#include <utility>

#include "halotile/error.hpp"
#include "metadata.hpp"

namespace halotile::io {
namespace {

/// Ideal inks, each of which absorbs one primary.
template <class Sample>
void convert_plainly(const ConstView& inks, bool inverted, const View& rgb) {
  constexpr std::uint32_t kWhite = std::numeric_limits<Sample>::max();
  const auto light = [&](std::uint32_t ink) { return inverted ? ink : kWhite - ink; };
  for (int y = 0; y < rgb.shape.height; ++y) {
    const Sample* from = inks.row<Sample>(y);
    Sample* to = rgb.row<Sample>(y);
    for (int x = 0; x < rgb.shape.width; ++x, from += 4) {
      for (int i = 0; i < 3; ++i) *to++ = (light(from[i]) * light(from[3]) + kWhite / 2) / kWhite;
    }
  }
}

void convert_by_profile(const ConstView& inks, bool inverted, std::string_view icc, const View& rgb) {
  using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
  const Profile press(cmsOpenProfileFromMem(icc.data(), icc.size()), cmsCloseProfile);
  const Profile screen(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const bool deep = inks.shape.type == Type::u16;
  const cmsUInt32Number stored = (deep ? TYPE_CMYK_16 : TYPE_CMYK_8) | FLAVOR_SH(inverted ? 1 : 0);
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      press && screen ? cmsCreateTransform(press.get(), stored, screen.get(), deep ? TYPE_RGB_16 : TYPE_RGB_8,
                                           INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_BLACKPOINTCOMPENSATION)
                      : nullptr,
      cmsDeleteTransform);
  if (!transform) throw FileError("its CMYK profile is corrupt, so its colours are unknown");
  for (int y = 0; y < rgb.shape.height; ++y) {
    cmsDoTransform(transform.get(), inks.address(0, y), rgb.address(0, y), rgb.shape.width);
  }
}

}  // namespace

void convert_cmyk(Decoding& file, bool inverted) {
  const Frame inks = std::move(file.frame);
  const Shape& shape = inks.shape();
  const View rgb = file.allocate(shape.width, shape.height, 3, shape.type);
  const std::string profile = std::exchange(file.info.metadata.icc_profile, {});
  if (describes(profile, "CMYK")) return convert_by_profile(inks, inverted, profile, rgb);
  (shape.type == Type::u8 ? convert_plainly<std::uint8_t> : convert_plainly<std::uint16_t>)(inks, inverted,
                                                                                            rgb);
}

}  // namespace halotile::io
