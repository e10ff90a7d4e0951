// Images and streams of frames on pipes.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "halotile/pipeline.hpp"
#include "halotile/registry.hpp"
#include "tests/cli/process.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/memory.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

Frame on_cpu(const Pipeline& pipeline, const ConstView& image) {
  return pipeline(image, {.device = Device::cpu()});
}

std::string packed(const ConstView& image) {
  std::string text(image.shape.row_bytes() * image.shape.height, '\0');
  copy(image, View(text.data(), image.shape));
  return text;
}

class Pipes : public WithProgram {
 protected:
  std::string output_of(const std::string& script) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.code, 0) << script << "\n" << outcome.err;
    return outcome.out;
  }

  /// Returns what was written before the error.
  std::string expect_error(int code, const std::string& script, const std::string& message) const {
    const Words before = listing();
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.code, code) << script << "\n" << outcome.err;
    EXPECT_THAT(outcome.err, AllOf(StartsWith("error: "), HasSubstr(message))) << script;
    EXPECT_EQ(listing(), before) << script;
    return outcome.out;
  }

  const Pipeline blur_{Gaussian{.sigma = 2}};
};

TEST_F(Pipes, OneImageOfAnyFormatGivesTheBytesOfAFile) {
  for (const char* format : {"png", "jpg", "tif", "webp", "ppm", "pam", "npy", "bmp", "tga"}) {
    output_of(fmt::format("halotile in.png -o a.{0} && halotile a.{0} --box 3 -o b.{0}", format));
    const std::string expected = contents(path(fmt::format("b.{}", format)));
    EXPECT_TRUE(output_of(fmt::format("cat a.{} | halotile - --box 3 -o - | cat", format)) == expected)
        << format;
    EXPECT_TRUE(output_of(fmt::format("halotile a.{} --box 3 -o -", format)) == expected) << format;
  }
  EXPECT_THAT(output_of("halotile - --format jpg -o - <in.png"), StartsWith("\xff\xd8\xff"));
  EXPECT_EQ(output_of("printf 'P2 2 1 255 7 8' | halotile - -o -"), "P5\n2 1\n255\n\7\10");
}

TEST_F(Pipes, NamedPipesAndProcessSubstitution) {
  output_of("halotile <(cat in.png) --gaussian 2 -o >(cat >a.png) && wait $!");
  EXPECT_TRUE(same_bytes(read(path("a.png")), on_cpu(blur_, input_)));
  output_of("mkfifo from to.npy; cat in.png >from & cat to.npy >b.npy & halotile from -o to.npy && wait");
  EXPECT_EQ(inspect(path("b.npy")).format, FileFormat::npy);
  EXPECT_TRUE(same_bytes(read(path("b.npy")), input_));
}

TEST_F(Pipes, ATerminalIsRefused) {
  const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_TRUE(terminal >= 0 && ::grantpt(terminal) == 0 && ::unlockpt(terminal) == 0);
  const std::string name = ::ptsname(terminal);
  expect_error(2, "halotile in.png -o - >" + name, "standard output is a terminal");
  expect_error(2, "halotile - -o out.png <" + name, "standard input is a terminal");
  ::close(terminal);
}

TEST_F(Pipes, EveryPnmFrameIsFilteredWhateverItsSizeAndDepth) {
  for (const bool pam : {false, true}) {
    std::string frames;
    std::string expected;
    for (const Shape shape : {Shape{33, 9, 3}, {33, 9, 3}, {200, 190, 1, Type::u16}, {1, 1, 1}, {7, 8, 3}}) {
      const Frame frame = random_image(shape, frames.size());
      frames += encode(pam ? "pam" : "pnm", frame);
      expected += encode(pam ? "pam" : "pnm", on_cpu(blur_, frame));
    }
    save("frames", frames);
    EXPECT_TRUE(output_of("cat frames | halotile - --gaussian 2 -o -") == expected);
    EXPECT_TRUE(output_of("dd if=frames bs=7 status=none | halotile - --gaussian 2 -o -") == expected);
  }
  EXPECT_EQ(output_of(R"(printf 'P5\r\n# c\r\n1 1\r\n15\r\n\17\r\nP4 2 1 \200\n' | halotile - -o -)"),
            "P5\n1 1\n255\n\xffP5\n2 1\n255\n" + bytes({0, 255}));
}

TEST_F(Pipes, SeveralFramesNeverBecomeOneInSilence) {
  const std::string twice = "halotile in.png -o in.ppm; cat in.ppm in.ppm | halotile - ";
  EXPECT_EQ(output_of(twice + "--format png -o -"), contents(path("in.png")) + contents(path("in.png")));
  expect_error(3, twice + "-o out.png", "cannot write frame 2 to out.png");
  expect_error(2, "cat in.png in.png | halotile - -o out.png", "2 images");
}

TEST_F(Pipes, MemoryDoesNotGrowWithTheFrames) {
  HALOTILE_SKIP_UNDER_ASAN();
  const Frame frame = random_image({640, 360, 3});
  save("frame.ppm", encode("ppm", frame));
  save("frame.y4m", "FRAME\n" + packed(frame));
  for (const auto& [start, file] :
       {std::pair{"", "frame.ppm"}, {"YUV4MPEG2 W640 H360 C444\n", "frame.y4m"}}) {
    const auto peak_with = [&, first = start, each = file](int frames) {
      const Outcome outcome =
          shell(fmt::format("(printf '{}'; cat $(printf '{} %.0s' $(seq {}))) | halotile - --gaussian 2 "
                            "--device cpu --time -o /dev/null",
                            first, each, frames));
      EXPECT_THAT(outcome.err, HasSubstr(fmt::format("{} frames", frames)));
      return outcome.peak_kilobytes;
    };
    EXPECT_LT(peak_with(400), peak_with(10) + 4000) << file;  // All frames are 276 MB.
  }
}

TEST_F(Pipes, AFrameIsDeliveredBeforeTheNextIsSent) {
  for (const auto& [option, start, frame] : {std::tuple{"", "", "P5\n2 1\n255\nab"},
                                             {"", "YUV4MPEG2 W2 H1 Cmono\n", "FRAME\nab"},
                                             {"--raw 2x1:gray", "", "ab"}}) {
    output_of(fmt::format(R"(coproc timeout 60 halotile - {} -o -
                             sent='{}'
                             for i in 1 2 3 4; do
                               sent+='{}'
                               printf %s "$sent" >&${{COPROC[1]}}
                               read -r -N ${{#sent}} got <&${{COPROC[0]}} && [[ $got == "$sent" ]] || exit 9
                               sent=
                             done)",
                          option, start, frame));
  }
}

TEST_F(Pipes, AClosedPipeEndsTheRunQuietly) {
  const Outcome outcome =
      shell("halotile /dev/zero --raw 64x64:gray -o - | head -c 1 >/dev/null; exit ${PIPESTATUS[0]}");
  EXPECT_EQ(outcome.code, 128 + SIGPIPE);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Pipes, AFailedWriteEndsTheRunThoughTheInputIsSilent) {
  output_of("mkfifo silent");
  expect_error(3, "exec 3<>silent; printf 'P5 1 1 255 a' >&3; timeout 60 halotile - -o /dev/full <&3",
               "No space left");
}

TEST_F(Pipes, ErrorsNameTheFrameAndKeepWhatCameBefore) {
  const std::string start = "YUV4MPEG2 W2 H1 Cmono\nFRAME\nab";
  const auto fed = [](const std::string& input, const std::string& rest = "-o -") {
    return fmt::format("halotile - {} < <(printf '{}')", rest, input);
  };
  EXPECT_EQ(
      expect_error(3, fed(start + "FRAME\nc"), "frame 2 of standard input: it is truncated, after 1 of 2"),
      start);
  EXPECT_EQ(expect_error(3, fed(start + "cFRAME\nde"), "frame 2 of standard input: it does not begin"),
            start);
  expect_error(3, fed(start + "FRA"), "frame 2 of standard input: it ends inside the header");
  expect_error(3, fed("P5 1 1 255 aP5 1 x"), "frame 2 of standard input: the PNM is corrupt");
  expect_error(3, fed("P5 1 1 255 ajunk"), "frame 2 of standard input: it does not begin");
  expect_error(3, fed("abcde", "--raw 2x1:gray -o -"), "frame 3 of standard input: it is truncated");

  save("old.y4m", "old");
  expect_error(3, fed(start + "FRAME\nc", "-o old.y4m"), "frame 2");
  EXPECT_EQ(contents(path("old.y4m")), "old");

  expect_error(3, fed(""), "standard input: it is empty");
  expect_error(3, fed("YUV4MPEG2 W2\n"), "lacks the width or the height");
  expect_error(3, fed("YUV4MPEG2 W2 Hx\n"), "takes a whole number");
  expect_error(3, fed("YUV4MPEG2 W2 H2 C444alpha\n"), "PAM");
  expect_error(2, fed(start, "-o out.png"), "written only as Y4M");
  expect_error(2, fed(start, "--in-place"), "standard input");
  expect_error(2, fed("abc", "--raw 1x1:yuv444p -o out.png"), "written only as raw");
  expect_error(2, fed("abc", "--raw 3x1 -o -"), "WxH:FORMAT");
  expect_error(2, fed("abc", "--raw 3x1:grey -o -"), "gray, ");
  expect_error(2, "halotile - -o in.png <in.png", "is the input");
}

TEST_F(Pipes, LimitsAreRefusedAtOnce) {
  expect_error(3, "halotile - -o - <<<'YUV4MPEG2 W1000000 H1000000'", "--max-pixels");
  expect_error(3, "halotile - -o - <<<'P6 2000000 1 255'", "limit for a side");
  expect_error(3, "halotile - --max-pixels 3 -o - <<<'P5 2 2 255 abcd'", "--max-pixels 4");
  expect_error(2, "halotile - --raw 1000000x1000000:rgb24 -o - </dev/zero", "--max-pixels");
  expect_error(3, "halotile - -o - < <(printf 'YUV4MPEG2 '; cat /dev/zero)", "limit of 65536 bytes");
  expect_error(3, "halotile - -o - </dev/zero", "--raw");
  expect_error(3, "halotile - --max-pixels 1 -o - < <(cat in.png /dev/zero)", "longer than the limit");
}

TEST_F(Pipes, RawPicturesAreFilteredAsImages) {
  save("raw", packed(input_));
  EXPECT_TRUE(
      same_bytes(result_of({"raw", "--raw", "61x47:rgb24", "--gaussian", "2"}), on_cpu(blur_, input_)));
  ConstView blue_first = input_;
  blue_first.order = ChannelOrder::bgr;
  const Outcome outcome = shell("halotile raw --raw 61x47:bgr24 --gray -o -");
  EXPECT_TRUE(outcome.out == packed(on_cpu({Gray{}}, blue_first)));
  EXPECT_EQ(outcome.err, "note: the frames that are written are 61x47:gray\n");
}

TEST_F(Pipes, AlphaAndLinearLightAreAsInFiles) {
  const Frame image = random_image({20, 9, 4});
  save("raw", packed(image));
  save("in.pam", encode("pam", image));
  for (const std::string steps :
       {"--box 3", "--box 3 --alpha independent", "--box 3 --linear", "--sobel x", "--gray"}) {
    const std::string file = output_of("halotile in.pam -o - " + steps);
    EXPECT_TRUE(output_of("halotile - -o - <in.pam " + steps) == file) << steps;
    EXPECT_TRUE(output_of("halotile raw --raw 20x9:rgba -o - " + steps) == packed(decode(file).frame))
        << steps;
  }
  expect_error(2, "halotile raw --raw 2x2:yuv420p --linear -o -", "rgb24");
}

struct Planes {
  Frame luma;
  Frame blue;
  Frame red;

  std::string bytes() const { return packed(luma) + packed(blue) + packed(red); }
};

Shape chroma_of(Shape luma, Size step) {
  return {(luma.width + step.width - 1) / step.width, (luma.height + step.height - 1) / step.height, 1,
          luma.type};
}

Planes noise(Shape luma, Size step) {
  return {random_image(luma, 1), random_image(chroma_of(luma, step), 2),
          random_image(chroma_of(luma, step), 3)};
}

Planes flat(Type type, double luma, double blue, double red) {
  return {flat_image({8, 8, 1, type}, luma), flat_image({4, 4, 1, type}, blue),
          flat_image({4, 4, 1, type}, red)};
}

class Y4m : public Pipes, public testing::WithParamInterface<Device> {
 protected:
  void SetUp() override { skip_unless_present(GetParam()); }

  /// The last of five equal frames, so that its buffers have been used before.
  Planes filtered(const Planes& in, const std::string& parameters, const std::string& steps) const {
    const Shape shape = in.luma.shape();
    std::string stream = fmt::format("YUV4MPEG2 W{} H{} {}\n", shape.width, shape.height, parameters);
    for (int i = 0; i < 5; ++i) stream += "FRAME\n" + in.bytes();
    save("in.y4m", stream);
    const std::string result =
        output_of(fmt::format("halotile in.y4m {} --device {} -o -", steps, to_string(GetParam())));
    const auto side = [&](const char* key) { return std::stoi(result.substr(result.find(key) + 2)); };
    const Shape luma{side(" W"), side(" H"), 1, shape.type};
    const Shape chroma = chroma_of(luma, {(shape.width - 1) / in.blue.shape().width + 1,
                                          (shape.height - 1) / in.blue.shape().height + 1});
    const std::size_t bytes = (luma.samples() + 2 * chroma.samples()) * size_of(shape.type);
    if (result.size() != result.find('\n') + 1 + 5 * (bytes + std::size("FRAME")))
      throw std::runtime_error("the stream's length is wrong under " + steps);
    const char* next = result.data() + result.size() - bytes;
    const auto take = [&](const Shape& plane) {
      return Frame::copy_of({std::exchange(next, next + plane.row_bytes() * plane.height), plane});
    };
    return {take(luma), take(chroma), take(chroma)};
  }

  void expect_flat(const Planes& result, double luma, double blue, double red) const {
    EXPECT_THAT(samples_of(result.luma), Each(luma));
    EXPECT_THAT(samples_of(result.blue), Each(blue));
    EXPECT_THAT(samples_of(result.red), Each(red));
  }
};
HALOTILE_ON_BOTH_DEVICES(Y4m);

/// Repeats each sample to the picture's size, filters that in float, and averages it back.
Samples through_full_size(const Step& filter, const Frame& plane, Size step) {
  const Shape small = plane.shape();
  const Samples samples = samples_of(plane);
  const Shape full{small.width * step.width, small.height * step.height, 1, Type::f32};
  const Samples large = samples_of(on_cpu({filter}, drawn_image(full, [&](int x, int y, int) {
                                            return samples[y / step.height * small.width + x / step.width];
                                          })));
  Samples means(samples.size());
  for (int i = 0; i < std::ssize(large); ++i) {
    means[i / full.width / step.height * small.width + i % full.width / step.width] +=
        large[i] / (step.width * step.height);
  }
  for (double& mean : means) mean = std::clamp(mean, 0.0, 255.0);
  return means;
}

TEST_P(Y4m, AKernelIsAsLargeOnChromaAsOnLuma) {
  for (const auto& [name, step] :
       {std::pair{"420mpeg2", Size{2, 2}}, {"422", {2, 1}}, {"411", {4, 1}}, {"444", {1, 1}}}) {
    const Planes in = noise({45, 31}, step);
    for (const auto& [filter, argument] : {std::pair{"gaussian", "2,size=13"},
                                           {"box", "4x7"},
                                           {"motion", "9,angle=30"},
                                           {"correlate", "1 0 0 0; 0 0 0 0,anchor=3x1"},
                                           {"convolve", "-1 1; 0 1"}}) {
      SCOPED_TRACE(fmt::format("{} on {}", filter, name));
      const Step parsed = parse_step(filter, argument, Border{Border::replicate});
      const Planes out = filtered(in, fmt::format("C{}", name),
                                  fmt::format("--{} '{}' --border replicate", filter, argument));
      EXPECT_TRUE(same_bytes(out.luma, on_cpu({parsed}, in.luma)));
      // Half a level of rounding, and the 8-bit weights of the Gaussian.
      EXPECT_TRUE(within(out.blue, through_full_size(parsed, in.blue, step), 1.5));
      EXPECT_TRUE(within(out.red, through_full_size(parsed, in.red, step), 1.5));
    }
  }
}

TEST_P(Y4m, OnlyTheMiddleRankIsTakenOfChroma) {
  const Planes in = noise({44, 30}, {2, 2});
  for (const auto& [on_luma, on_chroma] : {std::pair{3, 3}, {9, 5}}) {
    const Planes out = filtered(in, "C420jpeg", fmt::format("--median {}", on_luma));
    EXPECT_TRUE(same_bytes(out.luma, on_cpu({Median{on_luma}}, in.luma)));
    EXPECT_TRUE(same_bytes(out.blue, on_cpu({Median{on_chroma}}, in.blue)));
  }
  EXPECT_TRUE(same_bytes(filtered(in, "C420jpeg", "--percentile 20,size=5").red, in.red));
}

TEST_P(Y4m, ChromaMovesWithLuma) {
  // Both show one slope, so a chroma sample is the mean of the luma that it covers.
  const auto slope = [](Shape shape, int step) {
    return drawn_image(shape,
                       [&](int x, int y, int) { return 200 * (x * step + 2 * y * step) + 300 * (step - 1); });
  };
  const Planes in{slope({61, 45, 1, Type::u16}, 1), slope({31, 23, 1, Type::u16}, 2),
                  slope({31, 23, 1, Type::u16}, 2)};
  // The steps that know nothing of siting may move chroma by a pixel.
  for (const auto& [steps, allowed] : {std::pair{"--rotate 30", 2},
                                       {"--affine '1.2 0.1 -9; 0 1.1 -3,size=57x41'", 2},
                                       {"--perspective '1 0 0; 0 1 0; 1e-3 0 1'", 2},
                                       {"--remap '5 5 50 9; 3 40 55 38,size=48x40'", 2},
                                       {"--crop 31x29+8+6", 0},
                                       {"--resize 50x40", 600},
                                       {"--pyr-up", 600},
                                       {"--pyr-down", 600},
                                       {"--flip x", 600}}) {
    const Planes out = filtered(in, "C420p16", fmt::format("{} --border replicate", steps));
    const Rect middle{out.blue.shape().width / 2 - 3, out.blue.shape().height / 2 - 3, 6, 6};
    const Frame means = on_cpu({Crop{{2 * middle.x, 2 * middle.y, 12, 12}}, Resize{.percent = 50}}, out.luma);
    EXPECT_TRUE(within(out.red.view().crop(middle), means, allowed)) << steps;
  }
}

TEST_P(Y4m, WhatLiesOutsideIsBlackAndMovesThatCannotBeRightAreRefused) {
  const Planes orange = flat(Type::u8, 66, 108, 158);
  expect_flat(filtered(orange, "C420jpeg", "--affine '1 0 99; 0 1 0'"), 16, 128, 128);
  expect_flat(filtered(orange, "C420jpeg", "--gray --resize 13x5"), 66, 128, 128);
  expect_failure(2, {"in.y4m", "--crop", "4x4+1+2", "-o", "out.y4m"}, "Begin at +0+2");
  save("fields.y4m", "YUV4MPEG2 W8 H8 It\nFRAME\n" + orange.bytes());
  expect_failure(2, {"fields.y4m", "--flip", "y", "-o", "out.y4m"},
                 "step 1 (flip): these frames are interlaced");
}

TEST_P(Y4m, NoStepTintsGreyOrLeavesTenBits) {
  Planes in = flat(Type::u16, 0, 512, 512);
  in.luma = drawn_image(in.luma.shape(), [](int x, int y, int) { return x > 3 && y > 2 ? 1023 : 0; });
  for (const FilterInfo& step : filters()) {
    const std::string& argument = step.examples.front();
    const std::string words = "--" + step.name + (argument.empty() ? "" : " '" + argument + "'");
    SCOPED_TRACE(words);
    const Planes out = filtered(in, "C420p10", words);
    EXPECT_THAT(samples_of(out.luma), Each(testing::Le(1023)));
    EXPECT_THAT(samples_of(out.blue), Each(512));
  }
  in.blue = drawn_image(in.blue.shape(), [](int x, int, int) { return x > 1 ? 1023 : 0; });
  EXPECT_THAT(samples_of(filtered(in, "C420p10", "--sharpen").blue), Each(testing::AnyOf(0, 1023)));
}

TEST_P(Y4m, LevelsCountFromBlackAndFromGrey) {
  const Planes orange = flat(Type::u8, 66, 108, 158);
  expect_flat(filtered(orange, "C420jpeg", "--gray"), 66, 128, 128);
  expect_flat(filtered(orange, "C420jpeg", "--unsharp 2"), 66, 108, 158);
  expect_flat(filtered(orange, "C420jpeg", "--sobel x"), 16, 128, 128);
  expect_flat(filtered(orange, "XCOLORRANGE=FULL", "--gradient sobel"), 0, 128, 128);
  expect_flat(filtered(orange, "C420jpeg", "--correlate '1 -1',delta=128"), 126, 128, 128);
  expect_flat(filtered(orange, "C420jpeg", "--correlate '1 1'"), 116, 88, 188);
  expect_flat(filtered(orange, "C420jpeg", "--convert u8,scale=-1,offset=255"), 185, 148, 98);
  expect_flat(filtered(orange, "C420jpeg", "--convert f32 --box 3"), 66, 108, 158);
  expect_flat(filtered(orange, "C420jpeg", "--correlate '1 0 0 0 0 0 0 0 0',anchor=8x0,border=constant"), 16,
              128, 128);
  expect_flat(filtered(flat(Type::u16, 700, 100, 900), "C420p10", "--correlate 2"), 940, 0, 1023);
}

TEST_P(Y4m, EdgesAreThoseOfTheGreyPicture) {
  const Planes in = noise({20, 10}, {2, 2});
  EXPECT_TRUE(same_bytes(filtered(in, "XCOLORRANGE=FULL", "--sobel x").luma,
                         on_cpu({Sobel{}, Convert{.type = Type::u8, .abs = true}}, in.luma)));
}

TEST_P(Y4m, MasksAndStretchesKeepTheDepth) {
  Planes in = flat(Type::u16, 0, 400, 600);
  in.luma = drawn_image(in.luma.shape(), [](int x, int, int) { return x > 3 ? 500 : 300; });
  for (const char* step :
       {"--canny 50,high=150", "--threshold otsu", "--gradient sobel --threshold 9", "--normalize"}) {
    const Planes out = filtered(in, "C420p10", step);
    EXPECT_THAT(samples_of(out.luma), testing::AllOf(Each(testing::AnyOf(64, 940)), testing::Contains(940)))
        << step;
    EXPECT_THAT(samples_of(out.blue), Each(step == std::string_view("--normalize") ? 400 : 512)) << step;
  }
}

TEST_P(Y4m, BilateralSmoothsChromaToo) {
  const Planes in = noise({20, 10}, {2, 2});
  EXPECT_TRUE(
      same_bytes(filtered(in, "C420jpeg", "--bilateral 2,range=30").red, on_cpu({Bilateral{2, 30}}, in.red)));
}

TEST_P(Y4m, FieldsAreNotMixed) {
  const auto combed = [](Shape shape) {
    return drawn_image(shape, [](int, int y, int) { return 50 + y % 2 * 100; });
  };
  const Planes in{combed({8, 9}), combed({4, 5}), combed({4, 5})};
  EXPECT_TRUE(filtered(in, "It", "--gaussian 2").bytes() == in.bytes());
  EXPECT_FALSE(filtered(in, "Ip", "--gaussian 2").bytes() == in.bytes());

  Planes line = flat(Type::u8, 0, 128, 128);
  line.luma = drawn_image({8, 8}, [](int, int y, int) { return y == 4 ? 200 : 0; });
  const Frame column =
      Frame::copy_of(filtered(line, "Ib", "--box 1x5,border=replicate").luma.view().crop({0, 0, 1, 8}));
  EXPECT_EQ(samples_of(column), (Samples{0, 0, 60, 0, 80, 0, 60, 0}));
}

TEST_F(Pipes, Y4mParametersAreKept) {
  const std::string header = "YUV4MPEG2 W1 H1 F30000:1001 Im A128:117 C420paldv XYSCSS=420PALDV XMINE=1\n";
  const std::string stream = header + "FRAME Itii Xa=b\nabcFRAME I1pp\ndef";
  save("in.y4m", stream);
  output_of("halotile in.y4m --gaussian 2 --in-place");
  EXPECT_EQ(contents(path("in.y4m")), stream);
  EXPECT_THAT(output_of("halotile in.y4m --convert u16,scale=257 -o -"),
              StartsWith("YUV4MPEG2 W1 H1 F30000:1001 Im A128:117 XMINE=1 C420p16\nFRAME Itii Xa=b\n"));
  EXPECT_EQ(output_of("head -1 in.y4m | halotile - -o -"), header);
  expect_error(3, "halotile info in.y4m", "it is Y4M video");
}

class WithFfmpeg : public Pipes {
 protected:
  void SetUp() override {
    if (lacks("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed";
  }

  static std::string source(const std::string& size, const std::string& pixels) {
    return fmt::format("ffmpeg -v error -f lavfi -i testsrc=size={} -frames:v 4 -pix_fmt {} -strict -1 ",
                       size, pixels);
  }
};

TEST_F(WithFfmpeg, Y4mAndRawFramesAgree) {
  for (const std::string pixels :
       {"gray", "gray12le", "yuv420p", "yuvj420p", "yuv411p", "yuv422p10le", "yuv444p16le"}) {
    // Before version 6, ffmpeg writes odd widths wrongly in deep Y4M.
    const std::string size = pixels.ends_with("le") ? "66x35" : "67x35";
    const std::string from = source(size, pixels);
    const std::string raw = output_of(
        fmt::format("{} -f rawvideo - | halotile - --raw {}:{} --disk 2 --sobel y -o -", from, size, pixels));
    EXPECT_EQ(raw.size(), output_of(from + "-f rawvideo -").size());
    EXPECT_TRUE(raw == output_of(from + "-f yuv4mpegpipe - | halotile - --disk 2 --sobel y -o - |"
                                        "ffmpeg -v error -i - -f rawvideo -"))
        << pixels;
  }
}

TEST_F(WithFfmpeg, EveryLayoutOfTheSameSamplesGivesTheSameResult) {
  for (const auto& [plain, other] : {std::pair{"yuv420p", "nv12"},
                                     {"yuv420p", "nv21"},
                                     {"yuv422p", "yuyv422"},
                                     {"yuv422p", "uyvy422"},
                                     {"rgb24", "bgr24"},
                                     {"rgba", "bgra"}}) {
    output_of(source("64x36", plain) + "-y -f rawvideo in.raw");
    const auto repack = [](const char* from, const char* to) {
      return fmt::format("ffmpeg -v error -f rawvideo -s 64x36 -pix_fmt {} -i - -pix_fmt {} -f rawvideo -",
                         from, to);
    };
    EXPECT_TRUE(output_of(fmt::format("{} <in.raw | halotile - --raw 64x36:{} --box 5 -o - | {}",
                                      repack(plain, other), other, repack(other, plain))) ==
                output_of(fmt::format("halotile in.raw --raw 64x36:{} --box 5 -o -", plain)))
        << other;
  }
}

TEST_F(WithFfmpeg, PpmFramesGoThrough) {
  const std::string from = source("67x35", "rgb24");
  const std::string frames = output_of(from + "-f rawvideo -");
  std::string expected;
  const Shape shape{67, 35, 3};
  for (std::size_t at = 0; at < frames.size(); at += shape.samples()) {
    expected += packed(on_cpu(blur_, {&frames[at], shape}));
  }
  EXPECT_EQ(expected.size(), 4 * shape.samples());
  EXPECT_TRUE(output_of(from + "-c:v ppm -f image2pipe - | halotile - --gaussian 2 -o - |"
                               "ffmpeg -v error -f ppm_pipe -i - -f rawvideo -") == expected);
}

TEST_F(WithFfmpeg, ABlurOfSubsampledVideoLooksLikeABlurOfItsPictures) {
  output_of(
      "ffmpeg -v error -f lavfi -i smptebars=size=128x96 -frames:v 1 -pix_fmt yuv420p in.y4m &&"
      "ffmpeg -v error -i in.y4m -sws_flags accurate_rnd+full_chroma_int plain.png &&"
      "halotile in.y4m --gaussian 4 -o - | ffmpeg -v error -i - -sws_flags accurate_rnd+full_chroma_int "
      "video.png");
  EXPECT_TRUE(within(read(path("video.png")), result_of({"plain.png", "--gaussian", "4"}), 12));
}

}  // namespace
}  // namespace halotile::test
