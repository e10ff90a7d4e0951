// The GPU's sampling blocks, run on the host a thread at a time, against the CPU's schedules.
#include <cstring>
#include <limits>
#include <memory>

#include "fenced_view.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "kernels/cuda/sampling.hpp"
#include "kernels/host_lane.hpp"
#include "lib/filters/lower.hpp"
#include "lib/frames/layout.hpp"
#include "sampling_reference.hpp"
#include "variants.hpp"

namespace halotile::kernels::host {
namespace {

using namespace kernels::cuda;

/// A texture's handle is the address of a view.
const ConstView& view_behind(unsigned long long texture) {
  return *reinterpret_cast<const ConstView*>(texture);  // NOLINT(performance-no-int-to-ptr)
}

template <class Sample>
void fetch_parts(unsigned long long texture, int x, int y, Sample (&parts)[4]) {
  const ConstView& view = view_behind(texture);
  const int samples = texel_samples(view.shape.channels);
  std::ranges::fill(parts, Sample{});
  ASSERT_TRUE(x * samples < view.shape.width * view.shape.channels && y < view.shape.height)
      << "texel " << x << ", " << y << " is outside the array";
  std::copy_n(view.row<Sample>(y) + x * samples, samples, parts);
}

/// Reads both ends, so that a range outside a fenced image faults.
void prefetch_bytes(const volatile std::byte* first, int bytes) {
  [[maybe_unused]] const std::byte ends[] = {first[0], first[bytes - 1]};
}

/// Linear filtering as the CUDA C++ Programming Guide gives it: clamped, with fractions of 8 bits.
template <int kChannels>
void blend_texels(unsigned long long texture, float x, float y, float (&pixel)[kChannels]) {
  const ConstView& view = view_behind(texture);
  const auto in_256ths = [](float position) { return std::nearbyint((position - 0.5) * 256) / 256; };
  const double across = in_256ths(x);
  const double down = in_256ths(y);
  for (int c = 0; c < kChannels; ++c) {
    double sum = 0;
    for (const double row : {floor(down), floor(down) + 1}) {
      for (const double column : {floor(across), floor(across) + 1}) {
        const std::byte* texel = view.address(std::clamp(static_cast<int>(column), 0, view.shape.width - 1),
                                              std::clamp(static_cast<int>(row), 0, view.shape.height - 1), c);
        with_sample(view.shape.type, [&]<class Sample>(Sample) {
          sum +=
              (1 - fabs(row - down)) * (1 - fabs(column - across)) * *reinterpret_cast<const Sample*>(texel);
        });
      }
    }
    pixel[c] = static_cast<float>(sum / opaque_of(view.shape.type));
  }
}

#define HALOTILE_MATH inline
#define HALOTILE_UNROLL(times)
#include "kernels/cuda/sampled_io-inl.hpp"
// These build on it.
#include "kernels/cuda/resize_blocks-inl.hpp"
#include "kernels/cuda/warp_blocks-inl.hpp"

/// Threads run backwards, and shared memory starts as rubbish, so that a missing barrier or write shows.
template <class Block>
void run_blocks(Block /*block*/, const typename Block::Arguments& args) {
  static_assert(sizeof(typename Block::Shared) <= 48 << 10);
  const auto shared = std::make_unique<typename Block::Shared>();
  for (unsigned tile = 0; tile < args.out.tiles(); ++tile) {
    std::memset(static_cast<void*>(shared.get()), 0x7F, sizeof *shared);
    const auto all_threads = [&](auto phase) {
      for (int thread = Block::Arguments::kThreads - 1; thread >= 0; --thread)
        phase(args, *shared, args.out.corner_of(tile), thread);
    };
    all_threads(Block::prepare);
    all_threads(Block::gather);
    all_threads(Block::produce);
  }
}

void run_as_gpu(const Pass& pass, const ConstView& in, const View& out, bool textured) {
  Job job = whole_job(in, out);
  if (textured) job.in.data = nullptr;
  const unsigned long long texture = textured ? reinterpret_cast<std::uintptr_t>(&in) : 0;
  const Sampling& how = *sampling_of(pass);
  if (!how.is_warp()) {
    const ResizeArguments args = resize_arguments(pass, job, texture);
    return with_resize_block(args, pass.in.type, [&](auto block) { run_blocks(block, args); });
  }
  const auto* map = std::get_if<Mapped>(&how.map);
  const WarpArguments args =
      warp_arguments(pass, job, texture, map != nullptr ? map->positions->data() : nullptr);
  with_warp_block(args, pass, [&](auto block) { run_blocks(block, args); });
}

}  // namespace
}  // namespace halotile::kernels::host

namespace halotile::test {
namespace {

/// `layout` is the output's.
Frame by_blocks(const Pipeline& pipeline, const ConstView& input, const Layout& layout, bool textured) {
  Lowerer lowerer({input.shape.type, input.shape.channels}, ChannelOrder::rgb, Light::stored);
  for (const Step& step : pipeline.steps()) lowerer.add(step);
  const Passes passes = std::move(lowerer).finish().passes;
  EXPECT_EQ(passes.size(), 1);
  const Shape shape = pipeline.output_of(input.shape);
  // Without a layout of their own, rows lie at multiples of 16 bytes.
  const GuardedImage out(shape,
                         layout.offset > 0 ? layout : Layout{0, static_cast<int>(-shape.row_bytes() & 15)});
  kernels::host::run_as_gpu(passes.front(), input, out.view(), textured);
  EXPECT_TRUE(out.guards_intact());
  return Frame::copy_of(out.view());
}

class ThreadsOnTheHost : public testing::Test {
 protected:
  void SetUp() override {
    if (!cpu_has_fma()) GTEST_SKIP() << "this CPU has no FMA, so float steps round differently";
  }

  /// Between aligned rows, between others, from beside unreadable pages, and from a texture.
  static void expect_the_cpus_bytes(const Pipeline& pipeline, const ConstView& input) {
    SCOPED_TRACE(to_string(input.shape) + " --" + to_string(pipeline.steps().front()));
    const Frame expected = pipeline(input, {.device = Device::cpu()});
    EXPECT_TRUE(same_bytes(by_blocks(pipeline, input, {}, false), expected));
    EXPECT_TRUE(same_bytes(by_blocks(pipeline, GuardedImage(input, {4, 4, true}).view(), {4, 4, true}, false),
                           expected));
    for (const bool first : {false, true})
      EXPECT_TRUE(same_bytes(by_blocks(pipeline, FencedView(input, first).view(), {}, false), expected));
    EXPECT_TRUE(same_bytes(by_blocks(pipeline, input, {}, true), expected));
  }
};

TEST_F(ThreadsOnTheHost, EveryVariantGivesTheCpusBytes) {
  std::uint32_t turn = 0;
  for (const char* name : kMovingSteps) {
    for (const std::string& variant : variants_of(name)) {
      for (const Size size : {Size{1, 1}, {5, 3}, {37, 19}, {144, 90}}) {
        for (const Type type : kTypes) {
          ++turn;
          expect_the_cpus_bytes(
              {step_of(variant, kBorders[turn % 7 % std::size(kBorders)])},
              random_image({size.width, size.height, static_cast<int>(turn % 5 % 4 + 1), type}, turn));
          if (HasFailure()) return;
        }
      }
    }
  }
}

TEST_F(ThreadsOnTheHost, EveryRatioFitsTheSlots) {
  const Frame input = random_image({3, 700});
  for (const Interpolation method :
       {Interpolation::linear, Interpolation::cubic, Interpolation::lanczos, Interpolation::area}) {
    for (int height = 1; height < 1600 && !HasFailure(); height += 1 + height / 40)
      expect_the_cpus_bytes({Resize{.size = {4, height}, .method = method}}, input);
  }
}

TEST_F(ThreadsOnTheHost, LongCoversAndConversionsGiveTheCpusBytes) {
  for (const Type type : kTypes) {
    expect_the_cpus_bytes({Resize{.size = {2, 3}}}, random_image({601, 20, 3, type}));
    expect_the_cpus_bytes({Resize{.size = {2, 9}, .border = {Border::constant, 7}}},
                          random_image({601, 4, 2, type}));
    for (const Type out : kTypes) {
      for (const char* text : {"resize 50%", "resize 30x9,method=cubic", "resize 133%", "flip x"})
        expect_the_cpus_bytes({step_of(text), Convert{out, 0.37, -3}}, random_image({44, 18, 3, type}));
    }
  }
}

TEST_F(ThreadsOnTheHost, LargeBlocksGiveTheCpusBytes) {
  for (const Type type : kTypes) {
    expect_the_cpus_bytes({Resize{.size = {2, 3}}}, random_image({600, 57, 3, type}));
    expect_the_cpus_bytes({Resize{.size = {5, 2}}}, random_image({35, 602, 1, type}));
  }
  // On either side of the most rows that the CPU sums in 32 bits.
  for (const int height : {32768, 32769})
    expect_the_cpus_bytes({Resize{.size = {1, 1}}}, flat_image({2, height, 1, Type::u16}, 65535));
}

TEST_F(ThreadsOnTheHost, NanAndInfinitySpreadAlike) {
  Frame input = random_image({61, 33, 2, Type::f32});
  input.view().row<float>(9)[40] = std::numeric_limits<float>::quiet_NaN();
  input.view().row<float>(20)[71] = std::numeric_limits<float>::infinity();
  input.view().row<float>(0)[0] = -0.0F;
  for (const char* name : {"resize", "pyr-up", "pyr-down", "rotate", "flip"}) {
    for (const std::string& variant : variants_of(name)) expect_the_cpus_bytes({step_of(variant)}, input);
  }
}

// Fractions of 8 bits move a position by up to 1/512 along each axis.
TEST_F(ThreadsOnTheHost, TheDocumentedTextureFilterErrsByA256thOfTheRange) {
  for (const auto& [type, allowed] : {std::pair{Type::u8, 1.0}, {Type::u16, 257.0}, {Type::f32, 2.0 / 256}}) {
    for (const int channels : {1, 2, 4}) {
      for (const Border& border : kBorders) {
        const Frame input = random_image({70, 50, channels, type});
        const Pipeline pipeline{Rotate{.degrees = 30, .hardware = true, .border = border}};
        const Frame own = pipeline(input, {.device = Device::cpu()});
        const Frame coarse = by_blocks(pipeline, input, {}, true);
        EXPECT_TRUE(within(coarse, own, allowed));
        EXPECT_FALSE(same_bytes(coarse, own));
      }
    }
  }
}

}  // namespace
}  // namespace halotile::test
