// Any strides, in any memory, give the bytes of a plain host frame.
#include <fmt/core.h>

#include <vector>

#include "halotile/pipeline.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

struct Arrangement {
  const char* name;
  void (*apply)(View& view);
};

// Each rearranges a packed view within twice its bytes.
constexpr Arrangement kArrangements[] = {
    {"packed", [](View& /*view*/) {}},
    {"misaligned",
     [](View& view) {
       view.data += 1;
       view.row_stride += 3;
     }},
    {"bottom up",
     [](View& view) {
       view.data = view.address(0, view.shape.height - 1);
       view.row_stride = -view.row_stride;
     }},
    {"mirrored",
     [](View& view) {
       view.data = view.address(view.shape.width - 1, 0);
       view.pixel_stride = -view.pixel_stride;
     }},
    {"planar",
     [](View& view) {
       view.pixel_stride = size_of(view.shape.type);
       view.row_stride = view.pixel_stride * view.shape.width;
       view.channel_stride = view.row_stride * view.shape.height;
     }},
    {"transposed",
     [](View& view) {
       view.row_stride = view.pixel_stride;
       view.pixel_stride *= view.shape.height;
     }},
};

struct Arranged {
  Frame buffer;
  View view;

  Arranged(const Shape& shape, const Arrangement& arrangement, Memory memory)
      : buffer({static_cast<int>(2 * shape.row_bytes() * shape.height), 1}, memory),
        view(buffer.view().data, shape, 0, buffer.memory()) {
    arrangement.apply(view);
  }
};

class Layouts : public OnDevice {
 protected:
  static std::vector<Memory> memories() {
    if (device() == Device::cpu()) return {Memory::host};
    return {Memory::host, Memory::pinned, Memory::device, Memory::unified};
  }

  static void run(const Pipeline& pipeline, const ConstView& in, const View& out) {
    pipeline.run(in, out, {.device = device()});
    if (device() != Device::cpu()) wait();
  }

  const Frame image_ = random_image({48, 21, 3, Type::u16});
  const std::vector<Pipeline> pipelines_{{}, {Box{{5, 3}}}, {Sharpen{}, Gaussian{}, Emboss{}}};

  Frame expected(const Pipeline& pipeline) const { return pipeline(image_, {.device = Device::cpu()}); }
};

TEST_P(Layouts, EveryInputLayoutFeedsEveryOutputLayout) {
  const Pipeline& pipeline = pipelines_[1];
  const Frame wanted = expected(pipeline);
  const auto check = [&](const Arrangement& from, Memory from_memory, const Arrangement& to,
                         Memory to_memory) {
    const Arranged in(image_.shape(), from, from_memory);
    const Arranged out(image_.shape(), to, to_memory);
    copy(image_, in.view);
    run(pipeline, in.view, out.view);
    EXPECT_TRUE(same_bytes(out.view, wanted))
        << fmt::format("{} {} to {} {}", from.name, to_string(from_memory), to.name, to_string(to_memory));
  };
  for (const Memory memory : memories()) {
    for (const Arrangement& from : kArrangements) {
      for (const Arrangement& to : kArrangements) check(from, memory, to, memory);
      for (const Memory other : memories()) check(from, memory, from, other);
    }
  }
}

TEST_P(Layouts, TheOutputMayBeTheInputOrAnotherArrangementOfItsBytes) {
  for (const Pipeline& pipeline : pipelines_) {
    const Frame wanted = expected(pipeline);
    for (const Memory memory : memories()) {
      for (const Arrangement& arrangement : kArrangements) {
        const Arranged in(image_.shape(), kArrangements[0], memory);
        View out = in.view;
        arrangement.apply(out);
        copy(image_, in.view);
        run(pipeline, in.view, out);
        EXPECT_TRUE(same_bytes(out, wanted)) << arrangement.name << " in " << to_string(memory);
      }
    }
  }
}

TEST_P(Layouts, AnInputMayRepeatItsSamples) {
  const Frame row = Frame::copy_of(image_of({3, 1}, {10, 20, 30}), memories().back());
  ConstView repeated = row;
  repeated.shape.height = 2;
  repeated.row_stride = 0;
  const Frame result = Pipeline{Box{{1, 3}}}(repeated, {.device = device()});
  EXPECT_EQ(samples_of(result), (Samples{10, 20, 30, 10, 20, 30}));
}

HALOTILE_ON_BOTH_DEVICES(Layouts);

using GpuLayouts = OnGpu;

TEST_F(GpuLayouts, TheCpuCanFilterDeviceFrames) {
  const Frame image = random_image({40, 9, 4});
  const Pipeline blur{Gaussian{}};
  const Frame result = blur(Frame::copy_of(image, Memory::device), {.device = Device::cpu()});
  EXPECT_EQ(result.memory(), Memory::device);
  EXPECT_TRUE(same_bytes(result, blur(image, {.device = Device::cpu()})));
}

}  // namespace
}  // namespace halotile::test
