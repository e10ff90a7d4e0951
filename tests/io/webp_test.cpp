#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;

std::string chunk(std::string_view name, const std::string& data) {
  return std::string(name) + little(data.size()) + data + std::string(data.size() % 2, '\0');
}

class WebP : public WithFolder {
 protected:
  const Frame image_ = image_of({2, 1, 3}, {1, 2, 3, 4, 5, 6});
  const std::string size_ = little(1, 3) + little(0, 3);
  const std::string pixels_ = encode("webp", image_).substr(12);

  std::string extended(int flags, const std::string& chunks) const {
    return chunk("RIFF", "WEBP" + chunk("VP8X", little(flags) + size_) + chunks);
  }
};

TEST_F(WebP, IsTurnedUpright) {
  EXPECT_TRUE(same_bytes(decode(extended(8, pixels_ + chunk("EXIF", exif_with_orientation(8)))).frame,
                         image_of({1, 2, 3}, {4, 5, 6, 1, 2, 3})));
}

TEST_F(WebP, AnAnimationIsRefusedUnlessItHasOneFrame) {
  const std::string start = chunk("ANIM", std::string(6, '\0'));
  const std::string frame = chunk("ANMF", std::string(6, '\0') + size_ + little(100) + pixels_);
  EXPECT_TRUE(same_bytes(decode(extended(2, start + frame)).frame, image_));
  EXPECT_THAT(refusal(extended(2, start + frame + frame)), HasSubstr("holds 2 images"));
  EXPECT_EQ(images_in(extended(2, start + frame + frame)).size(), 2);
}

TEST_F(WebP, KeepsTheProfile) {
  const std::string profile = icc_profile("RGB ");
  const Picture picture = decode(encode("webp", image_, {.metadata = {.icc_profile = profile}}));
  EXPECT_EQ(picture.info.metadata.icc_profile, profile);
  EXPECT_TRUE(same_bytes(picture.frame, image_));
}

TEST_F(WebP, StoresGreyAsRgbAndKeepsTransparentColour) {
  EXPECT_TRUE(same_bytes(decode(encode("webp", image_of({1, 1, 2}, {9, 0}))).frame,
                         image_of({1, 1, 4}, {9, 9, 9, 0})));
}

TEST_F(WebP, IsLossyOnlyWhenAskedFor) {
  const Frame noise = random_image({64, 64, 3});
  const std::string coarse = encode("webp", noise, {.quality = 20, .lossy = true});
  EXPECT_THAT(coarse, HasSubstr("VP8 "));
  EXPECT_LT(coarse.size(), encode("webp", noise, {.quality = 95, .lossy = true}).size());
  EXPECT_TRUE(same_bytes(decode(encode("webp", noise, {.quality = 20})).frame, noise));
}

TEST_F(WebP, RefusesASideThatItCannotHold) {
  EXPECT_NO_THROW(encode("webp", flat_image({16383, 1}, 0)));
  EXPECT_THROW(encode("webp", flat_image({16384, 1}, 0)), InvalidArgument);
}

}  // namespace
}  // namespace halotile::test
