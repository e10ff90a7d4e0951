// Alpha and linear light: every filter of the registry, and cases with known answers.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "halotile/error.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "reference.hpp"
#include "sampling_reference.hpp"
#include "variants.hpp"

namespace halotile::test {
namespace {

using testing::ElementsAre;

double opaque(Type type) {
  return type == Type::u8 ? 255 : type == Type::u16 ? 65535 : type == Type::s16 ? 32767 : 1;
}

Frame with_alpha(Frame image) {
  image.set_alpha(Alpha::straight);
  return image;
}

/// Noise, with `alpha(x, y, noise from 0 to 1)` of opaque. `hidden` is the colour under an alpha of 0.
template <class Opacity>
Frame picture(const Shape& shape, Opacity alpha, std::optional<double> hidden = {}) {
  Samples samples = samples_of(random_image(shape));
  for (int pixel = 0; pixel < shape.width * shape.height; ++pixel) {
    double* const colours = &samples[static_cast<std::size_t>(pixel) * shape.channels];
    double& last = colours[shape.channels - 1];
    const double noise = std::min(std::abs(last) / opaque(shape.type), 1.0);
    last = alpha(pixel % shape.width, pixel / shape.width, noise) * opaque(shape.type);
    if (shape.type != Type::f32) last = std::ceil(last);
    if (last == 0 && hidden) std::fill(colours, &last, *hidden);
  }
  return with_alpha(image_of(shape, samples));
}

/// Patches that are opaque, clear, barely visible, and anything.
double patchy(int x, int y, double noise) {
  const int patch = (x / 11 + y / 9) % 4;
  return patch == 0 ? 1 : patch == 1 ? 0 : patch == 2 ? noise / 100 : noise;
}

Samples channel_of(const ConstView& image, int channel) {
  ConstView one = image;
  one.data = image.address(0, 0, channel);
  one.shape.channels = 1;
  return samples_of(one);
}

ConstView colours_of(ConstView image) {
  --image.shape.channels;
  return image;
}

bool is_transparent_outside(const Step& step) {
  return std::visit(
      []<class Filter>([[maybe_unused]] const Filter& filter) {
        if constexpr (MovingStep<Filter> && requires { Filter::border; })
          return filter.border == Border{Border::constant};
        return false;
      },
      step);
}

class AlphaSweep : public OnDevice {
 protected:
  /// Visits every variant of every filter on every type, while borders and channel counts take turns.
  template <class Visit>
  static void for_each_variant(Size size, Visit visit) {
    std::size_t turn = size.width;
    for (const FilterInfo& info : filters()) {
      for (const std::string& variant : variants_of(info.name)) {
        for (const Type type : kTypes) {
          const Step step = step_of(variant, kBorders[++turn % std::size(kBorders)]);
          const Shape shape{size.width, size.height, turn / 6 % 3 == 0 ? 2 : 4, type};
          SCOPED_TRACE(to_string(shape) + " --" + to_string(step).substr(0, 160));
          visit(step, shape);
          if (HasFailure()) return;
        }
        ++turn;
      }
    }
  }

  static void expect_like_reference(const Step& step, const ConstView& input, Light light) {
    EXPECT_TRUE(meets_where_visible(filtered(Pipeline({step}, light), input, device()),
                                    reference(step, input, light)));
  }
};

TEST_P(AlphaSweep, WeighsAsTheReferenceDoes) {
  for (const Size size : {Size{45, 23}, {2, 3}}) {
    for_each_variant(size, [](const Step& step, const Shape& shape) {
      expect_like_reference(step, picture(shape, patchy), Light::stored);
    });
  }
}

TEST_P(AlphaSweep, WorksInLinearLightAsTheReferenceDoes) {
  for_each_variant({37, 19}, [](const Step& step, Shape shape) {
    expect_like_reference(step, picture(shape, patchy), Light::linear);
    --shape.channels;
    expect_like_reference(step, random_image(shape), Light::linear);
  });
}

TEST_P(AlphaSweep, HiddenColourChangesNoByte) {
  for_each_variant({46, 20}, [](const Step& step, const Shape& shape) {
    const double loud =
        shape.type == Type::f32 ? std::numeric_limits<double>::quiet_NaN() : opaque(shape.type);
    const Pipeline pipeline{step};
    EXPECT_TRUE(same_bytes(pipeline(picture(shape, patchy, loud), {.device = device()}),
                           pipeline(picture(shape, patchy, 0), {.device = Device::cpu()})));
  });
}

TEST_P(AlphaSweep, OpaqueWindowsGiveThePlainColours) {
  for_each_variant({140, 24}, [](const Step& step, const Shape& shape) {
    if (shape.type == Type::f32 || is_transparent_outside(step)) return;
    // A hole keeps the CPU from its shortcut for opaque tiles.
    const Frame whole = picture(shape, [](int, int, double) { return 1; });
    const Frame holed = picture(shape, [](int x, int y, double) { return x == 70 && y == 0 ? 0 : 1; });
    const Pipeline pipeline{step};
    const Frame plain = pipeline(Frame::copy_of(colours_of(whole)), {.device = Device::cpu()});
    const Frame result = filtered(pipeline, whole, device());
    EXPECT_TRUE(same_bytes(colours_of(result), plain));
    EXPECT_THAT(channel_of(result, result.shape().channels - 1), testing::Each(opaque(result.shape().type)));

    const Rect far{0, 0, 70 - pipeline.halo(shape).right, shape.height};
    if (far.width <= 0) return;
    EXPECT_TRUE(same_bytes(filtered(pipeline, holed, device()).view().crop(far), result.view().crop(far)));
  });
}

HALOTILE_ON_BOTH_DEVICES(AlphaSweep);

using WithAlpha = OnDevice;

TEST_P(WithAlpha, HiddenGreenDoesNotBleedIntoRed) {
  const Frame input = with_alpha(image_of({2, 1, 4}, {0, 255, 0, 0, 255, 0, 0, 255}));
  for (const Light light : {Light::stored, Light::linear}) {
    const Frame result = filtered(Pipeline({Gaussian{.sigma = 0, .size = {3, 3}}}, light), input, device());
    EXPECT_THAT(samples_of(result), ElementsAre(255, 0, 0, 128, 255, 0, 0, 128));
    EXPECT_EQ(result.view().alpha, Alpha::straight);
  }
}

TEST_P(WithAlpha, AnEdgeKernelLeavesAnOpaquePictureOpaque) {
  const Frame input = picture({9, 7, 4}, [](int, int, double) { return 1; });
  const Pipeline edges{Correlate{.kernel = {{-1, -1, -1}, {-1, 8, -1}, {-1, -1, -1}}}};
  EXPECT_THAT(channel_of(filtered(edges, input, device()), 3), testing::Each(255));
}

TEST_P(WithAlpha, SmoothingFiltersAlphaPlainly) {
  for (const Type type : {Type::u8, Type::u16}) {
    const Frame input = picture({70, 40, 4, type}, patchy);
    ConstView independent = input;
    independent.alpha = Alpha::independent;
    for (const char* text : {"gaussian 0,size=3", "gaussian 2", "gaussian 12", "box 2", "box 19", "disk 3",
                             "motion 7,angle=30"}) {
      const Pipeline pipeline{step_of(text)};
      EXPECT_EQ(channel_of(filtered(pipeline, input, device()), 3),
                channel_of(filtered(pipeline, independent, device()), 3))
          << text;
    }
  }
}

TEST_P(WithAlpha, AlphaComesBackFromOtherTypes) {
  for (const Type type : {Type::u8, Type::u16}) {
    const int levels = static_cast<int>(opaque(type)) + 1;
    const Frame input =
        with_alpha(drawn_image({256, levels / 256, 2, type}, [](int x, int y, int) { return y * 256 + x; }));
    for (const Step& step : {Step{Sobel{}}, Step{Gradient{}}, Step{Convert{.scale = 0.1, .offset = 3}}}) {
      const Pipeline there_and_back{step, Convert{.type = type, .abs = true}};
      EXPECT_EQ(channel_of(filtered(there_and_back, input, device()), 1), channel_of(input, 1))
          << to_string(step);
    }
  }
}

TEST_P(WithAlpha, OneColourStaysItselfUnderAnyAlpha) {
  const Samples alphas = channel_of(picture({50, 30, 2}, patchy), 1);
  const Frame input = with_alpha(
      drawn_image({50, 30, 2}, [&](int x, int y, int c) { return c == 0 ? 201 : alphas[y * 50 + x]; }));
  for (const char* text :
       {"gaussian 2", "gaussian 20", "disk 4", "sharpen", "emboss", "unsharp 2,amount=3"}) {
    const Samples result = samples_of(filtered({step_of(text)}, input, device()));
    for (std::size_t i = 0; i < result.size(); i += 2)
      ASSERT_EQ(result[i], result[i + 1] > 0 ? 201 : 0) << text;
  }
}

TEST_P(WithAlpha, LargeKernelsKeepThePromises) {
  for (const Type type : {Type::u8, Type::u16}) {
    const Frame patches = picture({24, 20, 2, type}, patchy);
    const Frame holed = picture({700, 8, 2, type}, [](int x, int, double) { return x < 699 ? 1 : 0; });
    for (const char* text : {"gaussian 11", "gaussian 70", "box 255", "box 300x200", "disk 40"}) {
      SCOPED_TRACE(text);
      const Step step = step_of(text);
      EXPECT_TRUE(
          meets_where_visible(filtered({step}, patches, device()), reference(step, patches, Light::stored)));
      const Rect far{0, 0, 400, 8};
      EXPECT_TRUE(same_bytes(colours_of(filtered({step}, holed, device()).view().crop(far)),
                             Pipeline{step}(colours_of(holed), {.device = Device::cpu()}).view().crop(far)));
    }
  }
}

TEST_P(WithAlpha, ChainsCrossTilesInPlaceAndAtAnyAlignment) {
  // Wide opaque areas, so that the CPU's tiles take both of their ways.
  const auto alpha = [](int x, int y, double noise) { return x > 600 && y > 100 ? patchy(x, y, noise) : 1; };
  const std::vector<Step> steps{Unsharp{}, Box{.size = {17, 18}},
                                Correlate{.kernel = {{0.3, 0, 0, 0.7}}, .anchor = Point{0, 0}}, Emboss{}};
  for (const Type type : kTypes) {
    const Frame input = picture({1025, 161, 4, type}, alpha);
    Frame stepwise = Frame::copy_of(input);
    for (const Step& step : steps) {
      Frame next = Pipeline{step}(stepwise, {.device = Device::cpu(), .threads = 1});
      if (device() == Device::cpu()) {
        EXPECT_TRUE(meets_where_visible(next, reference(step, stepwise, Light::stored))) << to_string(step);
      }
      stepwise = std::move(next);
    }
    for (const Memory memory : memories_of(device())) {
      const GuardedImage image(input, {size_of(type), 3 * size_of(type), true}, memory);
      View view = image.view();
      view.alpha = Alpha::straight;
      Pipeline(steps).run(view, view, {.device = device()});
      wait();
      EXPECT_TRUE(same_bytes(view, stepwise)) << to_string(type) << " in " << to_string(memory) << " memory";
      EXPECT_TRUE(image.guards_intact());
    }
  }
}

TEST_P(WithAlpha, AStepThatReadsItsInputLastRunsInPlace) {
  const Frame input = picture({90, 70, 4}, patchy);
  const Pipeline sharpen{Sharpen{{Border::wrap}}};
  for (const Memory memory : memories_of(device())) {
    Frame rows({90, 71, 4}, memory, ChannelOrder::rgb, Alpha::straight);
    const View in = rows.view().crop({0, 0, 90, 70});
    const View out = rows.view().crop({0, 1, 90, 70});
    copy(input, in);
    sharpen.run(in, out, {.device = device()});
    wait();
    EXPECT_TRUE(same_bytes(out, sharpen(input, {.device = Device::cpu()})));
  }
}

TEST_P(WithAlpha, IsPreparedAndExplained) {
  const Frame input = picture({30, 20, 4}, patchy);
  const Pipeline pipeline{Gray{}, Gaussian{.sigma = 2}};
  const PreparedPipeline prepared =
      pipeline.prepare(input.shape(), device(), ChannelOrder::rgb, Alpha::straight);
  EXPECT_EQ(prepared.output(), (Shape{30, 20, 2}));
  Frame out(prepared.output());
  prepared.run(input, out);
  EXPECT_TRUE(same_bytes(out, pipeline(input, {.device = Device::cpu()})));
  EXPECT_THROW(prepared.run(random_image(input.shape()), out), InvalidArgument);
  EXPECT_THAT(pipeline.explain(input, {.device = device()}),
              testing::AllOf(
                  testing::HasSubstr("step 2 (gaussian): gives 30x20 u8c2\n pass 3: weighs colour by alpha"),
                  testing::HasSubstr("pass 2: puts alpha back, from pass 1 and the input")));
}

HALOTILE_ON_BOTH_DEVICES(WithAlpha);

using LinearLight = OnDevice;

TEST_P(LinearLight, BlackAndWhiteAverageToHalfTheLight) {
  const Pipeline mean({Box{.size = {2, 1}}}, Light::linear);
  EXPECT_THAT(samples_of(filtered(mean, image_of({2, 1}, {0, 255}), device())), ElementsAre(188, 188));
  EXPECT_THAT(samples_of(filtered(mean, image_of({2, 1, 1, Type::f32}, {0, 1}), device())),
              ElementsAre(0.5, 0.5));
}

TEST_P(LinearLight, EveryLevelOfAFlatAreaComesBack) {
  for (const Type type : {Type::u8, Type::u16}) {
    // Each column is flat, and the kernels only look down.
    const Frame levels =
        drawn_image({static_cast<int>(opaque(type)) + 1, 3, 3, type}, [](int x, int, int) { return x; });
    for (const char* text : {"correlate 1", "gaussian 3,size=1x25", "box 1x31", "correlate -1;3;-1"}) {
      EXPECT_TRUE(same_bytes(filtered(Pipeline({step_of(text)}, Light::linear), levels, device()), levels))
          << text;
    }
    EXPECT_EQ(samples_of(filtered(Pipeline({Gray{}}, Light::linear), levels, device())),
              channel_of(levels, 0));
  }
}

TEST_P(LinearLight, AChainConvertsOnce) {
  const Frame input = random_image({40, 30, 3});
  const Pipeline chain({Gaussian{}, Sharpen{}, Box{}}, Light::linear);
  const Frame light = Pipeline({Convert{Type::f32}}, Light::linear)(input, {.device = Device::cpu()});
  const Frame blurred = Pipeline(chain.steps())(light, {.device = Device::cpu()});
  EXPECT_TRUE(same_bytes(filtered(chain, input, device()),
                         Pipeline({Convert{Type::u8}}, Light::linear)(blurred, {.device = Device::cpu()})));
}

HALOTILE_ON_BOTH_DEVICES(LinearLight);

}  // namespace
}  // namespace halotile::test
