#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;

using Png = WithFolder;

enum ColourType : std::uint8_t { kGrey = 0, kRgb = 2, kPalette = 3, kGreyAndAlpha = 4 };

std::string header(int width, int height, int bits, ColourType colour, int interlace = 0) {
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR", big(width) + big(height) + bytes({bits, colour, 0, 0, interlace}));
}

/// Each row begins with its filter's number.
std::string pixels(std::initializer_list<int> rows) {
  return png_chunk("IDAT", deflated(bytes(rows))) + png_chunk("IEND", "");
}

std::string two_greys(const std::string& chunks) {
  return header(2, 1, 8, kGrey) + chunks + pixels({0, 10, 20});
}

std::string with_bad_checksum(std::string text) {
  text.back() ^= 1;
  return text;
}

TEST_F(Png, SixteenBitsAreBigEndian) {
  EXPECT_TRUE(same_bytes(decode(header(1, 1, 16, kGrey) + pixels({0, 0x12, 0x34})).frame,
                         image_of({1, 1, 1, Type::u16}, {0x1234})));
}

TEST_F(Png, FewBitsAreStretched) {
  EXPECT_TRUE(same_bytes(decode(header(4, 1, 2, kGrey) + pixels({0, 0b00011011})).frame,
                         image_of({4, 1}, {0, 85, 170, 255})));
}

TEST_F(Png, PalettesAndTransparencyAreExpanded) {
  const std::string start = header(2, 1, 8, kPalette) + png_chunk("PLTE", bytes({1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(same_bytes(decode(start + pixels({0, 1, 0})).frame, image_of({2, 1, 3}, {4, 5, 6, 1, 2, 3})));
  EXPECT_TRUE(same_bytes(decode(start + png_chunk("tRNS", bytes({9})) + pixels({0, 1, 0})).frame,
                         image_of({2, 1, 4}, {4, 5, 6, 255, 1, 2, 3, 9})));
  EXPECT_TRUE(same_bytes(decode(two_greys(png_chunk("tRNS", big(20, 2)))).frame,
                         image_of({2, 1, 2}, {10, 255, 20, 0})));
}

TEST_F(Png, TransparencyThatCannotBeReadIsAnErrorUnlessThereIsAlpha) {
  const std::string start = header(1, 1, 8, kPalette);
  const std::string palette = png_chunk("PLTE", bytes({1, 2, 3}));
  EXPECT_THAT(refusal(start + palette + png_chunk("tRNS", "ab") + pixels({0, 0})), HasSubstr("tRNS"));
  EXPECT_THAT(refusal(start + png_chunk("tRNS", "a") + palette + pixels({0, 0})), HasSubstr("tRNS"));
  EXPECT_EQ(refusal(header(1, 1, 8, kGreyAndAlpha) + png_chunk("tRNS", "ab") + pixels({0, 1, 2})), "");
}

TEST_F(Png, ColourChunksThatViewersIgnoreAreNotPassedOn) {
  std::string file = two_greys(png_chunk("sRGB", "abc"));
  file.insert(file.size() - png_chunk("IEND", "").size(), png_chunk("gAMA", big(45455)));
  EXPECT_THAT(decode(file).info.metadata.png_colour_chunks, testing::IsEmpty());
}

TEST_F(Png, InterlacedRowsFindTheirPlace) {
  EXPECT_TRUE(same_bytes(decode(header(2, 2, 8, kGrey, 1) + pixels({0, 1, 0, 2, 0, 3, 4})).frame,
                         image_of({2, 2}, {1, 2, 3, 4})));
}

TEST_F(Png, EveryFilterGivesWhatLibpngDoesHoweverTheDataIsCut) {
  for (const auto& [bits, colour] : {std::pair{8, kGrey}, {16, kGrey}, {8, kRgb}, {16, kRgb}}) {
    const int channels = colour == kRgb ? 3 : 1;
    const Frame noise = random_image({1 + 9 * channels * bits / 8, 20});
    std::string rows;
    for (const double value : samples_of(noise)) rows += static_cast<char>(static_cast<int>(value));
    for (int y = 0; y < 20; ++y)
      rows[std::size_t{1} * y * noise.shape().width] = static_cast<char>((y + 4) % 5);
    const std::string data = deflated(rows);
    const std::string start = header(9, 20, bits, colour);
    // With a transparent colour, libpng does the work.
    const Frame with_alpha = decode(start + png_chunk("tRNS", std::string(std::size_t{2} * channels, '\0')) +
                                    png_chunk("IDAT", data) + png_chunk("IEND", ""))
                                 .frame;
    ConstView expected = with_alpha;
    --expected.shape.channels;
    for (const std::size_t size : {1, 3, 5000}) {
      std::string file = start + png_chunk("IDAT", "");
      for (std::size_t at = 0; at < data.size(); at += size) file += png_chunk("IDAT", data.substr(at, size));
      EXPECT_TRUE(same_bytes(decode(file + png_chunk("IEND", "")).frame, expected)) << bits << ' ' << size;
    }
  }
}

TEST_F(Png, CosmeticFaultsDoNotMatter) {
  const Frame expected = image_of({2, 1}, {10, 20});
  for (const std::string& file :
       {two_greys(with_bad_checksum(png_chunk("tEXt", "note"))), two_greys(png_chunk("iCCP", "no profile")),
        two_greys(png_chunk("prIv", std::string(9 << 20, 'x'))), two_greys("") + "\r\n"}) {
    EXPECT_TRUE(same_bytes(decode(file).frame, expected));
  }
}

TEST_F(Png, DamageToThePictureIsAnError) {
  const std::string start = header(2, 1, 8, kGrey);
  const std::string data = deflated(bytes({0, 10, 20}));
  const std::string end = png_chunk("IEND", "");
  const std::size_t cut = data.size() - 4;
  const std::string files[] = {start + with_bad_checksum(png_chunk("IDAT", data)) + end,
                               start + png_chunk("IDAT", with_bad_checksum(data)) + end,
                               start + png_chunk("IDAT", data.substr(0, cut)) +
                                   png_chunk("IDAT", with_bad_checksum(data.substr(cut))) + end,
                               header(2, 2, 8, kGrey) + pixels({0, 10, 20}),
                               two_greys(with_bad_checksum(png_chunk("tRNS", big(20, 2))))};
  for (const std::string& file : files) EXPECT_THAT(refusal(file), HasSubstr("corrupt"));
}

TEST_F(Png, AHugeHeaderIsRefused) {
  EXPECT_THAT(refusal(header(100000, 100000, 16, kRgb) + pixels({0})), HasSubstr("--max-pixels"));
}

TEST_F(Png, TheWidestImageIsRead) {
  const Frame image = random_image({limits::kSide, 2});
  EXPECT_TRUE(same_bytes(decode(encode("png", image)).frame, image));
}

TEST_F(Png, AnimationIsNotDropped) {
  const std::string control = png_chunk("fcTL", std::string(26, '\0'));
  EXPECT_THAT(refusal(two_greys(png_chunk("acTL", big(3) + big(0)) + control)), HasSubstr("holds 3 images"));
  EXPECT_THAT(refusal(two_greys(png_chunk("acTL", big(1) + big(0)))), HasSubstr("holds 2 images"));
  EXPECT_EQ(refusal(two_greys(png_chunk("acTL", big(1) + big(0)) + control)), "");
}

TEST_F(Png, EveryOrientationIsTurnedUpright) {
  const Samples upright[] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
                             {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const std::string file = header(3, 2, 8, kGrey) + png_chunk("eXIf", exif_with_orientation(orientation)) +
                             pixels({0, 1, 2, 3, 0, 4, 5, 6});
    const Shape shape = orientation < 5 ? Shape{3, 2} : Shape{2, 3};
    EXPECT_TRUE(same_bytes(decode(file).frame, image_of(shape, upright[orientation - 1]))) << orientation;
  }
}

TEST_F(Png, GammaIsKeptAndNotApplied) {
  const std::string gamma = png_chunk("gAMA", big(100000));
  const Picture picture = decode(two_greys(gamma));
  EXPECT_TRUE(same_bytes(picture.frame, image_of({2, 1}, {10, 20})));
  EXPECT_THAT(encode("png", picture.frame, {.metadata = picture.info.metadata}), HasSubstr(gamma));
}

TEST_F(Png, RowFiltersShrinkARamp) {
  const Frame ramp = drawn_image({256, 256, 1, Type::u16}, [](int x, int y, int) { return x * 3 + y * 250; });
  const std::string file = encode("png", ramp);
  EXPECT_LT(file.size(), ramp.shape().samples() / 8);
  EXPECT_TRUE(same_bytes(decode(file).frame, ramp));
}

}  // namespace
}  // namespace halotile::test
