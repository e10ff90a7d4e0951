// The pictures in the repository. After a change that is meant, halotile-draw-images redraws them.
#include <filesystem>
#include <set>

#include "halotile/io.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "images/pictures.hpp"
#include "reference.hpp"

namespace halotile::test {
namespace {

using Golden = OnDevice;

TEST_P(Golden, EveryExampleGivesItsImageExactly) {
  if (!cpu_has_fma()) GTEST_SKIP() << "this CPU has no FMA, so float steps round differently";
  const Frame input = read(pictures::kGoldenInput);
  for (const auto& [path, step] : pictures::golden_cases()) {
    EXPECT_TRUE(same_bytes(filtered({step}, input, device()), read(path))) << path << ": " << to_string(step);
  }
}

HALOTILE_ON_BOTH_DEVICES(Golden);

TEST(Pictures, GoldenImagesAreRightAndNoneIsLeftOver) {
  const Frame input = read(pictures::kGoldenInput);
  std::set<std::filesystem::path> expected{pictures::kGoldenInput};
  for (const auto& [path, step] : pictures::golden_cases()) {
    EXPECT_TRUE(meets(read(path), reference(step, input))) << path;
    expected.insert(path);
  }
  const std::filesystem::directory_iterator folder("images/golden");
  EXPECT_EQ(std::set<std::filesystem::path>(begin(folder), end(folder)), expected);
}

TEST(Pictures, AreWhatTheGeneratorDraws) {
  for (const auto& [path, pixels] : pictures::drawings()) EXPECT_TRUE(same_bytes(read(path), pixels)) << path;
  const auto [path, pixels] = pictures::before_and_after();
  EXPECT_TRUE(same_bytes(read(path), pixels)) << path;
}

}  // namespace
}  // namespace halotile::test
