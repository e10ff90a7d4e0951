// The pictures that filters make.
#include <algorithm>

#include "halotile/pipeline.hpp"
#include "images/pictures.hpp"

namespace halotile::pictures {

ImageFile before_and_after() {
  constexpr int kColumns = 3;
  constexpr int kGap = 8;
  const Pipeline panels[] = {
      {},
      {Gaussian{.sigma = 4}},
      {Motion{.length = 25, .angle = 20}},
      {Unsharp{.sigma = 5, .amount = 2}},
      {Gradient{}, Convert{.type = Type::u8, .scale = 0.7}},
      {Gray{}, Correlate{.kernel = {{-1, -1, 0}, {-1, 0, 1}, {0, 1, 1}}, .delta = 128}},
  };
  const Frame original = card();
  const int width = original.shape().width;
  const int height = original.shape().height;
  Frame sheet({kColumns * (width + kGap) - kGap, 2 * height + kGap, 3});
  for (int y = 0; y < sheet.shape().height; ++y) {
    std::fill_n(sheet.view().row<std::uint8_t>(y), sheet.shape().row_bytes(), 255);
  }
  for (int i = 0; i < std::ssize(panels); ++i) {
    const Frame filtered = panels[i](original, {.device = Device::cpu()});
    ConstView as_colour = filtered;
    if (as_colour.shape.channels == 1) {
      as_colour.shape.channels = 3;
      as_colour.channel_stride = 0;
    }
    copy(as_colour,
         sheet.view().crop({i % kColumns * (width + kGap), i / kColumns * (height + kGap), width, height}));
  }
  return {"docs/before-after.png", std::move(sheet)};
}

}  // namespace halotile::pictures
