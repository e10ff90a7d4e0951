// --gpu-jpeg, against the CPU's codec.
#include <cmath>

#include "halotile/pipeline.hpp"
#include "tests/cli/process.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::Not;

double mean_difference(const ConstView& a, const ConstView& b) {
  double total = 0;
  for (int y = 0; y < a.shape.height; ++y) {
    for (int x = 0; x < a.shape.row_bytes(); ++x)
      total += std::abs(a.row<std::uint8_t>(y)[x] - b.row<std::uint8_t>(y)[x]);
  }
  return total / static_cast<double>(a.shape.samples());
}

class GpuJpegs : public WithProgram {
 protected:
  void SetUp() override {
    skip_unless_present(Device::cuda());
    if (IsSkipped()) return;
    save("in.jpg", encode("jpg", card_));
    if (const Outcome trial = run({"in.jpg", "--gpu-jpeg", "-o", "/dev/null"});
        trial.err.contains("this build has no nvJPEG")) {
      GTEST_SKIP() << trial.err;
    }
  }

  const Frame card_ = read("images/samples/card.png");
};

TEST_F(GpuJpegs, AFolderOfEveryKindIsNearTheCpusAndKeepsItsMetadata) {
  std::filesystem::create_directory(path("in"));
  const Metadata metadata{.icc_profile = icc_profile("RGB "), .resolution = Resolution{300, 300}};
  save("in/full.jpg", encode("jpg", card_, {.metadata = metadata}));
  save("in/half.jpg", encode("jpg", card_.view().crop({3, 5, 101, 67}), {.quality = 80}));
  save("in/grey.jpg", encode("jpg", Pipeline{Gray{}}(card_)));
  save("in/dot.jpg", encode("jpg", card_.view().crop({9, 9, 1, 1})));
  save("in/turned.jpg",
       with_segment(encode("jpg", card_), 0xe1, std::string("Exif\0\0", 6) + exif_with_orientation(6)));
  save("in/other.png", encode("png", card_));

  for (const Words& steps : {Words{"--gaussian", "2"}, Words{"--gaussian", "2", "--quality", "70"},
                             Words{"--gray", "--gaussian", "3", "--sobel", "x"}}) {
    const auto filter_into = [&](Words words) {
      words.insert(words.end(), steps.begin(), steps.end());
      const Outcome outcome = run(words);
      EXPECT_EQ(outcome.code, 0) << outcome;
      return outcome.err;
    };
    filter_into({"in", "-d", "cpu", "--device", "cpu"});
    const std::string explained =
        filter_into({"in", "-d", "gpu", "--gpu-jpeg", "--explain", "--threads", "2"});
    for (const std::string name : {"full.jpg", "half.jpg", "grey.jpg", "dot.jpg", "turned.jpg"}) {
      SCOPED_TRACE(name + " " + steps.back());
      EXPECT_THAT(explained, HasSubstr(name + ":\ncodec: nvJPEG"));
      const Picture expected = read_picture(path("cpu/" + name));
      const Picture actual = read_picture(path("gpu/" + name));
      ASSERT_EQ(actual.info.shape, expected.info.shape);
      EXPECT_LT(mean_difference(actual.frame, expected.frame), 2);
      EXPECT_EQ(actual.info.orientation, 1);
      EXPECT_EQ(actual.info.metadata.icc_profile, expected.info.metadata.icc_profile);
      EXPECT_EQ(actual.info.metadata.resolution, expected.info.metadata.resolution);
    }
    EXPECT_THAT(explained, Not(HasSubstr("other.png:\ncodec")));
    EXPECT_EQ(contents(path("gpu/other.png")), contents(path("cpu/other.png")));
  }
}

TEST_F(GpuJpegs, DamageIsAnErrorAsOnTheCpu) {
  const std::string whole = contents(path("in.jpg"));
  save("short.jpg", whole.substr(0, whole.size() / 2));
  save("holed.jpg", std::string(whole).erase(whole.size() / 2, whole.size() / 4));
  for (const std::string name : {"short.jpg", "holed.jpg"})
    expect_failure(3, {name, "--gpu-jpeg", "-o", "out.jpg"}, "cannot read " + name);
}

using JpegOption = WithProgram;

TEST_F(JpegOption, NeedsItsDevice) {
  expect_failure(2, {"in.png", "--gpu-jpeg", "--device", "cpu", "-o", "out.jpg"}, "--gpu-jpeg needs a GPU");
  expect_failure(3, {"in.png", "--gpu-jpeg", "-o", "out.jpg"}, "no usable GPU", {{"CUDA_VISIBLE_DEVICES="}});
}

}  // namespace
}  // namespace halotile::test
