// However a pipeline is fused, divided, laid out or shared, it gives the bytes of its steps one by one.
// HALOTILE_RANDOM_CASES sets how many random pipelines are tried.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "halotile/halotile.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

constexpr RunOptions kOneThread{.device = Device::cpu(), .threads = 1};

Frame one_by_one(const Pipeline& pipeline, const ConstView& image) {
  Frame frame = Frame::copy_of(image);
  for (const Step& step : pipeline.steps()) frame = Pipeline{step}(frame, kOneThread);
  return frame;
}

/// Opaque at the top, so that tiles of both kinds meet.
Frame with_alpha(const Shape& shape, std::uint32_t seed) {
  Frame image = random_image(shape, seed);
  image.set_alpha(Alpha::straight);
  View alphas = image.view().crop({0, 0, shape.width, (shape.height + 1) / 2});
  alphas.data = alphas.address(0, 0, shape.channels - 1);
  alphas.shape.channels = 1;
  constexpr std::array kOpaque{255.0, 65535.0, 32767.0, 1.0};
  copy(flat_image(alphas.shape, kOpaque.at(static_cast<std::size_t>(shape.type))), alphas);
  return image;
}

/// A case is fixed by its number, so that a failure repeats.
class RandomCase {
 public:
  explicit RandomCase(std::uint32_t number) : random_(number), text_("case " + std::to_string(number)) {
    constexpr std::array kModes{Border::reflect101, Border::reflect, Border::replicate, Border::constant,
                                Border::wrap};
    std::vector<Step> steps;
    for (int count = 1 + below(4); count > 0; --count) {
      const FilterInfo& filter = filters()[below(filters().size())];
      const std::string& argument = filter.examples[below(filter.examples.size())];
      const Border border{kModes.at(below(kModes.size())), 9};
      text_ += " --" + to_string(steps.emplace_back(parse_step(filter.name, argument, border)));
    }
    pipeline = Pipeline(steps);
    // Some span several tiles down, and some across.
    const bool wide = below(10) == 0;
    const Shape shape{1 + below(wide ? 4500 : 70), 1 + below(wide ? 12 : 400), 1 + below(4),
                      kTypes[below(std::size(kTypes))]};
    image =
        shape.channels % 2 == 0 && below(2) == 0 ? with_alpha(shape, number) : random_image(shape, number);
    text_ += " on " + to_string(shape) + (image.view().alpha == Alpha::straight ? " with alpha" : "");
  }

  const std::string& text() const { return text_; }

  /// Whether the steps take the image, and keep it small. A crop may lie outside, for one.
  bool is_feasible() const {
    constexpr std::int64_t kMostSamples = 1 << 19;
    Shape shape = image.shape();
    try {
      return std::ranges::all_of(pipeline.steps(), [&](const Step& step) {
        shape = Pipeline{step}.output_of(shape, image.view().alpha);
        return shape.samples() <= kMostSamples;
      });
    } catch (const InvalidArgument&) {
      return false;
    }
  }

  Layout layout() {
    return {.offset = below(2) * below(17), .padding = below(2) * below(70), .bottom_up = below(4) == 0};
  }
  int below(std::size_t count) { return static_cast<int>(random_() % count); }

  Pipeline pipeline;
  Frame image;

 private:
  std::mt19937 random_;
  std::string text_;
};

class Properties : public OnDevice {
 protected:
  static Memory memory_for(RandomCase& run) {
    return device() == Device::cpu() || run.below(3) == 0 ? Memory::host : Memory::device;
  }

  static void check_layouts_and_threads(RandomCase& run, const ConstView& expected) {
    const GuardedImage in(run.image, run.layout(), memory_for(run));
    const GuardedImage out(expected.shape, run.layout(), memory_for(run));
    View source = in.view();
    source.alpha = run.image.view().alpha;
    run.pipeline.run(source, out.view(), {.device = device(), .threads = 1 + run.below(5)});
    wait();
    EXPECT_TRUE(same_bytes(out.view(), expected));
    EXPECT_TRUE(out.guards_intact());
    if (expected.shape != source.shape) return;
    run.pipeline.run(source, source, {.device = device()});
    wait();
    EXPECT_TRUE(same_bytes(source, expected)) << "in place";
    EXPECT_TRUE(in.guards_intact());
  }

  /// Tries ever larger budgets. Returns whether one that is less than the output was enough.
  static bool check_strips(const RandomCase& run, const ConstView& expected) {
    // The output cannot be used as it is, so the whole image would take its size in memory.
    const GuardedImage out(expected.shape, {.offset = 1});
    View backwards = out.view();
    backwards.data = backwards.address(expected.shape.width - 1, 0);
    backwards.pixel_stride *= -1;
    for (auto budget = std::size_t{4096};
         budget < static_cast<std::size_t>(expected.shape.row_bytes() * expected.shape.height); budget *= 2) {
      try {
        run.pipeline.run(run.image, backwards, {.device = device(), .memory_budget = budget});
      } catch (const OutOfMemory&) {
        continue;
      }
      EXPECT_TRUE(same_bytes(backwards, expected)) << "in strips of " << budget << " bytes";
      EXPECT_TRUE(out.guards_intact());
      return true;
    }
    return false;
  }
};

TEST_P(Properties, HoldForRandomPipelines) {
  const char* const asked = std::getenv("HALOTILE_RANDOM_CASES");
  const int cases = asked != nullptr ? std::stoi(asked) : 500;
  int compared = 0;
  int in_strips = 0;
  for (int number = 0; number < cases && !HasFailure(); ++number) {
    RandomCase run(number);
    SCOPED_TRACE(run.text());
    if (!run.is_feasible()) continue;
    const Frame expected = one_by_one(run.pipeline, run.image);
    check_layouts_and_threads(run, expected);
    in_strips += check_strips(run, expected) ? 1 : 0;
    ++compared;
  }
  EXPECT_GT(compared, cases / 2);
  EXPECT_GT(in_strips, cases / 50);
}

HALOTILE_ON_BOTH_DEVICES(Properties);

TEST(Fork, AChildCanFilterOnTheCpuAfterItsParentHas) {
  const Pipeline pipeline{Median{5}, Gaussian{2}};
  const Frame image = random_image({1000, 700, 3});
  const Frame expected = pipeline(image, {.device = Device::cpu()});
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);  // A child that hangs then fails.
    ::_exit(same_bytes(pipeline(image, {.device = Device::cpu()}), expected) ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Opaque, AWholeImageSkipsTheWeightingAndKeepsItsBytes) {
  for (const FilterInfo& filter : filters()) {
    for (const Border border : {Border{Border::wrap}, Border{Border::constant, 0}}) {
      const Pipeline pipeline{parse_step(filter.name, filter.examples.front(), border)};
      const Frame image = with_alpha({480, 640, 4}, 1);
      const ConstView opaque = image.view().crop({0, 0, 480, 320});
      // A view that has to be repacked always takes the weighting.
      Frame planes({480, 4 * 320});
      View planar(planes.view().data, opaque.shape, planes.view().row_stride);
      planar.pixel_stride = 1;
      planar.channel_stride = 320 * planar.row_stride;
      planar.alpha = Alpha::straight;
      copy(opaque, planar);
      EXPECT_TRUE(same_bytes(pipeline(opaque, kOneThread), pipeline(planar, kOneThread))) << filter.name;
    }
  }
}

TEST(CpuFusion, GoesOnAroundAStepThatNeedsTheWholeImage) {
  const Pipeline pipeline{Median{3}, Gaussian{1}, Canny{50, 100}, Dilate{{3, 3}}, Convert{Type::f32}};
  const Frame image = random_image({90, 300, 3});
  EXPECT_THAT(
      pipeline.explain(image, kOneThread),
      testing::ContainsRegex(
          "tile by tile\nstep 2.*tile by tile\nstep 3.*[^e]\nstep 4.*tile by tile\nstep 5.*tile by tile"));
  EXPECT_TRUE(same_bytes(pipeline(image, kOneThread), one_by_one(pipeline, image)));
}

TEST(CpuFusion, LeavesStepsApartWhoseHaloWouldCostMoreThanItSaves) {
  const Pipeline pipeline{Median{15}, Gaussian{8}};
  EXPECT_THAT(pipeline.explain(random_image({9, 9}), kOneThread),
              testing::Not(testing::HasSubstr("tile by tile")));
}

}  // namespace
}  // namespace halotile::test
