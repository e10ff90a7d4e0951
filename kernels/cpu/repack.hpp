// Copies between any two layouts.
#pragma once

#include <cstddef>

#include "halotile/pixel.hpp"

namespace halotile::kernels::cpu {

/// Pixels that lie any number of bytes apart, across and down.
template <class Byte>
struct Strided {
  Byte* data = nullptr;
  std::ptrdiff_t across = 0;
  std::ptrdiff_t down = 0;

  Byte* at(int x, int y) const { return data + x * across + y * down; }
};

/// Copies the first `bytes` of each pixel in `area`: one to four samples.
void repack(Strided<const std::byte> from, Strided<std::byte> to, Rect area, int bytes);

}  // namespace halotile::kernels::cpu
