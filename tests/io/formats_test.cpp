// What holds for every format.
#include <random>

#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Formats = WithFolder;

constexpr const char* kWritten[] = {"png", "jpg", "npy",  "ppm", "bmp", "tga",
                                    "hdr", "tif", "webp", "pam", "pfm"};

Frame picture_for(std::string_view extension) {
  const Shape shape{19, 7, 3, extension == "hdr" || extension == "pfm" ? Type::f32 : Type::u8};
  return drawn_image(shape, [](int x, int y, int channel) { return (x * 37 + y * 11 + channel * 90) % 256; });
}

TEST_F(Formats, LosslessOnesGiveBackEverySample) {
  struct Case {
    const char* extension;
    std::vector<Type> types;
    std::vector<int> channels;
  };
  const Case cases[] = {{"png", {Type::u8, Type::u16}, {1, 2, 3, 4}},
                        {"npy", {Type::u8, Type::u16, Type::s16, Type::f32}, {1, 2, 3, 4}},
                        {"pnm", {Type::u8, Type::u16}, {1, 3}},
                        {"tif", {Type::u8, Type::u16, Type::s16, Type::f32}, {1, 2, 3, 4}},
                        {"pam", {Type::u8, Type::u16}, {1, 2, 3, 4}},
                        {"pfm", {Type::f32}, {1, 3}},
                        {"webp", {Type::u8}, {3, 4}},
                        {"bmp", {Type::u8}, {3, 4}},
                        {"tga", {Type::u8}, {1, 2, 3, 4}}};
  for (const auto& [extension, types, channel_counts] : cases) {
    for (const Type type : types) {
      for (const int channels : channel_counts) {
        for (const Size size : {Size{1, 1}, Size{1, 9}, Size{131, 1}, Size{67, 35}}) {
          const Frame image = random_image({size.width, size.height, channels, type});
          EXPECT_TRUE(same_bytes(decode(encode(extension, image)).frame, image))
              << extension << ' ' << to_string(image.shape());
        }
      }
    }
  }
}

TEST_F(Formats, AreKnownByContentAndNotByName) {
  for (const char* extension : kWritten) {
    const Frame image = picture_for(extension);
    const Picture picture = read_picture(save("misnamed.gif", encode(extension, image)));
    EXPECT_EQ(picture.info.format, format_of_extension(extension));
    EXPECT_EQ(picture.info.shape, image.shape());
    EXPECT_TRUE(within(picture.frame, image, picture.info.format == FileFormat::jpeg ? 40 : 0)) << extension;
  }
}

TEST_F(Formats, AFileCutAnywhereIsAnErrorThatNamesIt) {
  for (const char* extension : kWritten) {
    const std::string whole = encode(extension, picture_for(extension));
    for (std::size_t size = 0; size < whole.size(); ++size) {
      ASSERT_THAT([&] { decode(whole.substr(0, size)); }, ThrowsMessage<FileError>(HasSubstr("/sample: ")))
          << extension << ", " << size << " of " << whole.size() << " bytes";
    }
  }
}

TEST_F(Formats, DamageGivesAPictureOrATypedError) {
  std::mt19937 random(1);
  for (const char* extension : kWritten) {
    const std::string whole = encode(extension, picture_for(extension));
    for (int round = 0; round < 300; ++round) {
      std::string damaged = whole;
      damaged[random() % (round % 2 == 0 ? 64 : whole.size()) % whole.size()] = static_cast<char>(random());
      try {
        const Picture picture = decode(damaged, {.max_pixels = 10000});
        EXPECT_EQ(picture.frame.shape(), picture.info.shape);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("/sample: "));
      }
    }
  }
}

TEST_F(Formats, KeepToThePixelLimit) {
  for (const char* extension : kWritten) {
    const std::string file = encode(extension, picture_for(extension));
    EXPECT_NO_THROW(decode(file, {.max_pixels = 133})) << extension;
    EXPECT_THAT([&] { decode(file, {.max_pixels = 132}); },
                ThrowsMessage<LimitExceeded>(AllOf(HasSubstr("19x7"), HasSubstr("132"))))
        << extension;
  }
  EXPECT_THAT(refusal("P5 1048577 1 255 "), HasSubstr("limit for a side is 1048576"));
  EXPECT_THAT(refusal("P6 1000000 1000000 255 "), HasSubstr("limit is 1073741824"));
  EXPECT_THAT(refusal("P5 0 5 255 "), HasSubstr("0x5"));
}

TEST_F(Formats, ImagesSavedOneAfterAnotherAreNotDropped) {
  for (const char* extension : {"png", "jpg", "npy", "ppm", "webp", "pam", "pfm"}) {
    const std::string one = encode(extension, picture_for(extension));
    EXPECT_THAT(refusal(std::string(one).append(one).append(one)), HasSubstr("holds 3 images")) << extension;
    EXPECT_EQ(inspect(path("sample")).images, 3) << extension;
  }
}

TEST_F(Formats, WhatIsNoImageIsNamedForWhatItIs) {
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
  EXPECT_THAT(refusal("<html><body>404 Not Found</body></html>"), HasSubstr("none of the formats"));
  EXPECT_THAT([&] { read(path("")); }, ThrowsMessage<FileError>(HasSubstr("folder")));
  EXPECT_THAT([&] { read(path("absent.png")); },
              ThrowsMessage<FileError>(HasSubstr("absent.png: No such file")));
}

}  // namespace
}  // namespace halotile::test
