// Every instruction set against the scalar twin.
#include "kernels/cpu/schedule.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "kernels/cpu/targets.hpp"
#include "tests/cpu/fenced.hpp"
#include "tests/cpu/passes.hpp"

#include <hwy/targets.h>

namespace halotile::kernels::test {
namespace {

Rect whole(Size size) { return {0, 0, size.width, size.height}; }

/// The smallest window that holds what `area` needs.
Rect needed_for(const Pass& pass, Rect area, Size image) {
  const auto* linear = std::get_if<Linear>(&pass.operation);
  if (linear == nullptr) return area;
  const auto span = [&](int Rect::* start, int Rect::* length, int Point::* anchor, int Size::* side) {
    std::pair range{area.*start, area.*start};
    for (const Term& term : linear->terms) {
      for (int i = 0; i < area.*length + term.size.*side - 1; ++i) {
        const int at = folded(area.*start - term.anchor.*anchor + i, image.*side, linear->border.mode);
        if (at >= 0) range = {std::min(range.first, at), std::max(range.second, at)};
      }
    }
    return std::pair{range.first, range.second - range.first + 1};
  };
  const auto [x, width] = span(&Rect::x, &Rect::width, &Point::x, &Size::width);
  const auto [y, height] = span(&Rect::y, &Rect::height, &Point::y, &Size::height);
  return {x, y, width, height};
}

double gain_of(std::span<const double> weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0,
                         [](double sum, double w) { return sum + std::abs(w); });
}

/// How far a target without fused multiply-add may stray.
double unfused_tolerance(const Pass& pass) {
  double gain = 1;
  double last_place = 0;
  double levels = pass.out.type == Type::f32 ? 0 : 1;
  if (const auto* rescale = std::get_if<Rescale>(&pass.operation)) gain = std::abs(rescale->scale);
  if (const auto* linear = std::get_if<Linear>(&pass.operation)) {
    if (linear->exact && linear->combine != Combine::magnitude && linear->combine != Combine::unsharp) {
      return 0;
    }
    gain = 0;
    for (const Term& term : linear->terms) {
      gain += term.separable ? gain_of(term.across()) * gain_of(term.down()) : gain_of(term.weights);
    }
    gain *= linear->finish.scale / linear->finish.divisor;
    // However small the sum, the result is rounded at the size of its offset.
    if (pass.out.type == Type::f32) last_place = std::abs(linear->finish.offset) * 0x1p-23;
    if (linear->combine == Combine::unsharp) {
      gain = 1 + (1 + gain) * linear->sharpening.amount;
      // A blur that is one level off is amplified, and may cross the threshold.
      if (levels > 0) levels += linear->sharpening.amount * (1 + linear->sharpening.threshold);
    }
  } else if (std::holds_alternative<Luma>(pass.operation) && levels > 0) {
    return 0;
  }
  const double largest = pass.in.type == Type::f32 ? 200 : highest_of(pass.in.type);
  return levels + (pass.out.type == Type::f32 ? 1e-5 * gain * largest + last_place : 0);
}

testing::AssertionResult agree(const Samples& actual, const Samples& expected, double tolerance) {
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    const double wanted = std::isnan(expected.values[i]) ? NAN : expected.values[i];
    const double got = actual.values[i];
    if (std::bit_cast<std::uint64_t>(got) == std::bit_cast<std::uint64_t>(wanted)) continue;
    if (tolerance > 0 && std::abs(got - wanted) <= tolerance) continue;
    return testing::AssertionFailure() << fmt::format("sample {} is {}, not {}", i, got, wanted);
  }
  return testing::AssertionSuccess();
}

std::string summary_of(const Pass& pass, Size size, Rect area) {
  std::string text =
      fmt::format("type {} to {}, {} channels, {}x{}+{}+{} of {}x{}", static_cast<int>(pass.in.type),
                  static_cast<int>(pass.out.type), pass.in.channels, area.width, area.height, area.x, area.y,
                  size.width, size.height);
  if (const auto* linear = std::get_if<Linear>(&pass.operation)) {
    text += fmt::format(", kernel {}x{}, border {}, combine {}", linear->terms[0].size.width,
                        linear->terms[0].size.height, static_cast<int>(linear->border.mode),
                        static_cast<int>(linear->combine));
  }
  return text;
}

class CpuSchedule : public testing::TestWithParam<Family> {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Size kernel_up_to(int side) { return {dice_.between(1, side), dice_.between(1, side)}; }

  /// Runs a random pass of the family on every target, from the smallest input window.
  void check(Size kernel, Size size, Rect area) {
    const Pass pass = draw_pass(GetParam(), kernel, dice_);
    const Samples image = draw_image(pass.in, size, dice_);
    const Samples expected = twin(pass, image, area);
    SCOPED_TRACE(summary_of(pass, size, area));

    Fenced in(pass.in, needed_for(pass, area, size), any_layout());
    in.fill_from(image);
    for (const std::int64_t target : targets_) {
      hwy::SetSupportedTargetsForTest(target);
      const auto chosen = cpu::schedule(pass);
      const Samples actual = run(*chosen, in, pass.out, area, size, 1);

      const bool fuses = (target & (HWY_AVX3 | HWY_AVX2 | HWY_NEON)) != 0;
      ASSERT_TRUE(chosen->describe().ends_with(hwy::TargetName(target))) << chosen->describe();
      ASSERT_EQ(cpu::simd_target(), hwy::TargetName(target));
      ASSERT_TRUE(agree(actual, expected, fuses ? 0 : unfused_tolerance(pass))) << chosen->describe();
    }
  }

  Samples run(const cpu::Schedule& chosen, const Fenced& in, Format format, Rect area, Size image,
              int threads) {
    const Fenced out(format, area, any_layout());
    chosen.run({{in.window().data, in.window().pitch, in.window().rect}, out.window(), image}, threads);
    EXPECT_TRUE(out.gaps_are_intact()) << chosen.describe();
    return out.samples();
  }

  Layout any_layout() {
    return {dice_.one_in(2) ? 0 : dice_.between(1, 9), dice_.one_in(3), dice_.one_in(3)};
  }

  Dice dice_;

 private:
  std::vector<std::int64_t> targets_ = hwy::SupportedAndGeneratedTargets();
};

TEST_P(CpuSchedule, MatchesTheTwinAtEveryNarrowWidth) {
  for (int round = 0; round < 4 * 70 && !HasFailure(); ++round) {
    const Size size{1 + round % 70, dice_.between(1, 11)};
    check(kernel_up_to(9), size, whole(size));
  }
}

TEST_P(CpuSchedule, MatchesTheTwinAtEveryKernelSize) {
  for (int side = 1; side <= 70 && !HasFailure(); ++side) {
    const Size size{dice_.between(30, 90), dice_.between(1, 9)};
    check({side, dice_.between(1, 5)}, size, whole(size));
    check({dice_.between(1, 5), side}, size, whole(size));
    check({side, side}, size, {0, 0, 19, 1});
  }
}

TEST_P(CpuSchedule, MatchesTheTwinWithSmallSquareKernels) {
  for (int round = 0; round < 1500 && !HasFailure(); ++round) {
    const int side = 3 + 2 * (round % 3);
    const Size size{dice_.between(1, round % 8 == 0 ? 1500 : 40), dice_.between(1, 6)};
    check({side, side}, size, whole(size));
  }
}

TEST_P(CpuSchedule, ComputesAnyRectangleFromTheSmallestWindow) {
  for (int round = 0; round < 100 && !HasFailure(); ++round) {
    const Size size{dice_.between(1, 301), dice_.between(1, 41)};
    const Point corner{dice_.between(0, size.width - 1), dice_.between(0, size.height - 1)};
    check(dice_.one_in(2) ? Size{3, 3} : kernel_up_to(13), size,
          {corner.x, corner.y, dice_.between(1, size.width - corner.x),
           dice_.between(1, size.height - corner.y)});
  }
}

TEST_P(CpuSchedule, TakesKernelsFarLargerThanTheImage) {
  for (const Size kernel : {Size{4095, 2}, Size{3, 4095}, Size{255, 255}, Size{130, 129}, Size{300, 301}}) {
    for (const Size size : {Size{1, 1}, Size{5, 3}}) check(kernel, size, whole(size));
  }
}

TEST_P(CpuSchedule, MatchesTheTwinOnRowsLongerThanATile) {
  for (const int side : {3, 4, 9}) check({side, side}, {17001, 2}, whole({17001, 2}));
}

TEST_P(CpuSchedule, GivesTheSameBytesOnAnyNumberOfThreads) {
  const Size size{1301, 703};
  for (const Size kernel : {Size{3, 3}, Size{17, 22}}) {
    const Pass pass = draw_pass(GetParam(), kernel, dice_);
    const auto chosen = cpu::schedule(pass);
    Fenced in(pass.in, whole(size), any_layout());
    in.fill_from(draw_image(pass.in, size, dice_));
    const Samples alone = run(*chosen, in, pass.out, whole(size), size, 1);
    for (const int threads : {0, 3, 16}) {
      EXPECT_TRUE(agree(run(*chosen, in, pass.out, whole(size), size, threads), alone, 0))
          << threads << " threads, " << summary_of(pass, size, whole(size));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Families, CpuSchedule, testing::ValuesIn(families()),
                         [](const auto& family) { return family.param.name; });

TEST(CpuFamilies, ReachEveryLoop) {
  if (cpu::simd_target() == hwy::TargetName(HWY_SCALAR)) GTEST_SKIP() << "some loops need vectors";
  Dice dice;
  std::set<std::string> loops;
  for (const Family& family : families()) {
    for (int round = 0; round < 50; ++round) {
      const int side = round % 2 == 0 ? 3 : 9;
      const std::string described = cpu::schedule(draw_pass(family, {side, side}, dice))->describe();
      loops.insert(described.substr(0, described.rfind(',')));
    }
  }
  EXPECT_EQ(loops, (std::set<std::string>{"pixel by pixel", "rows, then columns", "grid",
                                          "grid in 16-bit pairs", "8-bit Gaussian in 16-bit lanes",
                                          "running sums", "small kernel in registers"}));
}

}  // namespace
}  // namespace halotile::kernels::test
