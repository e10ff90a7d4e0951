// halotile compare and halotile golden.
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "cli/compare/settle.hpp"
#include "halotile/pipeline.hpp"
#include "pairs.hpp"
#include "tests/cli/process.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

namespace fs = std::filesystem;
namespace judging = cli::judging;
using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class WithReports : public WithProgram {
 protected:
  /// Expects the exit code, and returns what was printed.
  std::string printed(int code, const Words& arguments) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.code, code) << testing::PrintToString(arguments) << outcome;
    return outcome.out + outcome.err;
  }

  Json report(int code, Words arguments) const {
    arguments.insert(arguments.end(), {"--json", "-"});
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.code, code) << outcome;
    return Json::parse(outcome.out);
  }

  /// "NAME STATUS" for each case.
  Words statuses(int code, const Words& arguments) const {
    Words all;
    const Json json = report(code, arguments);
    for (const Json& entry : json.at("cases")) {
      all.push_back(entry.at("name").get<std::string>() + " " + entry.at("status").get<std::string>());
    }
    return all;
  }

  void put_pages(const std::string& name, std::initializer_list<ConstView> pages) const {
    Writer writer(path(name), static_cast<int>(pages.size()));
    for (const ConstView& page : pages) {
      writer.begin(page.shape);
      writer.write_rows(page);
    }
    writer.commit();
  }

  const Frame changed_ = nudged(input_, {5, 6}, 1, 3);
};

using CompareCommand = WithReports;

TEST_F(CompareCommand, FailsOnOneLevelIn8Or16BitsInColourOrAlpha) {
  for (const Type type : {Type::u8, Type::u16}) {
    const Frame image = random_image({64, 48, 4, type});
    put(path("a.png"), image);
    for (const int channel : {0, 3}) {
      put(path("b.png"), nudged(image, {17, 4}, channel));
      EXPECT_THAT(
          printed(1, {"compare", "a.png", "b.png"}),
          AllOf(HasSubstr("differs: b.png: 1 pixel differs\n"), HasSubstr("largest error 1 at (17, 4)")));
    }
  }
}

TEST_F(CompareCommand, FailsOnAPictureThatIs20LevelsBrighter) {
  const Frame card = read("images/samples/card.png");
  put(path("a.png"), card);
  put(path("b.png"), Pipeline{Convert{.type = Type::u8, .offset = 20}}(card));
  printed(1, {"compare", "a.png", "b.png"});
  printed(1, {"compare", "a.png", "b.png", "--tolerance", "19", "--max-differing", "50%"});
  printed(0, {"compare", "a.png", "b.png", "--tolerance", "20"});
}

TEST_F(CompareCommand, NeverPassesMissingExtraCorruptOrNoFiles) {
  const Words both = {"compare", "want", "got"};
  fs::create_directory(path("want"));
  EXPECT_THAT(printed(3, both), HasSubstr("cannot read got"));
  fs::create_directory(path("got"));
  save("got/notes.txt", "no image");
  EXPECT_THAT(printed(3, both),
              AllOf(HasSubstr("there is no image"), HasSubstr("other files passed over: 1")));
  EXPECT_EQ(report(3, both).at("passed"), false);

  put(path("want/deep/a.png"), input_);
  EXPECT_THAT(statuses(1, both), ElementsAre("deep/a.png missing"));
  put(path("got/deep/a.png"), input_);
  EXPECT_THAT(printed(0, both), HasSubstr("1 passed, 0 failed"));
  put(path("got/b.png"), input_);
  EXPECT_THAT(statuses(1, both), ElementsAre("b.png extra", "deep/a.png passed"));

  const std::string half = contents(path("in.png")).substr(0, 4000);
  save("want/b.png", half);
  EXPECT_THAT(printed(3, both),
              AllOf(HasSubstr("error: cannot read want/b.png"), HasSubstr("1 passed, 1 failed")));
  save("got/b.png", half);
  EXPECT_THAT(statuses(3, both), ElementsAre("b.png error", "deep/a.png passed"));
  expect_failure(3, {"compare", "in.png", "absent.png"}, "cannot read absent.png");
  expect_failure(3, {"compare", "in.png", "in.png", "--max-pixels", "100"}, "in.png");
}

TEST_F(CompareCommand, ComparesPixelsNotFormatsAndNamesAnotherShape) {
  put(path("in.tif"), input_);
  EXPECT_EQ(printed(0, {"compare", "in.png", "in.tif"}), "passed: in.tif\n  all 2867 pixels are equal\n");
  EXPECT_EQ(printed(0, {"compare", "in.png", "in.tif", "-q"}), "");
  put(path("deep.png"), random_image({61, 47, 3, Type::u16}));
  EXPECT_EQ(printed(1, {"compare", "in.png", "deep.png"}), "differs: deep.png: the depth is u16, not u8\n");
}

TEST_F(CompareCommand, ComparesEveryPage) {
  put_pages("a.tif", {input_, input_, input_});
  put_pages("b.tif", {input_, changed_});
  EXPECT_THAT(statuses(1, {"compare", "a.tif", "b.tif", "--diff", "d.png"}),
              ElementsAre("b.tif, page 1 passed", "b.tif, page 2 differs", "b.tif, page 3 missing"));
  EXPECT_THAT(pixel_of(read(path("d.page2.png")), {5, 6}), ElementsAre(255, 0, 0));
  EXPECT_THAT(statuses(1, {"compare", "in.png", "b.tif"}),
              ElementsAre("b.tif, page 1 passed", "b.tif, page 2 extra"));
  EXPECT_THAT(printed(0, {"compare", "a.tif", "a.tif"}), HasSubstr("3 passed"));
}

TEST_F(CompareCommand, TakesEachWayOfLoosening) {
  put(path("b.png"), nudged(changed_, {30, 30}));
  put(path("mask.png"), nudged(flat_image({61, 47}, 0), {30, 30}));
  for (const auto& [code, options] :
       std::initializer_list<std::pair<int, Words>>{{0, {"--tolerance", "3"}},
                                                    {1, {"--tolerance", "2.5"}},
                                                    {0, {"--max-differing", "2"}},
                                                    {1, {"--max-differing", "1"}},
                                                    {0, {"--max-differing", "0.1%"}},
                                                    {1, {"--max-differing", "0.05%"}},
                                                    {0, {"--min-psnr", "77"}},
                                                    {1, {"--min-psnr", "78"}},
                                                    {1, {"--min-psnr", "77", "--data-range", "100"}},
                                                    {0, {"--min-ssim", "0.999"}},
                                                    {1, {"--min-ssim", "1"}},
                                                    {1, {"--ignore", "2x1+4+6"}},
                                                    {0, {"--ignore", "2x1+4+6", "--ignore", "mask.png"}},
                                                    {2, {"--tolerance", "nan"}},
                                                    {2, {"--tolerance", "0,5"}},
                                                    {2, {"--max-differing", "0.5"}},
                                                    {2, {"--min-ssim", "99"}},
                                                    {2, {"--ignore", "2x1"}},
                                                    {3, {"--ignore", "absent.png"}}}) {
    Words arguments = {"compare", "in.png", "b.png"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    printed(code, arguments);
  }
}

TEST_F(CompareCommand, WritesTheFiguresAsJson) {
  put(path("b.png"), changed_);
  const Json json = report(1, {"compare", "in.png", "b.png", "--ssim", "--diff", "out/d.png"});
  EXPECT_EQ(json.at("summary").at("differs"), 1);
  EXPECT_EQ(json.at("cases").at(0).at("diff"), "out/d.png");
  const Json& figures = json.at("cases").at(0).at("figures");
  EXPECT_EQ(figures.at("differing"), 1);
  EXPECT_EQ(figures.at("largest_error"), 3);
  EXPECT_EQ(figures.at("worst").at("channel"), 1);
  EXPECT_EQ(figures.at("box"), Json::parse(R"({"x": 5, "y": 6, "width": 1, "height": 1})"));
  EXPECT_NEAR(figures.at("psnr"), 10 * std::log10(255.0 * 255 * 8601 / 9), 1e-9);
  EXPECT_NEAR(figures.at("ssim"), 1, 1e-4);
  EXPECT_EQ(report(0, {"compare", "in.png", "in.png"}).at("/cases/0/figures/psnr"_json_pointer), "Infinity");
}

TEST_F(CompareCommand, KeepsOddNamesAsTextInEveryReport) {
  const std::string name = "<a b=\"c\">&\x01\n\xff.png";
  put(path("want") / name, input_);
  put(path("got") / name, changed_);
  save("got/bad.png", "x");
  save("want/bad.png", "x");
  EXPECT_THAT(printed(3, {"compare", "want", "got", "--junit", "r.xml", "--json", "r.json"}),
              HasSubstr("&\\x01\\x0a"));
  EXPECT_EQ(Json::parse(contents(path("r.json"))).at("/cases/0/name"_json_pointer),
            "<a b=\"c\">&\x01\n\uFFFD.png");
  EXPECT_THAT(
      contents(path("r.xml")),
      AllOf(HasSubstr(R"(tests="2" failures="1" errors="1")"),
            HasSubstr("name=\"&lt;a b=&quot;c&quot;&gt;&amp;\\x01\\x0a\uFFFD.png\""),
            HasSubstr(R"(<failure type="differs" message="1 pixel differs">)"), HasSubstr("<error ")));
}

TEST_F(CompareCommand, KeepsAPictureForEachFailureInAFolderOnlyWhileItFails) {
  for (const char* name : {"want/a.png", "want/sub/b.png", "got/a.png"}) put(path(name), input_);
  put(path("got/sub/b.png"), changed_);
  printed(1, {"compare", "want", "got", "--diff", "diffs"});
  EXPECT_TRUE(same_bytes(read(path("diffs/sub/b.png.diff.png")), difference_picture(input_, changed_)));
  EXPECT_FALSE(fs::exists(path("diffs/a.png.diff.png")));
  printed(0, {"compare", "want", "got", "--diff", "diffs", "--tolerance", "3"});
  EXPECT_TRUE(fs::is_empty(path("diffs/sub")));
  expect_failure(2, {"compare", "want", "got/", "--diff", "got/diffs"}, "lies in got");
}

TEST_F(CompareCommand, RefusesBadUsageAndReportsOverInputs) {
  put(path("b.png"), changed_);
  fs::create_symlink("in.png", path("link.png"));
  expect_failure(2, {"compare", "in.png"}, "two images or two folders");
  expect_failure(2, {"compare", "in.png", "."}, "Name two of a kind");
  expect_failure(2, {"compare", "in.png", "b.png", "--diff", "link.png"}, "would replace the input");
  expect_failure(2, {"compare", "in.png", "in.png", "--ignore", "b.png", "--html", "b.png"},
                 "would replace the input");
  expect_failure(2, {"compare", "in.png", "b.png", "--json", "r", "--html", "./r"}, "two reports");
  expect_failure(2, {"compare", "in.png", "b.png", "--diff", "d.txt"}, "cannot write d.txt");
  EXPECT_TRUE(same_bytes(read(path("in.png")), input_));
  EXPECT_THAT(printed(0, {"help", "compare"}), HasSubstr("--max-differing"));
}

class GoldenCommand : public WithReports {
 protected:
  void save_suite(const std::string& cases) const { save("s.suite", "halotile-suite 1\n" + cases); }

  /// Changes whenever the file is written.
  ino_t inode_of(const std::string& name) const {
    struct stat status{};
    ::stat(path(name).c_str(), &status);
    return status.st_ino;
  }

  const Words check_ = {"golden", "s.suite"};
  const Words update_ = {"golden", "s.suite", "--update"};
};

TEST_F(GoldenCommand, FailsUntilUpdatedAndRewritesOnlyWhatChanged) {
  save_suite("in.png --golden g/exact.png\nin.png --golden g/near.png --tolerance 3\n");
  EXPECT_THAT(statuses(1, check_), ElementsAre("g/exact.png missing", "g/near.png missing"));
  EXPECT_FALSE(fs::exists(path("g")));
  EXPECT_EQ(
      printed(0, update_),
      "updated: g/exact.png: it is new\nupdated: g/near.png: it is new\n0 passed, 2 updated, 0 failed\n");
  EXPECT_EQ(printed(0, check_), "2 passed, 0 failed\n");

  put(path("in.png"), changed_);
  EXPECT_THAT(statuses(1, {"golden", "s.suite", "--diff", "d", "--junit", "r.xml"}),
              ElementsAre("g/exact.png differs", "g/near.png passed"));
  EXPECT_TRUE(same_bytes(read(path("d/g/exact.png.diff.png")), difference_picture(input_, changed_)));
  EXPECT_THAT(contents(path("r.xml")), HasSubstr("[[ATTACHMENT|d/g/exact.png.diff.png]]"));
  const ino_t near = inode_of("g/near.png");
  EXPECT_THAT(printed(0, update_),
              AllOf(HasSubstr("updated: g/exact.png\n  differing pixels 1"), Not(HasSubstr("near"))));
  EXPECT_EQ(inode_of("g/near.png"), near);
  EXPECT_TRUE(same_bytes(read(path("g/exact.png")), changed_));
}

TEST_F(GoldenCommand, GivesWhatTheCommandLineGives) {
  put(path("rgba.png"), random_image({30, 20, 4}));
  for (const auto& [golden, steps] : std::initializer_list<std::pair<std::string, Words>>{
           {"a.png", {"rgba.png", "--gaussian", "2", "--border", "wrap"}},
           {"b.png", {"rgba.png", "--gaussian", "2", "--alpha", "independent"}},
           {"c.png", {"in.png", "--linear", "--box", "3"}},
           {"d.png", {"in.png", "--gray", "--sobel", "x"}},
           {"e.tif", {"in.png", "--gray", "--sobel", "x"}}}) {
    std::string line;
    for (const std::string& word : steps) line += word + " ";
    save_suite(line += "--golden " + golden);
    EXPECT_EQ(printed(0, update_).contains("absolute value"), golden == "d.png");
    EXPECT_TRUE(same_bytes(read(path(golden)), result_of(steps, "out-" + golden))) << line;
    printed(0, check_);
  }
}

TEST_F(GoldenCommand, FindsEveryFileBesideTheSuite) {
  put(path("deep/in put.png"), input_);
  put(path("deep/mask.png"), nudged(flat_image({61, 47}, 0), {5, 6}));
  put(path("g.png"), changed_);
  save("deep/one.txt", "1\n");
  save("deep/s.suite",
       "halotile-suite 1\n'in put.png' --correlate one.txt --golden ../g.png --ignore mask.png\n");
  printed(0, {"golden", "deep/s.suite"});
  printed(0, {"golden", path("deep/s.suite")});
  put(path("g.png"), nudged(input_, {0, 0}));
  printed(1, {"golden", "deep/s.suite", "--diff", "d"});
  EXPECT_TRUE(fs::exists(path("d/__/g.png.diff.png")));
}

TEST_F(GoldenCommand, ReadsASuiteAsPeopleSaveIt) {
  save_suite("in.png --correlate '1 2; 3 4',normalize --golden a#1.png\n");
  printed(0, update_);
  for (const char* text :
       {"\uFEFFhalotile-suite 1\r\nin.png --correlate '1 2; 3 4',normalize --golden a#1.png\r\n",
        "halotile-suite 1\rin.png --correlate \"1 2; 3 4,normalize\" --golden 'a#1.png'",
        "# It's mine\n\n halotile-suite\t1 # One\n\t\nin.png\t--correlate='1 2; 3 4',normalize\u00A0--golden "
        "a#1.png # 'x\n#",
        "halotile-suite 1\n--golden a#1.png \\ \r\n  in.png\\\n  --correlate '1 2; 3 4',normalize \\"}) {
    save("s.suite", text);
    EXPECT_EQ(printed(0, check_), "1 passed, 0 failed\n") << text;
  }
}

TEST_F(GoldenCommand, RefusesABadSuiteWithItsLineBeforeAnyUpdate) {
  put(path("mask.png"), flat_image({61, 47}, 0));
  fs::create_symlink("in.png", path("link.png"));
  fs::create_symlink("a.png", path("dangling.png"));
  for (const auto& [line, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"in.png --gausian 2 --golden b.png",
            "there is no step or option --gausian; did you mean --gaussian?"},
           {"in.png \\\n --box 0 --golden b.png", "step 1 (box)"},
           {"in.png --box 3", "the case has no --golden"},
           {"--golden b.png", "the case has no input"},
           {"in.png -o b.png", "a case has no -o"},
           {"in.png --correlate '1 2 --golden b.png", "the quote in"},
           {"in.png --correlate \u201C1 2\u201D --golden b.png", "a curly quote"},
           {"in.png --golden b.png --tolerance -1", "the tolerance is -1"},
           {"in.png --golden b.png --device cpu", "there is no step or option --device"},
           {"in.png --golden b.jpg", "b.jpg cannot be a golden image: JPEG"},
           {"in.png --golden b.webp", "b.webp cannot be a golden image"},
           {"in.png --golden ./x/../a.png", "the golden image ./x/../a.png is also that of line 2"},
           {"in.png --golden dangling.png", "the golden image dangling.png is also that of line 2"},
           {"mask.png --golden link.png", "the golden image link.png is also the input of line 2"},
           {"in.png --golden mask.png --ignore mask.png", "the golden image mask.png is also a mask"}}) {
    save_suite("in.png --golden a.png\n\n" + line);
    expect_failure(2, update_, "s.suite:4: " + message);
  }
  for (const auto& [text, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"halotile-suite 1\n# in.png --golden a.png\n", "has no case"},
           {"\n", "has no case"},
           {"in.png --golden a.png\n", "s.suite:1: a suite begins with"},
           {"halotile-suite 2\n", "version is 2"},
           {std::string("\xff\xfeh\0a\0", 6), "not UTF-8"},
           {std::string(17 << 20, '#'), "the limit for a suite"}}) {
    save("s.suite", text);
    expect_failure(2, update_, message);
  }
  expect_failure(3, {"golden", "absent.suite"}, "cannot read absent.suite");
}

TEST_F(GoldenCommand, CarriesOnPastBadFilesAndOverwritesNone) {
  save("kernel.png", "1 1\n");
  save("lossy.png", encode("jpg", input_));
  put(path("rgba.png"), flat_image({4, 4, 4}, 255));
  save_suite(
      "absent.png --golden a.png\nin.png --correlate kernel.png --golden kernel.png\nin.png --golden "
      "lossy.png\n"
      "rgba.png --golden b.ppm\nin.png --golden c.png --ignore 99x99+0+0\nin.png --golden d.png\n");
  EXPECT_THAT(statuses(3, update_), ElementsAre("a.png error", "kernel.png error", "lossy.png error",
                                                "b.ppm error", "c.png differs", "d.png updated"));
  EXPECT_THAT(printed(3, check_), HasSubstr("error: a.png: line 2: cannot read absent.png"));
  EXPECT_EQ(contents(path("kernel.png")), "1 1\n");
  expect_failure(2, {"golden", "s.suite", "--json", "s.suite"}, "would replace the input");
}

TEST_F(GoldenCommand, KeepsEveryPage) {
  put_pages("in.tif", {input_, input_});
  save_suite("in.tif --box 3 --golden g.tif\nin.tif --golden one.png\n");
  EXPECT_THAT(statuses(3, update_),
              ElementsAre("g.tif, page 1 updated", "g.tif, page 2 updated", "one.png error"));
  put_pages("in.tif", {input_, nudged(input_, {9, 9}, 0, 100), input_});
  EXPECT_THAT(statuses(3, check_), ElementsAre("g.tif, page 1 passed", "g.tif, page 2 differs",
                                               "g.tif, page 3 extra", "one.png error"));
}

TEST_F(GoldenCommand, SaysWhenAllDevicesAreOnlyTheCpu) {
  save_suite("in.png --golden in2.png\n");
  const Conditions no_gpu{.environment = {"CUDA_VISIBLE_DEVICES="}};
  const Outcome outcome = run({"golden", "s.suite", "--update", "--device", "all"}, no_gpu);
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("only the CPU is tested"));
  EXPECT_EQ(run({"golden", "s.suite", "--device", "cuda"}, no_gpu).code, 3);
}

TEST_F(GoldenCommand, DoesNotUpdateWhileDevicesDisagree) {
  const cli::CommandLine line({}, {});
  judging::Reports reports(line, judging::Reports::Scope::many, {});
  const auto update = [&](const Frame& on_cpu, const Frame& on_gpu) {
    std::vector<judging::Rendering> renderings(2);
    renderings[0].device = "cpu";
    renderings[0].pages.push_back(Frame::copy_of(on_cpu));
    renderings[1].device = "cuda:0";
    renderings[1].pages.push_back(Frame::copy_of(on_gpu));
    Words told;
    for (const auto& result :
         judging::settle({"g"}, {.path = path("g.png"), .update = true}, renderings, reports, 1)) {
      told.push_back(result.name() + " " + std::string(name_of(result.status)) + ": " + result.message);
    }
    return told;
  };
  const auto disagreement = ElementsAre("g, cpu differs: not updated, since the devices disagree",
                                        "g, cuda:0 differs: 1 pixel differs");
  EXPECT_THAT(update(input_, changed_), disagreement);
  EXPECT_FALSE(fs::exists(path("g.png")));
  EXPECT_THAT(update(input_, input_), ElementsAre("g, cpu updated: it is new", "g, cuda:0 passed: "));
  EXPECT_THAT(update(input_, changed_), disagreement);
  EXPECT_THAT(update(changed_, input_), disagreement);
  EXPECT_TRUE(same_bytes(read(path("g.png")), input_));
}

TEST_F(GoldenCommand, PassesTheProjectsOwnSuite) {
  if (const std::string& simd = devices().cpu.simd; !simd.starts_with("AVX") && !simd.starts_with("NEON")) {
    GTEST_SKIP() << "this CPU has no FMA, so float steps round differently";
  }
  EXPECT_THAT(printed(0, {"golden", fs::absolute("images/golden/steps.suite"), "--device", "cpu"}),
              testing::EndsWith(" passed, 0 failed\n"));
}

class GpuGoldenCommand : public GoldenCommand {
 protected:
  void SetUp() override { skip_unless_present(Device::cuda()); }
};

TEST_F(GpuGoldenCommand, RunsOnEveryDevice) {
  save_suite("in.png --gaussian 2 --sobel x --golden g.tif\n");
  const Words updated = statuses(0, {"golden", "s.suite", "--update", "--device", "all"});
  EXPECT_THAT(updated, testing::IsSupersetOf({"g.tif, cpu updated", "g.tif, cuda:0 passed"}));
  put(path("in.png"), nudged(input_, {9, 9}, 0, 100));
  EXPECT_THAT(statuses(1, {"golden", "s.suite", "--device", "all", "--diff", "d"}),
              testing::IsSupersetOf({"g.tif, cpu differs", "g.tif, cuda:0 differs"}));
  EXPECT_TRUE(same_bytes(read(path("d/g.tif.cpu.diff.png")), read(path("d/g.tif.cuda0.diff.png"))));
}

TEST_F(GpuGoldenCommand, PassesTheProjectsOwnSuite) {
  printed(0, {"golden", fs::absolute("images/golden/steps.suite"), "--device", "all"});
}

TEST(Gallery, ShowsLessOfEachFailureAsItFills) {
  judging::Gallery gallery({.whole = 1000, .parts = 1000, .passing = 300'000});
  const Frame image = random_image({500, 400});
  const Frame changed = nudged(image, {490, 200});
  const judging::Result passing{.file = "a", .expected_shape = image.shape(), .actual_shape = image.shape()};
  EXPECT_EQ(gallery.room_for(passing), (Rect{0, 0, 500, 400}));
  EXPECT_EQ(gallery.room_for(passing), Rect());

  judging::Result failing = passing.with(judging::Status::differs, "");
  failing.comparison = compare(image, changed);
  const auto fill = [&](int side) {
    judging::Result stored = failing;
    gallery.add(stored, {0, 0, side, side}, &image, nullptr, nullptr, 1);
  };
  EXPECT_EQ(gallery.room_for(failing), (Rect{0, 0, 500, 400}));
  fill(30);
  EXPECT_EQ(gallery.room_for(failing), (Rect{308, 104, 192, 192}));
  fill(30);
  EXPECT_EQ(gallery.room_for(failing), Rect());
}

}  // namespace
}  // namespace halotile::test
