#include "halotile/bands.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "halotile/error.hpp"
#include "halotile/registry.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/images.hpp"

namespace halotile::test {
namespace {

constexpr RunOptions kOneThread{.device = Device::cpu(), .threads = 1};

/// Rows of 32 KiB make bands of 16 rows, or more for the halo.
Frame wide_image(int height) { return random_image({2048, height, 4, Type::f32}); }

void expect_whole_result(const Pipeline& pipeline, const ConstView& image,
                         const RunOptions& options = kOneThread) {
  const Frame expected = pipeline(image, {.device = Device::cpu()});
  Frame result(expected.shape());
  const auto next = [](int& top, const Shape& rows) {
    return Rect{0, std::exchange(top, top + rows.height), rows.width, rows.height};
  };
  int rows_read = 0;
  int rows_written = 0;
  run_in_bands(
      pipeline,
      {image.shape, image.alpha,
       [&](const View& rows) { copy(image.crop(next(rows_read, rows.shape)), rows); },
       [&](const ConstView& rows) { copy(rows, result.view().crop(next(rows_written, rows.shape))); }},
      options);
  ASSERT_EQ(rows_written, expected.shape().height);
  EXPECT_TRUE(same_bytes(result, expected));
}

TEST(Bands, EveryStepGivesTheWholeImagesBytes) {
  Frame image = random_image({512, 1000, 4});
  image.set_alpha(Alpha::straight);
  for (const FilterInfo& step : filters()) {
    SCOPED_TRACE(step.name);
    expect_whole_result({parse_step(step.name, step.examples.front())}, image, {.device = Device::cpu()});
  }
  expect_whole_result(Pipeline({Gaussian{2}, Sharpen{}}, Light::linear), image, {.device = Device::cpu()});
}

TEST(Bands, LopsidedKernelsMeetEveryBorderAtEveryRemainder) {
  const Kernel column({1, 3}, {1, 2, 4});
  const Frame image = wide_image(100);
  for (const Border::Mode mode :
       {Border::reflect101, Border::reflect, Border::replicate, Border::wrap, Border::constant}) {
    const Pipeline pipeline{Correlate{.kernel = column, .anchor = Point{0, 2}, .border = {mode, 3}},
                            Correlate{.kernel = column, .anchor = Point{0, 0}, .border = {mode, 3}}};
    EXPECT_EQ(runs_in_bands(pipeline, image.shape(), kOneThread), mode != Border::wrap);
    for (const int height : {95, 96, 97, 99, 100}) {
      expect_whole_result(pipeline, image.view().crop({0, 0, image.shape().width, height}));
    }
  }
  const Pipeline downwards{Correlate{.kernel = column, .anchor = Point{0, 0}}};
  for (int height = 48; height < 56; ++height)
    expect_whole_result(downwards, image.view().crop({0, 0, image.shape().width, height}));
}

TEST(Bands, FloatBoxesAreSummedAsInTheWholeImage) {
  const Pipeline pipeline{Box{{3, 19}}, Box{{3, 18}}};
  const Frame image = random_image({600, 700, 1, Type::f32});
  ASSERT_TRUE(runs_in_bands(pipeline, image.shape(), kOneThread));
  expect_whole_result(pipeline, image);
}

TEST(Bands, ShrinkToTheMemoryBudget) {
  const Pipeline pipeline{Gaussian{3}};
  const Frame image = random_image({4096, 2000});
  const RunOptions options{.device = Device::cpu(), .memory_budget = 1 << 20};
  int most_rows = 0;
  const auto zeros = [&](const View& rows) {
    most_rows = std::max(most_rows, rows.shape.height);
    copy(flat_image(rows.shape, 0), rows);
  };
  run_in_bands(pipeline, {image.shape(), {}, zeros, [](const ConstView&) {}}, options);
  EXPECT_LE(2 * 4096 * most_rows, options.memory_budget);
  expect_whole_result(pipeline, image, options);
}

TEST(Bands, AStepThatPreventsThemIsNamed) {
  EXPECT_EQ(why_not_in_bands({Gray{}, Box{{3, 3}}}, {9, 9}), "");
  EXPECT_EQ(why_not_in_bands({Gray{}, Normalize{}}, {9, 9}), "step 2 (normalize) needs the whole image");
  EXPECT_EQ(why_not_in_bands({Box{{3, 3}, {Border::wrap}}}, {9, 9}),
            "step 1 (box) wraps around, and so needs the last rows first");
}

TEST(Bands, AFailureToReadOrWriteEndsTheRun) {
  const Shape shape{4096, 2000};
  const auto zeros = [](const View& rows) { copy(flat_image(rows.shape, 0), rows); };
  int calls = 0;
  const auto fail_third = [&](const ConstView& /*rows*/) {
    if (++calls % 3 == 0) throw FileError("damage");
  };
  EXPECT_THROW(run_in_bands({}, {shape, {}, zeros, fail_third}), FileError);
  EXPECT_THROW(run_in_bands({}, {shape, {}, fail_third, [](const ConstView&) {}}), FileError);
  EXPECT_EQ(calls, 6);
}

}  // namespace
}  // namespace halotile::test
