// Commands that succeed.
#include <array>

#include "halotile/pipeline.hpp"
#include "halotile/registry.hpp"
#include "tests/cli/process.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/memory.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Frame on_cpu(const Pipeline& pipeline, const ConstView& image) {
  return pipeline(image, {.device = Device::cpu()});
}

std::string exif_with_artist(const std::string& name) {
  return "II" + little(42, 2) + little(8) + little(1, 2) + little(0x13b, 2) + little(2, 2) +
         little(name.size()) + little(26) + little(0) + name;
}

class Filtering : public WithProgram {
 protected:
  void check_every_example(const std::string& device) const {
    for (const FilterInfo& step : filters()) {
      for (const std::string& argument : step.examples) {
        Words words = {"in.png", "--device", device, "--" + step.name};
        if (step.takes_argument()) words.push_back(argument);
        EXPECT_TRUE(same_bytes(result_of(words), on_cpu({parse_step(step.name, argument)}, input_)))
            << step.name << ' ' << argument;
      }
    }
  }
};

TEST_F(Filtering, EveryExampleGivesTheLibrarysBytes) { check_every_example("cpu"); }

TEST_F(Filtering, SaysNothingAndLeavesOnlyTheOutput) {
  const Outcome outcome = run({"in.png", "--gaussian", "2", "-o", "out.png"});
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_THAT(listing(), ElementsAre("in.png", "out.png"));
  EXPECT_TRUE(same_bytes(read(path("out.png")), on_cpu({Gaussian{2}}, input_)));
}

TEST_F(Filtering, StepsRunInOrderAndMayRepeat) {
  EXPECT_TRUE(same_bytes(result_of({"--blur", "1", "--sharpen", "in.png", "--gaussian=2", "--sharpen",
                                    "--threads", "1", "--blur", "3"}),
                         on_cpu({Gaussian{1}, Sharpen{}, Gaussian{2}, Sharpen{}, Gaussian{3}}, input_)));
  EXPECT_TRUE(same_bytes(result_of({"in.png"}), input_));
}

TEST_F(Filtering, AKernelMayBeginWithAMinusOrBeAFile) {
  const Frame expected = on_cpu({Sobel{}}, input_);
  save("my kernel.txt", "-1 0 1\n-2 0 2\n-1 0 1\n");
  for (const char* kernel : {"-1 0 1; -2 0 2; -1 0 1,type=s16", "my kernel.txt,type=s16"}) {
    EXPECT_TRUE(same_bytes(result_of({"in.png", "--correlate", kernel}), expected)) << kernel;
  }
}

TEST_F(Filtering, TheBorderHoldsForAllStepsWhereverItStands) {
  const Border constant{Border::constant, 200};
  EXPECT_TRUE(same_bytes(
      result_of({"in.png", "--box", "5", "--border", "constant:200", "--box", "3,border=wrap", "--sharpen"}),
      on_cpu({Box{{5, 5}, constant}, Box{{3, 3}, {Border::wrap}}, Sharpen{constant}}, input_)));
}

TEST_F(Filtering, AStepWithoutAValueTakesABorderOfItsOwn) {
  EXPECT_TRUE(same_bytes(result_of({"--sharpen,border=wrap", "in.png", "--emboss", "--sharpen"}),
                         on_cpu({Sharpen{{Border::wrap}}, Emboss{}, Sharpen{}}, input_)));
}

TEST_F(Filtering, AnEqualsSignIsNoPartOfTheOutputsName) {
  EXPECT_EQ(run({"in.png", "-o=out.png"}).code, 0);
  EXPECT_THAT(listing(), ElementsAre("in.png", "out.png"));
}

TEST_F(Filtering, OddNamesAreFiles) {
  for (const char* name : {"info", "-x.png", "[a,b].png", "{} %s $(x).png"})
    save(name, contents(path("in.png")));
  EXPECT_TRUE(same_bytes(result_of({"./info"}, "[c,d].png"), input_));
  EXPECT_TRUE(same_bytes(result_of({"[a,b].png"}), input_));
  EXPECT_TRUE(same_bytes(result_of({"{} %s $(x).png"}), input_));
  EXPECT_EQ(run({"-o", "dash.png", "--", "-x.png"}).code, 0);
}

TEST_F(Filtering, SixteenBitsStaySixteenBitsWhereTheFormatHasThem) {
  const Frame deep = random_image({20, 10, 1, Type::u16});
  write(path("deep.png"), deep);
  EXPECT_TRUE(same_bytes(result_of({"deep.png", "--box", "3"}, "out.png"), on_cpu({Box{}}, deep)));

  write(path("deep.png"), image_of({3, 1, 1, Type::u16}, {0, 25700, 65535}));
  EXPECT_THAT(run({"deep.png", "-o", "out.tga"}).err, HasSubstr("scaled from 16 bits"));
  EXPECT_TRUE(same_bytes(read(path("out.tga")), image_of({3, 1}, {0, 100, 255})));
}

TEST_F(Filtering, ASignedResultIsKeptOrBroughtBackWithANote) {
  write(path("step.png"), image_of({4, 1}, {255, 255, 0, 0}));
  EXPECT_TRUE(same_bytes(result_of({"step.png", "--sobel", "x"}),
                         image_of({4, 1, 1, Type::s16}, {0, -1020, -1020, 0})));

  const Outcome outcome = run({"step.png", "--sobel", "x", "-o", "out.png"});
  EXPECT_THAT(outcome.err, testing::MatchesRegex("note: [^\n]*absolute value[^\n]*\\.npy[^\n]*\n"));
  EXPECT_TRUE(same_bytes(read(path("out.png")), image_of({4, 1}, {0, 255, 255, 0})));
  EXPECT_EQ(run({"step.png", "--sobel", "x", "-o", "out.png", "--quiet"}).err, "");

  write(path("step.png"), image_of({4, 1, 1, Type::u16}, {1000, 1000, 0, 0}));
  EXPECT_TRUE(same_bytes(result_of({"step.png", "--sobel", "x"}, "out.png"),
                         image_of({4, 1, 1, Type::u16}, {0, 4000, 4000, 0})));
}

TEST_F(Filtering, AFloatInputNeedsAnExplicitConversion) {
  write(path("float.npy"), flat_image({3, 3, 1, Type::f32}, 0.2));
  expect_failure(2, {"float.npy", "--box", "3", "-o", "out.png"}, "--convert u8");
  EXPECT_TRUE(
      same_bytes(result_of({"float.npy", "--convert", "u8,scale=255"}, "out.png"), flat_image({3, 3}, 51)));
}

TEST_F(Filtering, AnOpaquePictureStaysOpaqueButAnArrayHasNoAlpha) {
  const Frame white = flat_image({1, 1, 4}, 255);
  write(path("white.png"), white);
  write(path("white.npy"), white);
  EXPECT_TRUE(same_bytes(result_of({"white.png", "--laplacian", "1"}, "out.png"),
                         image_of({1, 1, 4}, {0, 0, 0, 255})));
  EXPECT_TRUE(same_bytes(result_of({"white.npy", "--correlate", "1 -1"}), flat_image({1, 1, 4}, 0)));
}

TEST_F(Filtering, AlphaWeighsColoursUnlessItIsIndependent) {
  write(path("edge.png"), image_of({2, 1, 4}, {0, 255, 0, 0, 255, 0, 0, 200}));
  EXPECT_TRUE(same_bytes(result_of({"edge.png", "--box", "2x1"}, "out.png"),
                         image_of({2, 1, 4}, {255, 0, 0, 100, 255, 0, 0, 100})));
  EXPECT_TRUE(same_bytes(result_of({"edge.png", "--box", "2x1", "--alpha", "independent"}, "out.png"),
                         image_of({2, 1, 4}, {128, 128, 0, 100, 128, 128, 0, 100})));
  EXPECT_TRUE(same_bytes(result_of({"edge.png", "--gray", "--gradient", "sobel"}, "out.png"),
                         image_of({2, 1, 2}, {0, 0, 0, 200})));
  expect_failure(2, {"edge.png", "--alpha", "off", "-o", "other.png"}, "must be auto or independent");
}

TEST_F(Filtering, LinearLightAlsoHoldsWhenTheResultIsNarrowed) {
  write(path("stripes.png"), image_of({2, 1, 1, Type::u16}, {0, 65535}));
  EXPECT_TRUE(same_bytes(result_of({"stripes.png", "--linear", "--box", "2x1"}, "out.pgm"),
                         flat_image({2, 1, 1, Type::u16}, 48192)));
  EXPECT_THAT(samples_of(result_of({"stripes.png", "--linear", "--box", "2x1"}, "out.tga")),
              testing::Each(188));
}

TEST_F(Filtering, AResultThatStaysInLinearLightLosesTheProfile) {
  const std::string profile = icc_profile("RGB ");
  write(path("profiled.png"), input_, {.metadata = {profile}});
  for (const std::string type : {"u8", "f32"}) {
    result_of({"profiled.png", "--linear", "--convert", type}, "out.tif");
    EXPECT_EQ(inspect(path("out.tif")).metadata.icc_profile, type == "u8" ? profile : "");
  }
}

TEST_F(Filtering, APhonePhotographComesOutUprightWithItsProfileAndWithoutItsPreviews) {
  const std::string profile = icc_profile("RGB ");
  const std::string exif = "Exif" + big(0, 2) + exif_with_orientation(6) + "thumbnail";
  save("photo.jpg",
       with_segment(encode("jpg", input_, {.metadata = {profile}}), 0xe1, exif) + "\xff\xd8\xff preview");
  for (const char* output : {"out.jpg", "out.png"}) {
    EXPECT_THAT(run({"photo.jpg", "--gaussian", "2", "-o", output}).err, HasSubstr("further pictures"));
    const FileInfo info = inspect(path(output));
    EXPECT_EQ(info.shape, (Shape{47, 61, 3}));
    EXPECT_TRUE(info.metadata.icc_profile == profile);
    EXPECT_THAT(contents(path(output)), AllOf(Not(HasSubstr("thumbnail")), Not(HasSubstr("preview"))));
  }
}

TEST_F(Filtering, ExifAndResolutionAreKeptUnlessStripped) {
  const Metadata metadata{icc_profile("RGB "), {}, exif_with_artist("Ansel"), Resolution{300, 300}};
  write(path("photo.jpg"), input_, {.metadata = metadata});
  for (const char* output : {"out.jpg", "out.png", "out.tif", "out.webp"}) {
    result_of({"photo.jpg", "--box", "3"}, output);
    EXPECT_THAT(inspect(path(output)).metadata.exif, HasSubstr("Ansel")) << output;
    EXPECT_EQ(inspect(path(output)).metadata.resolution, metadata.resolution) << output;
    result_of({"photo.jpg", "--strip"}, output);
    EXPECT_TRUE(contents(path(output)) == encode(path(output).extension().string(), read(path("photo.jpg"))))
        << output;
  }
}

TEST_F(Filtering, SixteenBitPngAndTiffGiveSixteenBits) {
  const Frame deep = random_image({20, 10, 3, Type::u16});
  for (const std::string extension : {"png", "tif"}) {
    write(path("deep." + extension), deep);
    EXPECT_TRUE(same_bytes(result_of({"deep." + extension, "--unsharp", "1"}, "out." + extension),
                           on_cpu({Unsharp{}}, deep)));
  }
}

TEST_F(Filtering, ThreePagesGiveThreeFilteredPagesOrAnError) {
  const std::array pages = {random_image({9, 7, 3}), random_image({1500, 1200}),
                            random_image({4, 5, 1, Type::u16})};
  Writer writer(path("pages.tif"), 3);
  for (const Frame& page : pages) {
    writer.begin(page.shape());
    writer.write_rows(page);
  }
  writer.commit();
  expect_failure(2, {"pages.tif", "--box", "3", "-o", "out.png"}, "there are 3 images");
  for (const char* output : {"out.tif", "out.pam"}) {
    EXPECT_EQ(run({"pages.tif", "--box", "3", "-o", output}).code, 0);
    const std::vector<Frame> results = images_in(contents(path(output)));
    ASSERT_EQ(results.size(), 3);
    for (std::size_t i = 0; i < 3; ++i)
      EXPECT_TRUE(same_bytes(results[i], on_cpu({Box{}}, pages.at(i)))) << i;
  }
}

TEST_F(Filtering, AnImageThatIsNeededWholeIsInMemoryOnce) {
  HALOTILE_SKIP_UNDER_ASAN();
  const auto peak = [&](int repeats) {
    const Frame rows = flat_image({1000, 1000, 3}, 9);
    Writer writer(path("a.npy"), 1);
    writer.begin({1000, 1000 * repeats, 3});
    for (int i = 0; i < repeats; ++i) writer.write_rows(rows);
    writer.commit();
    const Outcome outcome = run({"a.npy", "--crop", "9x9+0+0", "--device", "cpu", "--in-place"});
    EXPECT_EQ(outcome.code, 0) << outcome;
    return outcome.peak_kilobytes;
  };
  constexpr long kPixels = 90'000;
  EXPECT_LT(peak(31), peak(1) + kPixels * 3 / 2);
}

TEST_F(Filtering, MemoryGrowsNeitherWithPagesNorWithHeight) {
  HALOTILE_SKIP_UNDER_ASAN();
  const Frame page = flat_image({1000, 1000, 3}, 9);
  const auto peak = [&](const std::string& name, int pages, int repeats) {
    Writer writer(path(name), pages);
    for (int i = 0; i < pages; ++i) {
      writer.begin({1000, 1000 * repeats, 3});
      for (int j = 0; j < repeats; ++j) writer.write_rows(page);
    }
    writer.commit();
    const Outcome outcome = run({name, "--gaussian", "2", "--device", "cpu", "--threads", "2", "--in-place"});
    EXPECT_EQ(outcome.code, 0) << outcome;
    return outcome.peak_kilobytes;
  };
  constexpr long kHalfOfThePixels = 45'000;
  EXPECT_LT(peak("a.tif", 32, 1), peak("a.tif", 2, 1) + kHalfOfThePixels);
  for (const char* name : {"a.jpg", "a.png"})
    EXPECT_LT(peak(name, 1, 32), peak(name, 1, 2) + kHalfOfThePixels);
}

TEST_F(Filtering, AStepThatHoldsAHugePictureWholeSaysSoBeforeMemoryRunsOut) {
  HALOTILE_SKIP_UNDER_ASAN();
  const std::string header = "P5 20000 20000 255\n";
  save("huge.pgm", header);
  std::filesystem::resize_file(path("huge.pgm"), header.size() + std::size_t{20000} * 20000);
  const Outcome outcome = run(
      {"huge.pgm", "--gaussian", "1", "--normalize", "--device", "cpu", "--threads", "1", "-o", "out.pgm"},
      {.address_space = 700 << 20});
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("huge.pgm: step 2 (normalize) needs the whole image"),
                                 HasSubstr("out of memory")));
}

TEST_F(Filtering, ALargePictureGoesInBandsToTheSameFileAndDamageLeavesNone) {
  const Frame large = random_image({900, 1300, 3});
  const std::string jpeg = encode("jpg", large);
  save("plain.jpg", jpeg);
  save("turned.jpg", with_segment(jpeg, 0xe1, "Exif" + big(0, 2) + exif_with_orientation(7)));
  for (const char* input : {"plain.jpg", "turned.jpg"}) {
    const Frame expected = on_cpu({Gaussian{2}}, read(path(input)));
    for (const std::string extension : {"jpg", "png"}) {
      EXPECT_EQ(run({input, "--gaussian", "2", "--threads", "2", "-o", "out." + extension}).code, 0);
      EXPECT_TRUE(contents(path("out." + extension)) == encode(extension, expected)) << input << extension;
    }
  }
  save("cut.jpg", jpeg.substr(0, jpeg.size() * 3 / 4) + "\xff\xd9");
  expect_failure(3, {"cut.jpg", "--gaussian", "2", "--threads", "2", "-o", "new.jpg"}, "cannot read cut.jpg");
}

TEST_F(Filtering, JsonListsEachFileAndNeverReplacesAnImage) {
  save("bad \"\xff.png", "text");
  const Outcome outcome = run({"in.png", "bad \"\xff.png", "--gray", "-d", "out", "--json", "-"});
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(R"("output": "out/in.png",
    "status": "written",
    "images": 1,
    "width": 61,
    "height": 47,
    "channels": 1,)"),
                                 HasSubstr("\"out/bad \\\"\uFFFD.png\",\n    \"status\": \"failed\"")));
  EXPECT_EQ(run({"absent.png", "-o", "out.png", "--json", "list.json"}).code, 3);
  EXPECT_THAT(contents(path("list.json")), HasSubstr("cannot read absent.png"));
  expect_failure(2, {"--json", "other.png", "in.png", "-o", "out.png"}, "would replace an image");
  expect_failure(2, {"list.json", "--json", "./list.json", "-o", "out.png"}, "would replace an image");
}

TEST_F(Filtering, InPlaceReplacesTheInputInItsOwnFormat) {
  save("picture", contents(path("in.png")));
  EXPECT_EQ(run({"picture", "--box", "3", "--in-place"}).code, 0);
  EXPECT_EQ(contents(path("picture")), encode("png", on_cpu({Box{}}, input_)));
}

TEST_F(Filtering, FormatAndQualityReachTheWriter) {
  EXPECT_EQ(run({"in.png", "--format", "jpg", "--quality", "35", "-o", "out"}).code, 0);
  EXPECT_EQ(contents(path("out")), encode("jpg", input_, {.quality = 35}));
}

TEST_F(Filtering, TimeAndExplainGoToStderr) {
  const Outcome outcome = run({"in.png", "--gaussian", "0,size=3", "--time", "--explain", "-o", "out.png"});
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("device: cpu"), HasSubstr("step 1 (gaussian)"),
                                 testing::ContainsRegex("time: read [0-9.]+ ms, filter [0-9.]+ ms, write")));
}

TEST_F(Filtering, ASmallJobLoadsNeitherOpenCvNorTheDriver) {
  const Outcome outcome =
      run({"in.png", "--gaussian", "2", "-o", "out.png"}, {.environment = {"LD_DEBUG=libs"}});
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("libpng"), Not(HasSubstr("libopencv")), Not(HasSubstr("libcuda.so"))));
}

class GpuFiltering : public Filtering {
 protected:
  void SetUp() override { skip_unless_present(Device::cuda()); }

  std::string explanation(const std::string& input, const std::string& step,
                          const std::string& argument) const {
    return run({input, step, argument, "--device", "cuda", "--explain", "-o", "out.npy"}).err;
  }
};

TEST_F(GpuFiltering, EveryExampleGivesTheCpusBytes) { check_every_example("cuda"); }

TEST_F(GpuFiltering, TwoDimensionalAndFloatFiltersGoThroughArrayTextureTileAndConstants) {
  const auto whole_route = AllOf(HasSubstr("CUDA array"), HasSubstr("texture"), HasSubstr("shared tile"),
                                 HasSubstr("__constant__"));
  write(path("bytes.npy"), random_image({640, 480, 3}));
  write(path("floats.npy"), random_image({640, 480, 1, Type::f32}));
  EXPECT_THAT(explanation("bytes.npy", "--correlate", "0 -1 0; -1 5 -1; 0 -1 0"), whole_route);
  EXPECT_THAT(explanation("floats.npy", "--gaussian", "2"), whole_route);
}

TEST_F(GpuFiltering, AnEightBitGaussianTakesTheTensorCoresIfThereAreAny) {
  for (const int channels : {1, 3, 4}) {
    write(path("bytes.npy"), random_image({640, 480, channels}));
    const std::string text = explanation("bytes.npy", "--gaussian", "2");
    EXPECT_THAT(text, HasSubstr("device: cuda"));
    EXPECT_EQ(text.contains("tensor cores"), devices().gpus.front().tensor_cores) << text;
  }
}

TEST_F(GpuFiltering, FoldersAndPipesSpreadOverAGpuThatIsNamedTwice) {
  const Outcome outcome = shell(R"(
    mkdir in && for i in $(seq 40); do halotile in.png --box $i -o in/$i.ppm; done
    for device in cpu cuda:0,0; do
      halotile in --gaussian 2 --device $device --threads 3 -d $device
      cat in/*.ppm | halotile - --gaussian 2 --device $device -o - > $device/all.ppm
    done
    diff -r cpu cuda:0,0)");
  EXPECT_EQ(outcome.code, 0) << outcome;
}

TEST_F(GpuFiltering, AHugePictureGoesThroughInBands) {
  write(path("large.npy"), random_image({6000, 6000, 3}));
  EXPECT_TRUE(same_bytes(result_of({"large.npy", "--gaussian", "2", "--device", "cuda"}),
                         on_cpu({Gaussian{2}}, read(path("large.npy")))));
}

TEST_F(GpuFiltering, AGpuThatIsNotThereFails) {
  expect_failure(3, {"in.png", "--device", "cuda:99", "-o", "out.png"}, "99");
}

}  // namespace
}  // namespace halotile::test
