// The files are put together by hand, independently of libtiff.
#include <map>

#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Tiff = WithFolder;

enum Tag : std::uint16_t {
  kSubfile = 254,
  kWidth = 256,
  kHeight = 257,
  kBits = 258,
  kCompression = 259,
  kPhotometric = 262,
  kStripOffsets = 273,
  kOrientation = 274,
  kSamples = 277,
  kRowsPerStrip = 278,
  kStripBytes = 279,
  kPlanar = 284,
  kResolutionUnit = 296,
  kPredictor = 317,
  kPalette = 320,
  kTileWidth = 322,
  kTileHeight = 323,
  kExtraSamples = 338,
  kFormat = 339,
  kPrivate = 65000,
};

struct Page {
  std::map<Tag, std::vector<std::uint32_t>> tags;  ///< One row of 8-bit grey, unless they say otherwise.
  std::vector<std::string> blocks;
};

std::string tiff_of(std::vector<Page> pages) {
  std::string file = bytes({'I', 'I', 42, 0, 0, 0, 0, 0});
  for (auto& [tags, blocks] : pages) {
    const std::size_t link = file.size() - 4;
    tags.insert({{kWidth, {1}}, {kHeight, {1}}, {kBits, {8}}, {kPhotometric, {1}}});
    for (const std::string& block : blocks) {
      tags[kStripOffsets].push_back(file.size());
      tags[kStripBytes].push_back(block.size());
      file += block;
    }
    std::string directory = little(tags.size(), 2);
    for (const auto& [tag, values] : tags) {
      directory += little(tag, 2) + little(4, 2) + little(values.size());
      directory += little(values.size() == 1 ? values[0] : file.size());
      for (const std::uint32_t value : values) file += little(value);
    }
    file.replace(link, 4, little(file.size()));
    file += directory + little(0);
  }
  return file;
}

TEST_F(Tiff, ADeflatedStripMayBePaddedButNotLongerThanThat) {
  const std::string sevens = deflated(std::string(400, 7));
  Page page{{{kWidth, {100}}, {kHeight, {5}}, {kRowsPerStrip, {4}}, {kCompression, {8}}},
            {deflated(std::string(400, 1)), sevens}};
  EXPECT_TRUE(same_bytes(decode(tiff_of({page})).frame,
                         drawn_image({100, 5}, [](int, int y, int) { return y < 4 ? 1 : 7; })));
  page.blocks[1].back() ^= 1;  // The checksum.
  EXPECT_THAT(refusal(tiff_of({page})), HasSubstr("corrupt"));
  page.blocks = {deflated(std::string(500, 1)), sevens};
  EXPECT_THAT(refusal(tiff_of({page})), HasSubstr("corrupt"));
}

TEST_F(Tiff, ReadsEveryKindOfSample) {
  struct Case {
    Page page;
    Shape shape;
    Samples samples;
  };
  const Case cases[] = {
      {{{{kWidth, {3}}, {kBits, {1}}, {kPhotometric, {0}}}, {"\xa0"}}, {3, 1, 1}, {0, 255, 0}},
      {{{{kWidth, {3}}, {kBits, {4}}}, {"\x1f\x80"}}, {3, 1, 1}, {17, 255, 136}},
      {{{{kWidth, {2}}, {kBits, {12}}}, {"\xff\xf0\x01"}}, {2, 1, 1, Type::u16}, {65535, 16}},
      {{{{kWidth, {2}}, {kFormat, {2}}}, {"\x80\x7f"}}, {2, 1, 1, Type::s16}, {-128, 127}},
      {{{{kWidth, {2}}, {kBits, {1}}, {kPhotometric, {3}}, {kPalette, {0, 65535, 257, 514, 771, 1028}}},
        {"\x80"}},
       {2, 1, 3},
       {255, 2, 4, 0, 1, 3}},
      {{{{kWidth, {2}}, {kPhotometric, {2}}, {kSamples, {3}}, {kPlanar, {2}}}, {"\1\2", "\3\4", "\5\6"}},
       {2, 1, 3},
       {1, 3, 5, 2, 4, 6}},
      {{{{kSamples, {2}}, {kExtraSamples, {1}}}, {bytes({20, 51})}}, {1, 1, 2}, {100, 51}},
      {{{{kSamples, {2}}, {kExtraSamples, {2}}}, {bytes({20, 51})}}, {1, 1, 2}, {20, 51}},
      {{{{kSamples, {4}}, {kPhotometric, {5}}}, {bytes({0, 255, 155, 204})}}, {1, 1, 3}, {51, 0, 20}},
      {{{{kFormat, {4}}}, {"\xf0"}}, {1, 1, 1}, {240}},
      {{{{kWidth, {2}}, {kOrientation, {8}}}, {"\1\2"}}, {1, 2, 1}, {2, 1}},
  };
  for (const auto& [page, shape, samples] : cases) {
    EXPECT_TRUE(same_bytes(decode(tiff_of({page})).frame, image_of(shape, samples))) << to_string(shape);
  }
}

TEST_F(Tiff, CropsTilesAndLimitsTheirSize) {
  Page page{{{kWidth, {17}}, {kHeight, {2}}, {kTileWidth, {16}}, {kTileHeight, {16}}},
            {std::string(256, 1), std::string(256, 2)}};
  EXPECT_TRUE(same_bytes(decode(tiff_of({page})).frame,
                         drawn_image({17, 2, 1}, [](int x, int, int) { return 1 + (x >> 4); })));
  page.tags[kTileWidth] = page.tags[kTileHeight] = {32768};
  EXPECT_THAT([&] { decode(tiff_of({page})); }, ThrowsMessage<LimitExceeded>(HasSubstr("32768x32768")));
}

TEST_F(Tiff, OneHugeStripIsReadRowByRowAndStillChecked) {
  constexpr Shape kShape{4100, 4100};
  std::string pixels(kShape.samples(), 0);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<char>(i % 251);
  Page page{{{kWidth, {kShape.width}}, {kHeight, {kShape.height}}, {kCompression, {8}}}, {deflated(pixels)}};
  EXPECT_TRUE(same_bytes(decode(tiff_of({page})).frame, ConstView(pixels.data(), kShape)));
  page.blocks[0].back() ^= 1;  // The checksum.
  EXPECT_THAT(refusal(tiff_of({page})), HasSubstr("corrupt"));
}

TEST_F(Tiff, PagesAreNotDroppedButPreviewsAre) {
  const Page page{{}, {"\7"}};
  const Page preview{{{kSubfile, {1}}}, {"\1"}};
  EXPECT_THAT(refusal(tiff_of({page, preview, page})), HasSubstr("holds 2 images"));
  const std::vector<Frame> pages = images_in(tiff_of({page, preview, {{}, {"\5"}}}));
  ASSERT_EQ(pages.size(), 2);
  EXPECT_TRUE(same_bytes(pages[1], flat_image({1, 1}, 5)));
  EXPECT_TRUE(same_bytes(decode(tiff_of({preview, page, preview})).frame, flat_image({1, 1}, 7)));
}

TEST_F(Tiff, DamageIsAnErrorAnOddTagIsNotAndNeitherIsPrinted) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(refusal(tiff_of({{{{kPrivate, {1}}, {kResolutionUnit, {9}}}, {"\7"}}})), "");
  for (const std::uint32_t compression : {4, 5, 7, 8, 32773}) {
    const Page page{
        {{kWidth, {8}}, {kHeight, {9}}, {kBits, {compression == 4 ? 1U : 8U}}, {kCompression, {compression}}},
        {bytes({0x81, 0, 0})}};
    EXPECT_THAT(refusal(tiff_of({page})), HasSubstr("corrupt")) << compression;
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Tiff, OtherBytesDoNotStandInForAnAbsentOrShortBlock) {
  const std::string whole(256, 1);
  Page page{{{kWidth, {16}}, {kHeight, {48}}, {kRowsPerStrip, {16}}}, {whole, whole, whole}};
  ASSERT_EQ(refusal(tiff_of({page})), "");
  page.blocks.back().resize(200);
  EXPECT_THAT(refusal(tiff_of({page})), HasSubstr("too short"));
  page.blocks.pop_back();
  EXPECT_THAT(refusal(tiff_of({page})), HasSubstr("lacks a strip"));
  EXPECT_THAT(refusal(tiff_of({{{{kWidth, {32}}, {kTileWidth, {16}}, {kTileHeight, {16}}}, {whole, ""}}})),
              HasSubstr("sparse"));
}

TEST_F(Tiff, ADamagedTagThatDecidesThePixelsIsAnError) {
  EXPECT_THAT(refusal(tiff_of({{{{kCompression, {8}}, {kPredictor, {2, 2}}}, {deflated("\7")}}})),
              HasSubstr("Predictor"));
  EXPECT_THAT(refusal(tiff_of({{{{kPhotometric, {3}}, {kPalette, {1, 2, 3}}}, {"\7"}}})),
              HasSubstr("ColorMap"));
}

TEST_F(Tiff, NamesWhatIsNotSupported) {
  const Page mask{{{kSubfile, {4}}, {kPhotometric, {4}}, {kBits, {1}}}, {"\x80"}};
  EXPECT_THAT(refusal(tiff_of({{{}, {"\7"}}, mask})), HasSubstr("separate mask"));
  EXPECT_THAT(refusal(tiff_of({{{{kCompression, {6}}}, {"\7"}}})), HasSubstr("old-style JPEG"));
  EXPECT_THAT(refusal(tiff_of({{{{kBits, {32}}}, {"1234"}}})), HasSubstr("32-bit samples"));
  EXPECT_THAT(refusal(tiff_of({{{{kSamples, {5}}}, {"12345"}}})), HasSubstr("5 samples a pixel"));
  EXPECT_THAT(refusal(tiff_of({{{{kSamples, {3}}, {kPhotometric, {8}}}, {"123"}}})),
              HasSubstr("to RGB first"));
}

TEST_F(Tiff, KeepsTheProfileAndSeveralStrips) {
  const Frame image = random_image({700, 300, 3});
  const std::string profile = icc_profile("RGB ");
  const Picture picture = decode(encode("tiff", image, {.metadata = {.icc_profile = profile}}));
  EXPECT_TRUE(same_bytes(picture.frame, image));
  EXPECT_EQ(picture.info.metadata.icc_profile, profile);
}

}  // namespace
}  // namespace halotile::test
