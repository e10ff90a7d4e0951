// The commands that only print.
#include "halotile/registry.hpp"
#include "tests/cli/process.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using Printing = WithProgram;

TEST_F(Printing, HelpCoversEveryStep) {
  const std::string overview = run({"help"}).out;
  EXPECT_EQ(run({"--help"}).out, overview);
  for (const FilterInfo& step : filters()) {
    EXPECT_THAT(overview, HasSubstr(step.summary));
    const Outcome page = run({"help", step.name});
    EXPECT_EQ(page.code, 0);
    EXPECT_THAT(page.out, AllOf(HasSubstr(step.usage()), HasSubstr("halotile in.png --" + step.name)));
    EXPECT_EQ(run({"in.png", "--" + step.name, "-h"}).out, page.out);
  }
  expect_failure(2, {"help", "sobol"}, "did you mean sobel?");
}

TEST_F(Printing, TheFiltersPageIsCurrent) {
  EXPECT_TRUE(run({"help", "--markdown"}).out == contents("docs/filters.md"))
      << "Run: ./run help --markdown > docs/filters.md";
}

TEST_F(Printing, Version) {
  EXPECT_THAT(run({"--version"}).out, testing::MatchesRegex("halotile [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(Printing, InfoGoesOnPastABadFile) {
  save("frames.pgm", "P2 1 1 65535 7 P2 1 1 65535 8");
  const Outcome outcome = run({"info", "in.png", "absent.png", "frames.pgm"});
  EXPECT_EQ(outcome.code, 3);
  EXPECT_EQ(outcome.out,
            "in.png: PNG, 61x47, 3 channels, u8\nframes.pgm: PNM, 1x1, 1 channel, u16, 2 images\n");
  EXPECT_THAT(outcome.err, HasSubstr("absent.png"));
  EXPECT_EQ(run({"info", "in.png"}).code, 0);
  expect_failure(2, {"info"}, "FILE");
}

TEST_F(Printing, VerifyAndBenchAreHandedTheirArguments) {
  for (const std::string command : {"verify", "bench"}) {
    const Outcome outcome = run({command, "--help"});
    EXPECT_EQ(outcome.code, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("halotile " + command));
    EXPECT_NE(outcome.out, run({"help"}).out);
    EXPECT_EQ(outcome.out, run({"help", command}).out);
  }
}

}  // namespace
}  // namespace halotile::test
