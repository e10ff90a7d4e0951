// Files of the simpler formats, spelt out byte by byte.
#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;

using Npy = WithFolder;
using Pnm = WithFolder;
using Bmp = WithFolder;
using Tga = WithFolder;
using Gif = WithFolder;
using Psd = WithFolder;
using Hdr = WithFolder;

std::string npy(const std::string& dtype, const std::string& shape, const std::string& fortran = "False") {
  const std::string text =
      "{'descr': '" + dtype + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY" + bytes({1, 0}) + little(text.size(), 2) + text;
}

TEST_F(Npy, IsWrittenAsNumPyWritesIt) {
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2), }";
  header.resize(117, ' ');
  EXPECT_EQ(encode("npy", image_of({2, 1, 1, Type::s16}, {-2, 258})),
            "\x93NUMPY" + bytes({1, 0, 118, 0}) + header + "\n" + bytes({0xfe, 0xff, 2, 1}));
}

TEST_F(Npy, FortranOrderAndBigEndianAreReadRight) {
  EXPECT_TRUE(same_bytes(
      decode(npy("|u1", "(2, 3, 2)", "True") + bytes({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})).frame,
      image_of({3, 2, 2}, {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11})));
  EXPECT_TRUE(same_bytes(decode(npy(">i2", "(1, 2)") + bytes({0xff, 0xfe, 1, 2})).frame,
                         image_of({2, 1, 1, Type::s16}, {-2, 258})));
  EXPECT_TRUE(same_bytes(decode(npy(">f4", "(1, 1, 1)") + big(0x3fc00000)).frame,
                         image_of({1, 1, 1, Type::f32}, {1.5})));
}

TEST_F(Npy, OtherArraysAreRefusedByName) {
  EXPECT_THAT(refusal(npy("<f8", "(1, 1)") + std::string(8, '\0')), HasSubstr("float64"));
  EXPECT_THAT(refusal(npy("|O", "(1, 1)")), HasSubstr("dtype is |O"));
  EXPECT_THAT(refusal(npy("|u1", "(4,)") + "abcd"), HasSubstr("1-dimensional"));
  EXPECT_THAT(refusal(npy("|u1", "(3, 8, 9)")), HasSubstr("transpose"));
  EXPECT_THAT(refusal(npy("|u1", "(-1, 2)")), HasSubstr("2x-1"));
  EXPECT_THAT(refusal(npy("|u1", "(1, 2)") + "abcd"), HasSubstr("2 bytes more"));
}

TEST_F(Pnm, SixteenBitsAreBigEndian) {
  const Frame image = image_of({1, 1, 1, Type::u16}, {0x1234});
  EXPECT_TRUE(same_bytes(decode("P5 1 1 65535\n\x12\x34").frame, image));
  EXPECT_EQ(encode("pgm", image), "P5\n1 1\n65535\n\x12\x34");
}

TEST_F(Pnm, EveryFormGivesTheSamePicture) {
  const Frame image = image_of({3, 1}, {255, 0, 255});
  for (const std::string& file :
       {std::string("P1 3 1 010"), std::string("P2\r\n# a comment\r\n3 1\r\n15\r\n15 0 15\r\n"),
        "P4 3 1\n" + bytes({0x40}), "P5 3 # width\n1 255\n" + bytes({255, 0, 255, '\n'}),
        "P5\r\n3 1\r\n255\r\n" + bytes({255, 0, 255}), "P5 3 1 100\n" + bytes({100, 0, 100})}) {
    EXPECT_TRUE(same_bytes(decode(file).frame, image)) << file;
  }
  EXPECT_TRUE(
      same_bytes(decode("P3 1 1 4095 0 4095 1").frame, image_of({1, 1, 3, Type::u16}, {0, 65535, 16})));
  EXPECT_TRUE(same_bytes(decode("P5 2 1 255\n\n#").frame, image_of({2, 1}, {'\n', '#'})));
}

TEST_F(Pnm, BadSamplesAreErrors) {
  EXPECT_THAT(refusal("P2 1 1 15 16"), HasSubstr("a sample is 16"));
  EXPECT_THAT(refusal("P2 2 1 15 1 x"), HasSubstr("corrupt"));
  EXPECT_THAT(refusal("P2 2 1 15 1 "), HasSubstr("truncated"));
  EXPECT_THAT(refusal("P5 1 1 0 a"), HasSubstr("maximum value is 0"));
}

std::string bmp(const std::string& headers, const std::string& rows) {
  return "BM" + little(14 + headers.size() + rows.size()) + little(0) + little(14 + headers.size()) +
         headers + rows;
}

std::string bmp_header(int size, int width, int height, int bits, int compression = 0) {
  return little(size) + little(width) + little(height) + little(1, 2) + little(bits, 2) +
         little(compression) + std::string(20, '\0');
}

TEST_F(Bmp, EveryFormGivesTheSamePicture) {
  const Frame image = image_of({1, 2, 3}, {1, 2, 3, 4, 5, 6});
  const std::string top = bytes({3, 2, 1, 0});
  const std::string bottom = bytes({6, 5, 4, 0});
  const std::string indices = little(1) + little(0);
  const std::string masks = little(0xff0000) + little(0xff00) + little(0xff);
  const std::string os2_header = little(12) + little(1, 2) + little(2, 2) + little(1, 2) + little(8, 2);
  const std::string files[] = {bmp(bmp_header(40, 1, 2, 24), bottom + top),
                               bmp(bmp_header(40, 1, -2, 24), top + bottom),
                               bmp(bmp_header(40, 1, 2, 24) + "a gap", bottom + top),
                               bmp(bmp_header(40, 1, 2, 32, 3) + masks, bottom + top),
                               bmp(bmp_header(56, 1, 2, 32, 3) + masks + little(0), bottom + top),
                               bmp(bmp_header(40, 1, 2, 8) + top + bottom, indices),
                               bmp(os2_header + bytes({3, 2, 1, 6, 5, 4}), indices)};
  for (const std::string& file : files) EXPECT_TRUE(same_bytes(decode(file).frame, image)) << &file - files;
}

TEST_F(Bmp, RunLengthIsRefusedByName) {
  EXPECT_THAT(refusal(bmp(bmp_header(40, 1, 1, 8, 1) + little(0), bytes({1, 0, 0, 1}))),
              HasSubstr("run-length"));
}

std::string tga(int bits, int descriptor) {
  return bytes({0, 0, 2}) + std::string(9, '\0') + little(2, 2) + little(1, 2) + bytes({bits, descriptor});
}

TEST_F(Tga, RightToLeftIsTurnedAndPaddingIsNoAlpha) {
  const Frame image = image_of({2, 1, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(same_bytes(decode(tga(24, 0x10) + bytes({6, 5, 4, 3, 2, 1})).frame, image));
  EXPECT_TRUE(same_bytes(decode(tga(32, 0) + bytes({3, 2, 1, 0, 6, 5, 4, 0})).frame, image));
  EXPECT_THAT(refusal(tga(24, 0) + bytes({3, 2, 1, 6, 5})), HasSubstr("truncated"));
}

/// Of two colours.
std::string gif(int width, const std::string& blocks) {
  return "GIF89a" + little(width, 2) + little(1, 2) + bytes({0x80, 0, 0, 1, 2, 3, 4, 5, 6}) + blocks + ";";
}

/// Its data is two pixels: the 3-bit codes clear, 0, 1 and end.
std::string gif_frame(int width) {
  return "," + little(0) + little(width, 2) + little(1, 2) + bytes({0, 2, 2}) + little(05104, 2) + bytes({0});
}

TEST_F(Gif, HasAlphaOnlyWhereItIsTransparent) {
  EXPECT_TRUE(same_bytes(decode(gif(2, gif_frame(2))).frame, image_of({2, 1, 3}, {1, 2, 3, 4, 5, 6})));
  const std::string second_is_clear = bytes({'!', 0xf9, 4, 1, 0, 0, 1, 0});
  EXPECT_TRUE(same_bytes(decode(gif(2, second_is_clear + gif_frame(2))).frame,
                         image_of({2, 1, 4}, {1, 2, 3, 255, 4, 5, 6, 0})));
}

TEST_F(Gif, FramesAreDrawnOverWhatTheLastOneLeaves) {
  const auto frame = [](int left, int disposal, bool first_is_clear) {
    return bytes({'!', 0xf9, 4, disposal << 2 | int{first_is_clear}, 0, 0, 0, 0}) +
           gif_frame(2).replace(1, 2, little(left, 2));
  };
  const std::vector<Frame> frames =
      images_in(gif(3, frame(0, 1, false) + frame(1, 3, false) + frame(1, 2, true) + frame(0, 1, true)));
  const Samples expected[] = {{1, 2, 3, 255, 4, 5, 6, 255, 0, 0, 0, 0},
                              {1, 2, 3, 255, 1, 2, 3, 255, 4, 5, 6, 255},
                              {1, 2, 3, 255, 4, 5, 6, 255, 4, 5, 6, 255},
                              {1, 2, 3, 255, 4, 5, 6, 255, 0, 0, 0, 0}};
  ASSERT_EQ(frames.size(), 4);
  for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(samples_of(frames[i]), expected[i]) << i;
}

TEST_F(Gif, AnimationAndMissingDataAreErrors) {
  EXPECT_THAT(refusal(gif(2, gif_frame(2) + gif_frame(2))), HasSubstr("holds 2 images"));
  EXPECT_THAT(refusal(gif(3, gif_frame(3))), HasSubstr("ends before its last pixel"));
  const std::string whole = gif(2, gif_frame(2));
  for (std::size_t size = 4; size < whole.size(); ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("truncated")) << size;
  }
}

std::string psd(int bits, int compression = 0, int mode = 3) {
  return "8BPS" + big(1, 2) + std::string(6, '\0') + big(3, 2) + big(1) + big(1) + big(bits, 2) +
         big(mode, 2) + std::string(12, '\0') + big(compression, 2);
}

TEST_F(Psd, KeepsItsDepthOrIsRefused) {
  const std::string planes = bytes({1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(same_bytes(decode(psd(8) + planes.substr(3)).frame, image_of({1, 1, 3}, {4, 5, 6})));
  EXPECT_TRUE(
      same_bytes(decode(psd(16) + planes).frame, image_of({1, 1, 3, Type::u16}, {0x102, 0x304, 0x506})));
  EXPECT_THAT(refusal(psd(16) + planes.substr(1)), HasSubstr("truncated"));
  EXPECT_THAT(refusal(psd(16, 1) + planes), HasSubstr("compressed 16-bit"));
  EXPECT_THAT(refusal(psd(8, 0, 4) + planes), HasSubstr("only as RGB"));
}

TEST_F(Hdr, IsReadAsFloatAndHoldsNoNegativeValue) {
  const std::string file = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n" + bytes({128, 64, 32, 131});
  EXPECT_TRUE(same_bytes(decode(file).frame, image_of({1, 1, 3, Type::f32}, {4, 2, 1})));
  EXPECT_THROW(encode("hdr", image_of({2, 1, 1, Type::f32}, {1, -1})), InvalidArgument);
}

}  // namespace
}  // namespace halotile::test
