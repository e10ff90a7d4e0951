#include <lcms2.h>

#include <array>
#include <cstdio>
#include <cstdlib>

// After <cstdio>, since it needs FILE.
#include <jpeglib.h>

#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;

using Cmyk = WithFolder;
using Inks = std::array<JSAMPLE, 4>;

/// One pixel. Adobe's marker says that 0 is full ink.
std::string jpeg_of(Inks inks, J_COLOR_SPACE stored, bool adobe, const std::string& profile = "") {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &data, &size);
  jpeg.image_width = jpeg.image_height = 1;
  jpeg.input_components = 4;
  jpeg.in_color_space = JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_colorspace(&jpeg, stored);
  jpeg_set_quality(&jpeg, 100, TRUE);
  jpeg.write_Adobe_marker = adobe ? TRUE : FALSE;
  jpeg_start_compress(&jpeg, TRUE);
  if (!profile.empty()) {
    jpeg_write_icc_profile(&jpeg, reinterpret_cast<const JOCTET*>(profile.data()), profile.size());
  }
  for (JSAMPLE& ink : inks) ink = adobe ? 255 - ink : ink;
  JSAMPROW row = inks.data();
  jpeg_write_scanlines(&jpeg, &row, 1);
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(data, data + size);
  std::free(data);
  return file;
}

/// Of a press whose first ink is black and whose others are clear.
std::string odd_profile() {
  cmsHPROFILE profile = cmsCreateProfilePlaceholder(nullptr);
  cmsSetProfileVersion(profile, 2.1);
  cmsSetDeviceClass(profile, cmsSigInputClass);
  cmsSetColorSpace(profile, cmsSigCmykData);
  cmsSetPCS(profile, cmsSigLabData);
  std::vector<cmsUInt16Number> lab;
  for (int corner = 0; corner < 16; ++corner) {
    lab.insert(lab.end(), {static_cast<cmsUInt16Number>(corner < 8 ? 0xff00 : 0), 0x8000, 0x8000});
  }
  cmsPipeline* table = cmsPipelineAlloc(nullptr, 4, 3);
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 4, nullptr));
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocCLut16bit(nullptr, 2, 4, 3, lab.data()));
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 3, nullptr));
  cmsWriteTag(profile, cmsSigAToB0Tag, table);
  cmsPipelineFree(table);
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile, nullptr, &size);
  std::string saved(size, '\0');
  cmsSaveProfileToMem(profile, saved.data(), &size);
  cmsCloseProfile(profile);
  return saved;
}

TEST_F(Cmyk, WithoutAProfileTheInksAreIdeal) {
  const Inks inks = {0, 255, 155, 51};
  for (const std::string& file :
       {jpeg_of(inks, JCS_CMYK, false), jpeg_of(inks, JCS_CMYK, true), jpeg_of(inks, JCS_YCCK, true)}) {
    EXPECT_TRUE(within(decode(file).frame, image_of({1, 1, 3}, {204, 0, 80}), 1));
  }
}

TEST_F(Cmyk, AProfileIsAppliedAndThenDropped) {
  for (const bool adobe : {false, true}) {
    const Picture dark = decode(jpeg_of({255, 0, 0, 0}, JCS_CMYK, adobe, odd_profile()));
    EXPECT_TRUE(within(dark.frame, flat_image({1, 1, 3}, 0), 1));
    EXPECT_EQ(dark.info.metadata.icc_profile, "");
    const Picture light = decode(jpeg_of({0, 255, 0, 0}, JCS_CMYK, adobe, odd_profile()));
    EXPECT_TRUE(within(light.frame, flat_image({1, 1, 3}, 255), 1));
  }
}

TEST_F(Cmyk, AProfileThatCannotBeUsedIsAnError) {
  EXPECT_THAT(refusal(jpeg_of({}, JCS_CMYK, true, icc_profile("CMYK"))), HasSubstr("profile is corrupt"));
}

}  // namespace
}  // namespace halotile::test
