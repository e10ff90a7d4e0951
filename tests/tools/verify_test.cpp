#include <cmath>

#include "tests/cli/process.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

using Verify = WithProgram;

TEST_F(Verify, GaussianEqualsOpenCvAndBothAreTimed) {
  const Outcome outcome = run({"verify", "in.png", "--gaussian", "2", "--border", "wrap", "--device", "cpu"});
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("61x47 u8c3"), ContainsRegex("cpu: [0-9.]+ ms; OpenCV [0-9.]+ ms"),
                    HasSubstr("largest difference 0, 0% of samples differ; within the tolerance of 0\n"),
                    Not(HasSubstr("cuda")), EndsWith("passed\n")));
}

// OpenCV rounds a 2x2 mean upwards, and the second step makes a hundred levels of that one.
TEST_F(Verify, ChainIsJudgedStepByStep) {
  const Outcome outcome = run({"verify", "in.png", "--box", "2", "--convert", "u16,scale=100"});
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("step 1 (box): largest difference 1,"),
                                 HasSubstr("step 2 (convert): largest difference 0,"),
                                 HasSubstr("whole chain: largest difference 100,")));
}

// OpenCV's running sums carry a NaN beyond the window; ours do not.
TEST_F(Verify, FailsBeyondTheTolerance) {
  write(path("nan.npy"),
        drawn_image({16, 16, 1, Type::f32}, [](int x, int y, int) { return x == 2 && y == 2 ? NAN : 0.5; }));
  const Outcome outcome = run({"verify", "nan.npy", "--box", "7"});
  EXPECT_EQ(outcome.code, 1) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("largest difference inf"), HasSubstr("BEYOND"), EndsWith("FAILED\n")));
}

TEST_F(Verify, AbsentDeviceIsSkippedUnlessAskedFor) {
  const Conditions hidden{.environment = {"CUDA_VISIBLE_DEVICES="}};
  const Outcome outcome = run({"verify", "in.png", "--sharpen"}, hidden);
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_THAT(outcome.out, ContainsRegex("cuda: skipped: [A-Za-z]"));
  expect_failure(3, {"verify", "in.png", "--sharpen", "--device", "cuda"}, "GPU", hidden);
}

TEST_F(Verify, RefusesBadRequests) {
  expect_failure(2, {"verify", "in.png"}, "no step");
  expect_failure(2, {"verify", "--sharpen"}, "no input");
  expect_failure(2, {"verify", "in.png", "--gaussian", "2,size=4"}, "step 1 (gaussian)");
  expect_failure(3, {"verify", "absent.png", "--sharpen"}, "absent.png");
}

class VerifyGpu : public WithProgram {
 protected:
  void SetUp() override { skip_unless_present(Device::cuda()); }
};

TEST_F(VerifyGpu, BothKindsOfFrameGiveTheCpusBytes) {
  const Outcome outcome =
      run({"verify", "in.png", "--gaussian", "2", "--gradient", "sobel", "--device", "cuda"});
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("cuda:0, host frames"), HasSubstr("cuda:0, device frames"),
                                 HasSubstr("bytes equal the CPU's"), Not(HasSubstr("DIFFER"))));
}

}  // namespace
}  // namespace halotile::test
