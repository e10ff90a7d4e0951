// Every filter of the registry, on both devices, against the float64 reference and OpenCV.
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <set>
#include <tuple>

#include "halotile/registry.hpp"
#include "harness.hpp"
#include "kernels/cpu/schedule.hpp"
#include "reference.hpp"
#include "variants.hpp"

namespace halotile::test {
namespace {

using FilterOnDevice = std::tuple<std::string, Device>;

class Sweep : public testing::TestWithParam<FilterOnDevice> {
 protected:
  void SetUp() override { skip_unless_present(device()); }
  static Device device() { return std::get<Device>(GetParam()); }
  static std::vector<std::string> variants() { return variants_of(std::get<std::string>(GetParam())); }

  /// Visits every variant on every type `rounds` times, while channels and borders take turns.
  /// Stops at the first failure, since one fault would repeat in most of the rest.
  template <class Visit>
  static void for_each_variant(Size size, int rounds, Visit visit) {
    auto turn = static_cast<std::uint32_t>(size.width + size.height);
    for (const std::string& variant : variants()) {
      for (const Type type : kTypes) {
        for (int round = 0; round < rounds && !HasFailure(); ++round, ++turn) {
          const Shape shape{size.width, size.height, static_cast<int>(turn % 4 + 1), type};
          visit(step_of(variant, kBorders[(turn + turn / 12) % std::size(kBorders)]),
                random_image(shape, turn));
        }
      }
      ++turn;
    }
  }

  static void compare(const Step& step, const ConstView& input) {
    expect_right_and_like_opencv(step, input, device());
  }
};

TEST_P(Sweep, EveryTypeChannelCountAndBorder) {
  for (const std::string& variant : variants()) {
    for (const Type type : kTypes) {
      for (int channels = 1; channels <= 4; ++channels) {
        const Frame input = random_image({37, 19, channels, type}, channels);
        for (const Border& border : kBorders) {
          if (HasFailure()) return;
          compare(step_of(variant, border), input);
        }
      }
    }
  }
}

TEST_P(Sweep, TinyAndOddSizes) {
  for (const Size size : {Size{1, 1}, {1, 9}, {9, 1}, {2, 2}, {3, 5}, {16, 4}, {65, 3}, {5, 67}}) {
    for_each_variant(size, 1, compare);
  }
}

TEST_P(Sweep, SizesOfSeveralTiles) {
  for_each_variant({301, 203}, 1, compare);
  for_each_variant({576, 40}, 1, compare);  // Whole vectors in every row.
}

TEST_P(Sweep, PitchAndAlignmentChangeNothingAndGuardsStay) {
  // Samples lie off their own alignment, off a vector's, on both, and upside down.
  constexpr Layout kLayouts[] = {{1, 3}, {4, 12}, {0, 64}, {2, 0}, {0, 16, true}};
  std::size_t turn = 0;
  for_each_variant({48, 21}, 2, [&](const Step& step, const ConstView& input) {
    const Pipeline pipeline{step};
    const Frame expected = pipeline(input, {.device = Device::cpu()});
    ++turn;
    for (const Memory memory : memories_of(device())) {
      const GuardedImage in(input, kLayouts[turn % 5], memory);
      const GuardedImage out(expected.shape(), kLayouts[(turn + turn / 5) % 5], memory);
      pipeline.run(in.view(), out.view(), {.device = device()});
      wait();
      SCOPED_TRACE(testing::Message()
                   << to_string(step) << " in " << to_string(memory) << " memory, turn " << turn);
      EXPECT_TRUE(same_bytes(out.view(), expected));
      EXPECT_TRUE(same_bytes(in.view(), input));
      EXPECT_TRUE(in.guards_intact() && out.guards_intact());
    }
  });
}

TEST_P(Sweep, InPlace) {
  for_each_variant({150, 70}, 1, [&](const Step& step, const ConstView& input) {
    const Pipeline pipeline{step};
    const Frame expected = pipeline(input, {.device = Device::cpu()});
    for (const Memory memory : memories_of(device())) {
      // A result of another shape lies over the same rows.
      const Shape wider = std::max(input.shape, expected.shape(),
                                   [](auto& a, auto& b) { return a.row_bytes() < b.row_bytes(); });
      Frame rows(
          {wider.width, std::max(input.shape.height, expected.shape().height), wider.channels, wider.type},
          memory);
      const View in(rows.view().data, input.shape, rows.view().row_stride, memory);
      const View out(rows.view().data, expected.shape(), rows.view().row_stride, memory);
      copy(input, in);
      pipeline.run(in, out, {.device = device()});
      wait();
      EXPECT_TRUE(same_bytes(out, expected)) << to_string(step) << " in " << to_string(memory) << " memory";
    }
  });
}

TEST_P(Sweep, NanAndInfinityStayInsideTheWindow) {
  constexpr Shape kShape{90, 80, 2, Type::f32};
  constexpr Point kAt{41, 37};
  constexpr std::uint32_t kStoredNan = 0x7FC00000;
  const Frame clean = random_image(kShape);
  for (const std::string& variant : variants()) {
    const Pipeline pipeline{step_of(variant)};
    const Halo halo = pipeline.halo(kShape);
    if (halo.left == kShape.width - 1) continue;
    // Its channels share their weights.
    const int reached = std::holds_alternative<Bilateral>(pipeline.steps().front()) ? kShape.channels : 1;
    const Frame before = filtered(pipeline, clean, device());
    for (const std::uint32_t bits : {0xFFC01234U, 0x7F800001U, 0x7F800000U, 0xFF800000U}) {
      SCOPED_TRACE(testing::Message() << variant << " on the bits " << std::hex << bits);
      Frame spoiled = Frame::copy_of(clean);
      std::memcpy(spoiled.view().address(kAt.x, kAt.y), &bits, sizeof bits);
      Frame after = filtered(pipeline, spoiled, device());
      const bool is_float = after.shape().type == Type::f32;
      const bool outvotes_nan = variant.starts_with("median") || variant.starts_with("percentile");
      if (is_float && std::isnan(std::bit_cast<float>(bits)) && !outvotes_nan) {
        EXPECT_EQ(std::memcmp(after.view().address(kAt.x, kAt.y), &kStoredNan, sizeof kStoredNan), 0);
      }

      // Putting back the first channel of the window must leave no difference.
      for (int y = std::max(kAt.y - halo.bottom, 0); y <= std::min(kAt.y + halo.top, kShape.height - 1);
           ++y) {
        for (int x = std::max(kAt.x - halo.right, 0); x <= std::min(kAt.x + halo.left, kShape.width - 1);
             ++x) {
          std::byte* sample = after.view().address(x, y);
          if (is_float && std::isnan(*reinterpret_cast<float*>(sample))) {
            ASSERT_EQ(std::memcmp(sample, &kStoredNan, sizeof kStoredNan), 0) << "at " << x << ", " << y;
          }
          std::copy_n(before.view().address(x, y), reached * size_of(after.shape().type), sample);
        }
      }
      EXPECT_TRUE(same_bytes(after, before));
    }
  }
}

class CpuSweep : public Sweep {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(CpuSweep, EveryInstructionSet) {
  const std::int64_t supported = hwy::SupportedTargets();
  for_each_variant({71, 13}, 1, [&](const Step& step, const ConstView& input) {
    const Expected expected = reference(step, input);
    Frame best;
    std::set<std::string> seen;
    // The best target is the lowest bit, so each round drops to the next.
    for (std::int64_t targets = supported; targets != 0; targets &= targets - 1) {
      hwy::SetSupportedTargetsForTest(targets);
      const std::string name = kernels::cpu::simd_target();
      if (!seen.insert(name).second) continue;
      Frame result = Pipeline{step}(input, {.device = Device::cpu()});
      SCOPED_TRACE(to_string(step) + " on " + name);
      EXPECT_TRUE(meets(result, expected));
      if (seen.size() == 1) {
        best = std::move(result);
      } else if (cpu_has_fma()) {
        EXPECT_TRUE(same_bytes(result, best));
      }
    }
  });
}

TEST_P(CpuSweep, ThreadsChangeNothing) {
  for_each_variant({260, 270}, 1, [&](const Step& step, const ConstView& input) {
    const Pipeline pipeline{step};
    EXPECT_TRUE(same_bytes(pipeline(input, {.device = Device::cpu(), .threads = 1}),
                           pipeline(input, {.device = Device::cpu()})))
        << to_string(step);
  });
}

auto every_filter() {
  std::vector<std::string> names;
  for (const FilterInfo& info : filters()) names.push_back(info.name);
  return testing::ValuesIn(names);
}

std::string name_of(const testing::TestParamInfo<FilterOnDevice>& info) {
  std::string name = std::get<std::string>(info.param);
  std::ranges::replace(name, '-', '_');
  return name + "_" + to_string(std::get<Device>(info.param));
}

INSTANTIATE_TEST_SUITE_P(, Sweep,
                         testing::Combine(every_filter(), testing::Values(Device::cpu(), Device::cuda())),
                         name_of);
INSTANTIATE_TEST_SUITE_P(, CpuSweep, testing::Combine(every_filter(), testing::Values(Device::cpu())),
                         name_of);

}  // namespace
}  // namespace halotile::test
