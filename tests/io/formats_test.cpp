// What holds for every format.
#include <array>
#include <map>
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

TEST_F(Formats, BandsOfAnyHeightOnAnyThreadsGiveTheSameFileAndPixels) {
  for (const auto& [extension, type] : std::map<std::string, Type>{{"png", Type::u16},
                                                                   {"jpg", Type::u8},
                                                                   {"tif", Type::s16},
                                                                   {"ppm", Type::u16},
                                                                   {"npy", Type::f32},
                                                                   {"bmp", Type::u8}}) {
    // Noise above and a ramp below, which are compressed in different ways.
    Frame image = drawn_image({701, 803, 3, type}, [](int x, int y, int) { return (x + y) / 8; });
    copy(random_image({701, 300, 3, type}), image.view().crop({0, 0, 701, 300}));
    const std::string whole = encode(extension, image);
    const Frame expected = decode(whole).frame;
    EXPECT_TRUE(extension == "jpg" || same_bytes(expected, image)) << extension;
    for (const int rows : {1, 250}) {
      Writer writer(path("out." + extension));
      writer.begin(image.shape(), {.threads = rows == 1 ? 1 : 3});
      Reader reader({whole, "whole"});
      Frame read_back(image.shape());
      for (int top = 0; top < 803; top += rows) {
        const Rect band{0, top, 701, std::min(rows, 803 - top)};
        writer.write_rows(image.view().crop(band));
        reader.read_rows(read_back.view().crop(band));
      }
      writer.commit();
      EXPECT_TRUE(contents(path("out." + extension)) == whole) << extension << rows;
      EXPECT_TRUE(same_bytes(read_back, expected)) << extension << rows;
      EXPECT_THROW(reader.read_rows(read_back), InvalidArgument);
    }
  }
}

TEST_F(Formats, PagesOfDifferentShapesKeepTheirOrder) {
  const std::array pages = {random_image({5, 4, 3}), random_image({2, 9, 1, Type::u16}),
                            random_image({1, 1})};
  for (const char* name : {"out.tif", "out.pnm", "out.pam"}) {
    Writer writer(path(name), 3);
    for (const Frame& page : pages) {
      EXPECT_THROW(writer.commit(), InvalidArgument);
      writer.begin(page.shape());
      writer.write_rows(page);
    }
    writer.commit();
    const std::vector<Frame> found = images_in(contents(path(name)));
    ASSERT_EQ(found.size(), 3) << name;
    for (std::size_t i = 0; i < 3; ++i) EXPECT_TRUE(same_bytes(found[i], pages.at(i))) << name << i;
  }
  EXPECT_THAT([&] { Writer(path("out.png"), 3).begin({1, 1}); },
              testing::ThrowsMessage<InvalidArgument>(HasSubstr("3 images")));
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
