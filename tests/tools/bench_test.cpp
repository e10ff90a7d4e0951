#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include "halotile/registry.hpp"
#include "tests/cli/process.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

class Bench : public WithProgram {
 protected:
  /// Runs on tiny frames, expects success, and reads the rows.
  json rows_of(Words arguments, const std::string& device = "cpu") const {
    arguments.insert(arguments.begin(),
                     {"bench", "--size", "48x20", "--device", device, "--json", "rows.json"});
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.code, 0) << outcome;
    return json::parse(contents(path("rows.json")));
  }

  /// Each row's values of `keys`, joined by spaces.
  static Words column(const json& rows, const Words& keys) {
    Words lines;
    for (const json& row : rows) {
      std::string& line = lines.emplace_back();
      for (const std::string& key : keys) line += (line.empty() ? "" : " ") + row.value(key, "-");
    }
    return lines;
  }

  static json saved_row(const std::string& name, double us, double peer_us) {
    return {{"case", name},  {"type", "u8c1"},    {"size", "3840x2160"}, {"device", "cuda"},    {"us", us},
            {"copy_us", 10}, {"peer", "NPP Box"}, {"peer_us", peer_us},  {"target_x_copy", 2.5}};
  }
};

TEST_F(Bench, RunsTheLinearRowsBesideOpenCv) {
  const json rows = rows_of({"--case", "linear", "--threads", "1"});
  ASSERT_EQ(rows.size(), 54);
  for (const json& row : rows) {
    EXPECT_EQ(row.at("size"), "48x20");
    EXPECT_EQ(row.at("device"), "cpu");
    EXPECT_THAT(row.at("peer").get<std::string>(), StartsWith("OpenCV"));
    for (const char* time : {"us", "copy_us", "peer_us"}) EXPECT_GT(row.at(time).get<double>(), 0) << row;
  }
}

TEST_F(Bench, RunsTheSamplingRowsBesideOpenCv) {
  const json rows = rows_of({"--case", "sampling"});
  ASSERT_EQ(rows.size(), 24);
  EXPECT_THAT(column(rows, {"peer"}), testing::Each(StartsWith("OpenCV")));
}

TEST_F(Bench, TimesChainsBesideTheirOwnStepsAndOpenCvs) {
  const json rows = rows_of({"--case", "chained", "--case", "box 3 | resize 50% | sobel x"});
  ASSERT_EQ(rows.size(), 4);
  for (const json& row : rows) {
    for (const char* time : {"us", "stepwise_us", "peer_us"}) EXPECT_GT(row.at(time).get<double>(), 0) << row;
  }
  EXPECT_THAT(run({"bench", "--from", "rows.json"}).out, HasSubstr("the steps one by one"));
}

TEST_F(Bench, TimesCallsBatchesAndStreams) {
  const json rows = rows_of({"--case", "embedding", "--case", "batch 3 resize 50%"});
  EXPECT_THAT(column(rows, {"case"}),
              ElementsAre("call gaussian 5", "batch 256 gaussian 5", "mixed batch 256 gaussian 5",
                          "stream gaussian 5", "batch 3 resize 50%"));
  for (const json& row : rows) {
    for (const char* time : {"us", "copy_us"}) EXPECT_GT(row.at(time).get<double>(), 0) << row;
    EXPECT_EQ(row.at("peer").is_null(), row.at("case") == "mixed batch 256 gaussian 5") << row;
  }
}

TEST_F(Bench, RunsAnExampleOfEveryStep) {
  const Words names = column(rows_of({"--case", "examples", "--type", "u8c3", "--no-peer"}), {"case"});
  for (const FilterInfo& filter : filters()) EXPECT_THAT(names, testing::Contains(StartsWith(filter.name)));
}

TEST_F(Bench, SelectsByNameFamilyAndStep) {
  EXPECT_THAT(column(rows_of({"--case", "unsharp", "--case", "unsharp sigma 2"}), {"case", "type"}),
              ElementsAre("unsharp sigma 2 u8c1", "unsharp sigma 2 u8c3"));
  const json rows =
      rows_of({"--case", "box", "--case", "gaussian 9", "--case", "gaussian 50,size=301", "--case",
               "correlate 1 2; 3 4", "--case", "sobel x", "--type", "s16c2", "--border", "constant:9"});
  EXPECT_THAT(column(rows, {"case"}), ElementsAre("box 5", "box 15", "box 63", "gaussian 9",
                                                  "gaussian 50,size=301", "correlate 1 2; 3 4", "sobel x"));
  EXPECT_THAT(column(rows, {"type", "border"}), testing::Each("s16c2 constant:9"));
}

TEST_F(Bench, TimesAPictureInPlaceOfNoise) {
  save("tiny.ppm", "P6 2 1 255 abcdef");
  EXPECT_THAT(column(rows_of({"--case", "box 3", "--image", "tiny.ppm"}), {"type", "image"}),
              ElementsAre("u8c1 tiny.ppm", "u8c3 tiny.ppm", "u8c4 tiny.ppm", "f32c1 tiny.ppm"));
  expect_failure(3, {"bench", "--image", "absent.png"}, "absent.png");
}

TEST_F(Bench, GivesEachGroupItsOwnMeans) {
  save("rows.json", json{saved_row("box 5", 20, 40), saved_row("dilate 3", 20, 180)}.dump());
  EXPECT_THAT(run({"bench", "--from", "rows.json"}).out,
              ContainsRegex("The linear rows.* 2.00 x peer.*The nonlinear rows.* 9.00 x peer"));
}

TEST_F(Bench, PeerIsNullWhenUnwantedOrUnable) {
  for (const Words& options : {Words{"--no-peer"}, Words{"--offset", "1"}}) {
    Words arguments{"--case", "box 3", "--type", "f32c1"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    const json row = rows_of(arguments).at(0);
    EXPECT_TRUE(row.at("peer").is_null() && row.at("peer_us").is_null()) << row;
  }
}

TEST_F(Bench, ResultThatFailsItsCheckIsNotTimed) {
  const volatile float beyond_int = 5e9F;
  if (cv::saturate_cast<short>(beyond_int) == 32767) GTEST_SKIP() << "this OpenCV saturates as halotile does";
  const Outcome outcome = run({"bench", "--device", "cpu", "--size", "48x20", "--type", "f32c1", "--case",
                               "convert s16,scale=1e10", "--case", "box 3", "--json", "rows.json"});
  EXPECT_EQ(outcome.code, 1) << outcome;
  EXPECT_THAT(outcome.err, StartsWith("wrong result: convert"));
  EXPECT_THAT(outcome.out, HasSubstr("1 of 2 results were WRONG"));
  EXPECT_THAT(column(json::parse(contents(path("rows.json"))), {"case"}), ElementsAre("box 3"));
}

TEST_F(Bench, SweepJudgesEachRowByItsNearestTunedOne) {
  const json rows = rows_of({"--sweep", "--case", "correlate 9", "--case", "sobel x", "--case", "box 63"});
  EXPECT_THAT(
      column(rows, {"case", "type", "neighbour"}),
      IsSupersetOf({"correlate 7 u8c1 -", "correlate 9 u8c1 correlate 7 u8c1", "sobel x u8c3 gaussian 3 u8c3",
                    "box 63 u16c1 box 63 f32c1", "box 63 u8c2 box 63 u8c3"}));
  const json& tuned = rows.at(0);
  const json& nine = rows.at(1);
  ASSERT_EQ(nine.at("case"), "correlate 9");
  EXPECT_NEAR(nine.at("cost").get<double>(),
              nine.at("us").get<double>() / tuned.at("us").get<double>() * 49 / 81, 1e-9);
  EXPECT_EQ(nine.at("limit"), 1.5);
}

TEST_F(Bench, SweepJudgesGrowingWindowsByTheSmallest) {
  const json rows = rows_of({"--sweep", "--case", "median 15", "--case", "erode 9", "--type", "u8c1"});
  ASSERT_THAT(column(rows, {"case", "neighbour"}),
              ElementsAre("median 3 -", "median 15 median 3 u8c1", "dilate 3 -", "erode 3 dilate 3 u8c1",
                          "erode 9 erode 3 u8c1"));
  const auto us = [&](int row) { return rows.at(row).at("us").get<double>(); };
  EXPECT_NEAR(rows.at(1).at("cost").get<double>(), us(1) / us(0) / 5, 1e-9);
  EXPECT_NEAR(rows.at(4).at("cost").get<double>(), us(4) / us(3) / 2, 1e-9);
  EXPECT_EQ(rows.at(4).at("limit"), 1);
}

TEST_F(Bench, ReportsRatiosAndMeansOfSavedRows) {
  save("rows.json", json{saved_row("box 5", 20, 40), saved_row("box 15", 80, 640)}.dump());
  const Outcome outcome = run({"bench", "--from", "rows.json", "--chart", "rows.svg"});
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("box 5 +u8c1 +20.0 +10.0 +2.00 +2.50 +40.0 +2.00 NPP Box\n"),
                                 ContainsRegex("box 15 .* miss\n"), HasSubstr("4.00 x copy"),
                                 HasSubstr("4.00 x peer"), HasSubstr("1 of 2 met")));
  EXPECT_THAT(contents(path("rows.svg")),
              AllOf(StartsWith("<svg"), HasSubstr(">box, u8c1<"), HasSubstr(">15<"),
                    HasSubstr(">NPP, fastest way<"), Not(HasSubstr("nan"))));
}

TEST_F(Bench, FlagsRowsPastTheirLimit) {
  json rows{saved_row("box 7", 20, 40), saved_row("box 9", 20, 40)};
  rows[0].update({{"neighbour", "box 5 u8c1"}, {"cost", 1.4}, {"limit", 1.5}});
  rows[1].update({{"neighbour", "box 15 u8c1"}, {"cost", 1.6}, {"limit", 1.5}});
  save("rows.json", rows.dump());
  EXPECT_THAT(
      run({"bench", "--from", "rows.json", "--quiet"}).out,
      AllOf(HasSubstr("1 of 2 rows cost more"), ContainsRegex("box 9 .*CLIFF"), Not(HasSubstr("box 7"))));
}

TEST_F(Bench, TextStaysTextInMarkdownAndSvg) {
  json row = saved_row("box 5", 20, 40);
  row["type"] = "<b>|&";
  save("rows.json", json::array({row}).dump());
  const Outcome outcome = run({"bench", "--from", "rows.json", "--markdown", "--chart", "rows.svg"});
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("| --- | --- | --: |"), HasSubstr(R"(| box 5 | \<b\>\|\& | 20.0 |)")));
  EXPECT_THAT(contents(path("rows.svg")), HasSubstr("box, &#60;b&#62;|&#38;"));
}

TEST_F(Bench, RefusesBadRequestsBeforeMeasuring) {
  save("empty.json", "[]");
  expect_failure(2, {"bench", "--case", "box 3", "--case", "gaussian 2"}, "write \"gaussian 2.0\"");
  expect_failure(2, {"bench", "--case", "correlate 256"}, "from 1 to 255");
  expect_failure(2, {"bench", "--case", "nothing"}, "nothing");
  expect_failure(2, {"bench", "--case", "batch gaussian 5"}, "needs a count");
  expect_failure(2, {"bench", "--case", "batch 999 box 3", "--size", "9x2000"}, "rows together");
  expect_failure(2, {"bench", "--type", "u8c5"}, "c1 to c4");
  expect_failure(2, {"bench", "--size", "640"}, "WxH");
  expect_failure(2, {"bench", "--size", "100000x100000"}, "limit");
  expect_failure(2, {"bench", "--device", "cpu", "--memory", "device"}, "CPU cannot");
  expect_failure(2, {"bench", "--sweep", "--case", "gray"}, "no row");
  expect_failure(2, {"bench", "--case", "gray", "--chart", "rows.svg"}, "kernel size");
  expect_failure(2, {"bench", "--from", "empty.json", "--chart", "./empty.json"}, "replace");
  expect_failure(3, {"bench", "--from", "empty.json"}, "not a list of rows");
  expect_failure(3, {"bench", "--json", "absent/rows.json"}, "absent");
  expect_failure(3, {"bench", "--device", "cuda"}, "no usable GPU",
                 {.environment = {"CUDA_VISIBLE_DEVICES="}});
}

class BenchGpu : public Bench {
 protected:
  void SetUp() override { skip_unless_present(Device::cuda()); }
};

TEST_F(BenchGpu, ChecksAndTimesFramesInEachMemory) {
  for (const std::string memory : {"device", "host", "pinned"}) {
    const json rows = rows_of({"--case", "gaussian 5", "--type", "u8c3", "--memory", memory}, "cuda");
    ASSERT_THAT(column(rows, {"device", "memory"}), ElementsAre("cuda " + memory));
    EXPECT_GT(rows[0].at("us").get<double>(), 0);
    EXPECT_GT(rows[0].at("copy_us").get<double>(), 0);
  }
}

TEST_F(BenchGpu, ChecksCallsBatchesAndStreams) {
  EXPECT_THAT(column(rows_of({"--case", "embedding"}, "cuda"), {"memory"}),
              ElementsAre("device", "device", "device", "pinned"));
}

}  // namespace
}  // namespace halotile::test
