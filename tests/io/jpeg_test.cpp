#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;

constexpr int kExifMarker = 0xe1;

class Jpeg : public WithFolder {
 protected:
  std::string noise() const { return encode("jpg", random_image({96, 64, 3})); }
};

std::string with_orientation(const std::string& jpeg, int orientation) {
  return with_segment(jpeg, kExifMarker, "Exif" + big(0, 2) + exif_with_orientation(orientation));
}

TEST_F(Jpeg, QualityTradesSizeForFidelity) {
  for (const int channels : {1, 3}) {
    const Frame image = random_image({320, 240, channels});
    const std::string best = encode("jpg", image, {.quality = 100});
    EXPECT_TRUE(within(decode(best).frame, image, 4));
    EXPECT_LT(encode("jpg", image, {.quality = 30}).size(), best.size() / 3);
    EXPECT_THROW(encode("jpg", image, {.quality = 0}), InvalidArgument);
  }
}

TEST_F(Jpeg, ASidewaysPhotographIsTurnedOnce) {
  const Frame stored = drawn_image({16, 8}, [](int x, int, int) { return x < 8 ? 0 : 255; });
  const Picture picture = decode(with_orientation(encode("jpg", stored), 6));
  const Frame upright = drawn_image({8, 16}, [](int, int y, int) { return y < 8 ? 0 : 255; });
  EXPECT_TRUE(within(picture.frame, upright, 1));
  EXPECT_EQ(picture.info.orientation, 6);

  const Picture again = decode(encode("jpg", picture.frame, {.metadata = picture.info.metadata}));
  EXPECT_TRUE(within(again.frame, upright, 1));
}

TEST_F(Jpeg, CosmeticFaultsDoNotMatter) {
  const std::string clean = noise();
  const std::size_t scan = clean.find("\xff\xda");
  std::string no_spectral_end = clean;
  ASSERT_EQ(no_spectral_end[scan + 12], 63);
  no_spectral_end[scan + 12] = 0;

  for (const std::string& file :
       {no_spectral_end, std::string(clean).insert(scan, "stray bytes between two segments"),
        std::string(clean).insert(clean.size() - 2, 300, '\0'),
        std::string(clean).insert(clean.size() - 2, "stray"), clean + std::string(100, '\0'),
        with_orientation(clean, 0), with_orientation(clean, 9),
        with_segment(clean, kExifMarker, "Exif" + big(0, 2) + "broken")}) {
    const Picture picture = decode(file);
    EXPECT_TRUE(same_bytes(picture.frame, decode(clean).frame));
    EXPECT_FALSE(picture.info.attachments);
  }
}

TEST_F(Jpeg, LostOrSurplusDataIsAnError) {
  const std::string clean = noise();
  const std::size_t middle = clean.size() / 2;
  EXPECT_THAT(refusal(clean.substr(0, middle) + "\xff\xd9"), HasSubstr("corrupt"));
  EXPECT_THAT(refusal(std::string(clean).erase(middle, 1000)), HasSubstr("corrupt"));
  EXPECT_THAT(refusal(std::string(clean).insert(middle, clean, middle, 1000)), HasSubstr("corrupt"));
}

TEST_F(Jpeg, WhatACameraAttachesIsReported) {
  const std::string photo = with_orientation(noise(), 1);
  EXPECT_TRUE(decode(photo + noise()).info.attachments);
  EXPECT_TRUE(decode(photo + big(24) + "ftypmp42").info.attachments);
}

TEST_F(Jpeg, KeepsTheShapeOfPixels) {
  for (const Resolution& given :
       {Resolution{1.5, 1, Resolution::none}, Resolution{2e6, 1e6, Resolution::none}}) {
    const std::string file = encode("jpg", flat_image({1, 1}, 0), {.metadata = {.resolution = given}});
    const Resolution kept = decode(file).info.metadata.resolution.value_or(Resolution{1, 1});
    EXPECT_EQ(kept.x / kept.y, given.x / given.y);
  }
}

TEST_F(Jpeg, ProfilesTravelWhereTheyFitTheChannels) {
  for (const char* extension : {"jpg", "png"}) {
    for (const int channels : {1, 3}) {
      const Frame image = random_image({5, 4, channels});
      const auto carried = [&](const std::string& profile) {
        return decode(encode(extension, image, {.metadata = {profile}})).info.metadata.icc_profile;
      };
      const std::string fitting = icc_profile(channels == 1 ? "GRAY" : "RGB ", 150000);  // Three segments.
      EXPECT_TRUE(carried(fitting) == fitting) << extension << channels;
      EXPECT_TRUE(carried(icc_profile(channels == 1 ? "RGB " : "GRAY")).empty()) << extension << channels;
    }
  }
}

}  // namespace
}  // namespace halotile::test
