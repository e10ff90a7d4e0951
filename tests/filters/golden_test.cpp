// The pictures in the repository: images/golden/steps.suite, and what halotile-draw-images draws.
#include <filesystem>
#include <fstream>
#include <set>

#include "cli/compare/suite.hpp"
#include "halotile/compare.hpp"
#include "halotile/io.hpp"
#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "images/pictures.hpp"
#include "reference.hpp"

namespace halotile::test {
namespace {

constexpr const char* kSuite = "images/golden/steps.suite";

using Golden = OnDevice;

TEST_P(Golden, EveryCaseGivesItsImageExactly) {
  if (!cpu_has_fma()) GTEST_SKIP() << "this CPU has no FMA, so float steps round differently";
  const cli::judging::Suite suite(kSuite, limits::kFilePixels);
  for (const auto& each : suite.cases) {
    EXPECT_TRUE(same_bytes(filtered(each.job.pipeline, read(each.input), device()), read(each.golden)))
        << each.name;
  }
}

HALOTILE_ON_BOTH_DEVICES(Golden);

TEST(Pictures, GoldenImagesAreRightCoverEveryStepAndNoneIsLeftOver) {
  const cli::judging::Suite suite(kSuite, limits::kFilePixels);
  std::set<std::filesystem::path> files{kSuite};
  std::set<std::string> covered;
  for (const auto& each : suite.cases) {
    ASSERT_EQ(each.job.pipeline.steps().size(), 1) << each.name << ": the references take one step";
    const Step& step = each.job.pipeline.steps().front();
    const Frame input = read(each.input);
    const Frame golden = read(each.golden);
    EXPECT_TRUE(meets(golden, reference(step, input))) << each.name;
    const opencv::Difference difference = opencv::check(step, input, golden);
    EXPECT_LE(difference.largest, difference.tolerance) << each.name << " beside OpenCV";
    files.insert({each.input, each.golden});
    covered.insert(info_of(step).name);
  }
  for (const FilterInfo& step : filters())
    EXPECT_TRUE(covered.contains(step.name)) << kSuite << " lacks " << step.name;
  const std::filesystem::directory_iterator folder("images/golden");
  EXPECT_EQ(std::set<std::filesystem::path>(begin(folder), end(folder)), files);
}

TEST(Pictures, AreWhatTheGeneratorDraws) {
  for (const auto& [path, pixels] : pictures::drawings()) EXPECT_TRUE(same_bytes(read(path), pixels)) << path;
  const auto [path, pixels] = pictures::before_and_after();
  EXPECT_TRUE(same_bytes(read(path), pixels)) << path;
}

TEST(Pictures, TheGalleryIsWhatTheGeneratorDraws) {
  std::ifstream page(pictures::kGalleryPage);
  EXPECT_TRUE(std::string(std::istreambuf_iterator(page), {}) == pictures::gallery_page())
      << "Run halotile-draw-images";
  // They are JPEG files, to keep them small.
  for (const auto& [path, pixels] : pictures::gallery())
    EXPECT_GT(compare(pixels, read(path)).psnr, 25) << path;
}

}  // namespace
}  // namespace halotile::test
