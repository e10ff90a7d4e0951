#pragma once

#include "halotile/frame.hpp"
#include "tests/cpu/fenced.hpp"

namespace halotile::test {

/// A packed copy of an image whose first or last byte touches an unreadable page.
class FencedView {
 public:
  FencedView(const ConstView& image, bool fence_first)
      : memory_({image.shape.type, image.shape.channels}, {0, 0, image.shape.width, image.shape.height},
                {.fence_first = fence_first}),
        view_(memory_.window().data, image.shape) {
    copy(image, view_);
  }

  const View& view() const { return view_; }

 private:
  kernels::test::Fenced memory_;
  View view_;
};

}  // namespace halotile::test
