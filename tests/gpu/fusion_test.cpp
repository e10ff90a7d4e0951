// Chains and batches that share a launch.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "halotile/pipeline.hpp"
#include "halotile/registry.hpp"
#include "kernels/cuda/stage_list.hpp"
#include "lib/filters/lower.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using Words = std::pair<const char*, const char*>;
constexpr RunOptions kOnCpu{.device = Device::cpu()};

/// Each keeps 8-bit samples.
constexpr Words kLinks[] = {{"gaussian", "1.4"},
                            {"gaussian", "0.6"},
                            {"box", "4x7"},
                            {"box", "3"},
                            {"unsharp", "1"},
                            {"median", "3"},
                            {"erode", "3"},
                            {"dilate", "7"},
                            {"open", "3"},
                            {"tophat", "5"},
                            {"outline", "3"},
                            {"adaptive", "9"},
                            {"sharpen", ""},
                            {"emboss", ""},
                            {"threshold", "120,invert"},
                            {"convert", "u8,scale=1.5,offset=-40"}};
constexpr Words kEndings[] = {{"gradient", "sobel"},
                              {"gradient", "scharr"},
                              {"sobel", "x"},
                              {"convert", "f32,scale=0.004"},
                              {"convert", "u16,scale=300"}};

Pipeline pipeline_of(std::initializer_list<Words> words) {
  std::vector<Step> steps;
  for (const auto& [name, arguments] : words) steps.push_back(parse_step(name, arguments));
  return Pipeline(steps);
}

std::size_t passes_in_first_launch(const Pipeline& pipeline, const kernels::Format& format) {
  Lowerer lowerer(format, ChannelOrder::rgb, Light::stored);
  for (const Step& step : pipeline.steps()) lowerer.add(step);
  const auto fusion = kernels::cuda::longest_fusion(std::move(lowerer).finish().passes, 0, {0, 90, 99 << 10});
  return fusion ? fusion->passes : 0;
}

TEST(Fusion, TakesChainsOfSmallEightBitPasses) {
  const kernels::Format rgb{Type::u8, 3};
  const Words gray{"gray", ""};
  EXPECT_EQ(passes_in_first_launch(
                pipeline_of({gray, {"gaussian", "1.4"}, {"gradient", "sobel"}, {"threshold", "100"}}), rgb),
            4);
  EXPECT_EQ(passes_in_first_launch(pipeline_of({{"median", "3"}, {"unsharp", "1.5"}}), rgb), 1);
  EXPECT_EQ(passes_in_first_launch(pipeline_of({gray, {"median", "3"}, {"unsharp", "1.5"}}), rgb), 3);
  EXPECT_EQ(
      passes_in_first_launch(pipeline_of({gray, {"gaussian", "1"}, {"adaptive", "15"}, {"open", "3"}}), rgb),
      6);
}

TEST(Fusion, EndsWhereATileCannotGoOn) {
  const auto fused = [](std::initializer_list<Words> words, Type type = Type::u8) {
    return passes_in_first_launch(pipeline_of(words), {type, 1});
  };
  const Words blur{"gaussian", "1"};
  EXPECT_EQ(fused({blur, blur}, Type::f32), 0);
  EXPECT_EQ(fused({blur, {"gaussian", "1,border=wrap"}}), 1);
  EXPECT_EQ(fused({blur, {"threshold", "otsu"}}), 1);
  EXPECT_EQ(fused({blur, {"sobel", "x"}, blur}), 2);
  EXPECT_EQ(fused({blur, {"resize", "50%"}}), 1);
  // The threshold would still need the blurred image.
  EXPECT_EQ(fused({blur, {"adaptive", "51"}}), 1);
  EXPECT_EQ(fused({{"box", "17"}, {"box", "17"}, {"box", "17"}}), 2);
}

class GpuFusion : public OnGpu {
 protected:
  int below(int end) { return static_cast<int>(random_() % end); }

  Pipeline random_chain(int links) {
    std::vector<Step> steps;
    if (below(3) == 0) steps.emplace_back(Gray{});
    const auto add = [&](const Words& words) {
      constexpr const char* kBorders[] = {"", "reflect101", "reflect", "replicate", "constant:77"};
      const char* const border = kBorders[below(std::size(kBorders))];
      steps.push_back(parse_step(words.first, words.second,
                                 *border == 0 ? std::nullopt : std::optional(parse_border(border))));
    };
    for (int i = 0; i < links; ++i) add(kLinks[below(std::size(kLinks))]);
    if (below(3) == 0) add(kEndings[below(std::size(kEndings))]);
    if (below(3) == 0) add({"threshold", "90.5"});
    return Pipeline(steps);
  }

  /// From one pixel to a few tiles, and often just past a tile's edge.
  Shape random_shape(int channels) {
    constexpr int kWidths[] = {1, 2, 5, 65, 75, 86, 193, 225, 228, 257, 448, 531};
    constexpr int kHeights[] = {1, 2, 7, 17, 33, 65, 70};
    return {kWidths[below(std::size(kWidths))], kHeights[below(std::size(kHeights))], channels};
  }

  Layout random_layout(const Shape& shape) {
    const int unit = size_of(shape.type);
    if (below(2) == 0) return {0, static_cast<int>(-shape.row_bytes() & 15)};
    return {below(16) * unit, below(4) * unit, below(2) == 0};
  }

  static std::string text_of(const Pipeline& pipeline, const Shape& shape) {
    std::string text = to_string(shape);
    for (const Step& step : pipeline.steps()) text += " --" + to_string(step);
    return text;
  }

  /// As one batch, or one by one.
  void expect_the_cpus_bytes(const Pipeline& pipeline, const std::vector<Shape>& shapes, bool as_batch) {
    std::vector<GuardedImage> inputs;
    std::vector<GuardedImage> outputs;
    std::vector<ConstView> in;
    std::vector<View> out;
    std::vector<Frame> expected;
    const auto order = below(2) == 0 ? ChannelOrder::rgb : ChannelOrder::bgr;
    for (const Shape& shape : shapes) {
      const Frame image = random_image(shape, random_());
      ConstView view = image;
      view.order = order;
      const Shape result = expected.emplace_back(pipeline(view, kOnCpu)).shape();
      in.emplace_back(inputs.emplace_back(view, random_layout(shape), Memory::device).view()).order = order;
      out.push_back(outputs.emplace_back(result, random_layout(result), Memory::device).view());
      if (!as_batch) pipeline.run(in.back(), out.back());
    }
    if (as_batch) pipeline.run(in, out);
    for (std::size_t i = 0; i < shapes.size() && !HasFailure(); ++i) {
      EXPECT_TRUE(same_bytes(out[i], expected[i])) << text_of(pipeline, shapes[i]);
      EXPECT_TRUE(outputs[i].guards_intact()) << text_of(pipeline, shapes[i]);
    }
  }

 private:
  std::mt19937 random_;
};

TEST_F(GpuFusion, RandomChainsGiveTheCpusBytes) {
  for (int turn = 0; turn < 400 && !HasFailure(); ++turn)
    expect_the_cpus_bytes(random_chain(1 + turn % 4), {random_shape(1 + below(4))}, false);
}

TEST_F(GpuFusion, LargeImagesTakeTheTallestTiles) {
  for (int turn = 0; turn < 40 && !HasFailure(); ++turn) {
    const int channels = 1 + below(4);
    expect_the_cpus_bytes(random_chain(1 + turn % 4), {{1920 / channels + turn % 3, 2000 + turn, channels}},
                          false);
  }
}

TEST_F(GpuFusion, BatchesOfMixedShapesGiveEachImagesOwnResult) {
  for (int turn = 0; turn < 30 && !HasFailure(); ++turn) {
    // The first needs more than one launch.
    std::vector<Shape> shapes(turn == 0 ? 2 * kernels::cuda::kImagesPerLaunch + 1 : 1 + turn % 9);
    for (Shape& shape : shapes) shape = random_shape(turn % 2 == 0 ? 1 + turn / 2 % 4 : 1 + below(4));
    expect_the_cpus_bytes(turn == 0 ? Pipeline{Gaussian{1}} : random_chain(turn % 3), shapes, true);
  }
}

TEST_F(GpuFusion, AChainOrABatchMayWorkInPlace) {
  const Pipeline pipeline = pipeline_of({{"open", "3"}, {"unsharp", "1.5"}});
  const Frame image = random_image({400, 300, 3});
  Frame alone = Frame::copy_of(image, Memory::device);
  Frame batched = Frame::copy_of(image, Memory::device);
  pipeline.run(alone, alone);
  pipeline.run(std::vector<ConstView>{batched}, std::vector<View>{batched});
  EXPECT_TRUE(same_bytes(alone, pipeline(image, kOnCpu)));
  EXPECT_TRUE(same_bytes(batched, alone));
}

TEST_F(GpuFusion, ExplainTellsOfIt) {
  if (!devices().gpus.front().tensor_cores) GTEST_SKIP() << "needs sm_80";
  const Frame frame({64, 64, 3}, Memory::device);
  EXPECT_THAT((Pipeline{Gray{}, Gaussian{1}}.explain(frame)),
              testing::ContainsRegex("2 passes in one launch.*stays in the shared tile"));
}

}  // namespace
}  // namespace halotile::test
