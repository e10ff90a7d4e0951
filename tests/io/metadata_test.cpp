// The EXIF data is put together by hand, big-endian, and found again by a reader of the tests' own.
#include <map>

#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kFormats[] = {"jpg", "png", "tif", "webp"};

enum Tag : std::uint16_t {
  kMake = 0x10f,
  kOrientation = 0x112,
  kResolutionX = 0x11a,
  kResolutionY = 0x11b,
  kThumbnail = 0x201,
  kXmp = 0x2bc,
  kExposure = 0x829a,
  kPhoto = 0x8769,
  kGps = 0x8825,
  kMakerNote = 0x927c,
  kComment = 0x9286,
  kWidth = 0xa002,
  kHeight = 0xa003,
  kPrivate = 0xc000,
};

struct Entry {
  int tag;
  int kind;
  std::string value;
};

Entry number(int tag, std::uint32_t value) { return {tag, 4, big(value)}; }
Entry fraction(int tag, int above, int below) { return {tag, 5, big(above) + big(below)}; }

/// Returns its offset.
std::uint32_t add_directory(std::string& data, const std::vector<Entry>& entries, std::uint32_t next = 0) {
  std::string directory = big(entries.size(), 2);
  for (const auto& [tag, kind, value] : entries) {
    directory += big(tag, 2) + big(kind, 2) + big(value.size() / (kind == 5 ? 8 : kind == 4 ? 4 : 1));
    directory += value.size() == 4 ? value : big(data.size());
    data += value;
  }
  data += directory + big(next);
  return data.size() - directory.size() - 4;
}

/// Of a sideways photograph, with "secret" wherever cameras keep a preview.
std::string camera_exif(const std::string& comment = "a comment") {
  std::string data = "MM" + big(42, 2) + big(0) + "secret";
  const std::uint32_t thumbnail = add_directory(data, {number(kThumbnail, 8)});
  const std::uint32_t gps = add_directory(data, {{18, 2, "WGS-84"}});
  const std::uint32_t photo = add_directory(data, {fraction(kExposure, 1, 250),
                                                   {kMakerNote, 7, "secret"},
                                                   {kComment, 7, comment},
                                                   number(kWidth, 16),
                                                   number(kHeight, 8),
                                                   {kPrivate, 7, std::string(1000, ' ') + "secret"}});
  const std::uint32_t main = add_directory(data,
                                           {{kMake, 2, "Camera Works"},
                                            number(kOrientation, 6),
                                            fraction(kResolutionX, 300, 1),
                                            fraction(kResolutionY, 300, 2),
                                            {kXmp, 1, "secret"},
                                            number(kPhoto, photo),
                                            number(kGps, gps)},
                                           thumbnail);
  return data.replace(4, 4, big(main));
}

/// The values in the first and the photograph's directory of little-endian data; long ones as offsets.
std::map<int, std::uint32_t> tags_in(std::string_view file) {
  const std::string_view data = file.substr(file.find("II*"));
  const auto at = [&](std::size_t offset, std::size_t width) {
    std::uint32_t value = 0;
    data.copy(reinterpret_cast<char*>(&value), width, offset);
    return value;
  };
  std::map<int, std::uint32_t> tags;
  const auto add = [&](std::size_t offset) {
    for (std::size_t i = 0; i < at(offset, 2); ++i)
      tags[static_cast<int>(at(offset + 2 + 12 * i, 2))] = at(offset + 10 + 12 * i, 4);
  };
  add(at(4, 4));
  add(tags.at(kPhoto));
  return tags;
}

class Tagging : public WithFolder {
 protected:
  std::string photograph(const std::string& exif) const {
    std::string jpeg = encode("jpg", image_);
    jpeg = with_segment(jpeg, 0xe0, "JFXX" + big(0x10, 2) + "secret");
    jpeg = with_segment(jpeg, 0xe1, "http://ns.adobe.com/xap/1.0/" + big(0, 1) + "<xmpGImg:image>secret");
    jpeg = with_segment(jpeg, 0xe2, "MPF" + big(0, 1) + "secret");
    jpeg = with_segment(jpeg, 0xed, "Photoshop 3.0" + big(0, 1) + "8BIM" + big(0x40c, 2) + "secret");
    return with_segment(jpeg, 0xe1, "Exif" + big(0, 2) + exif) + "\xff\xd8\xff secret";
  }

  const Frame image_ = random_image({16, 8, 3});
};

TEST_F(Tagging, ExifGoesFromAnyFormatToAnyWithTrueTagsAndNoPreview) {
  const Picture original = decode(photograph(camera_exif()));
  for (const char* first : kFormats) {
    const Picture between = decode(encode(first, original.frame, {.metadata = original.info.metadata}));
    EXPECT_EQ(between.frame.shape(), (Shape{8, 16, 3})) << first;
    EXPECT_EQ(between.info.metadata.resolution, (Resolution{150, 300})) << first;
    for (const char* second : kFormats) {
      SCOPED_TRACE(std::string(first) + " to " + second);
      const std::string file =
          encode(second, between.frame.view().crop({0, 0, 5, 7}), {.metadata = between.info.metadata});
      EXPECT_THAT(file, AllOf(HasSubstr("Camera Works"), HasSubstr("WGS-84"), HasSubstr("a comment"),
                              HasSubstr(little(1) + little(250)), Not(HasSubstr("secret"))));
      std::map<int, std::uint32_t> tags = tags_in(file);
      EXPECT_LE(tags[kOrientation], 1);
      EXPECT_EQ(tags[kWidth], 5);
      EXPECT_EQ(tags[kHeight], 7);
    }
  }
}

TEST_F(Tagging, TheCallersOwnExifIsCleanedToo) {
  for (const char* format : kFormats) {
    const std::string file = encode(format, image_, {.metadata = {.exif = camera_exif()}});
    EXPECT_THAT(file, AllOf(HasSubstr("Camera Works"), Not(HasSubstr("secret")))) << format;
    EXPECT_EQ(decode(file).info.orientation, 1) << format;
  }
}

TEST_F(Tagging, DamagedExifNeverCostsThePicture) {
  const std::string exif = camera_exif();
  for (std::size_t at = 0; at < exif.size(); ++at) {
    if (exif[at] == ' ') continue;
    for (const std::string& damaged : {exif.substr(0, at), std::string(exif).replace(at, 1, "\xff")}) {
      const Picture picture = read_picture({photograph(damaged), "damaged"});
      EXPECT_EQ(decode(encode("tif", picture.frame, {.metadata = picture.info.metadata})).info.shape,
                picture.info.shape);
    }
  }
}

TEST_F(Tagging, WhatOverflowsAJpegSegmentIsLeftOut) {
  const std::string file =
      encode("jpg", image_, {.metadata = {.exif = camera_exif(std::string(65500, 'c'))}});
  EXPECT_THAT(decode(file).info.metadata.exif, AllOf(HasSubstr("Camera Works"), Not(HasSubstr("cccc"))));
}

TEST_F(Tagging, ResolutionIsKeptWithoutExifAndIsNotMadeUp) {
  for (const char* format : kFormats) {
    EXPECT_EQ(decode(encode(format, image_)).info.metadata.resolution, std::nullopt) << format;
    for (const Resolution& resolution : {Resolution{300, 72}, Resolution{40, 41, Resolution::centimetre}}) {
      const std::string file = encode(format, image_, {.metadata = {.resolution = resolution}});
      EXPECT_EQ(decode(file).info.metadata.resolution, resolution) << format;
    }
  }
  const WriteOptions print{.metadata = {.resolution = Resolution{300, 300}}};
  EXPECT_THAT(encode("png", image_, print), HasSubstr("pHYs" + big(11811) + big(11811) + big(1, 1)));
  EXPECT_THAT(encode("jpg", image_, print), HasSubstr(big(1, 1) + big(300, 2) + big(300, 2)));
}

TEST_F(Tagging, GoesIntoAJpegFromAnotherEncoder) {
  const std::string source = photograph(camera_exif());
  Metadata metadata = Reader({source, "source"}).info().metadata;
  metadata.icc_profile = icc_profile("RGB ", 100'000);
  write_jpeg(path("out.jpg"), with_segment(encode("jpg", image_), 0xe1, "its own"), image_.shape(), metadata);
  EXPECT_EQ(contents(path("out.jpg")), encode("jpg", image_, {.metadata = metadata}));
}

}  // namespace
}  // namespace halotile::test
