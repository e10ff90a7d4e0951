// Images for tests. Whatever only reads takes a view in any memory.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "halotile/frame.hpp"

namespace halotile::test {

inline constexpr Type kTypes[] = {Type::u8, Type::u16, Type::s16, Type::f32};

using Samples = std::vector<double>;

/// Every sample, in the order of packed rows.
Samples samples_of(const ConstView& image);

/// The reverse of samples_of. The type must hold the values.
Frame image_of(const Shape& shape, const Samples& samples);
Frame drawn_image(const Shape& shape, const std::function<double(int x, int y, int channel)>& sample);
Frame flat_image(const Shape& shape, double value);

/// Noise over the whole range of an integer type, extremes included, or from -1 to 1 in f32.
/// The same on every machine.
Frame random_image(const Shape& shape, std::uint32_t seed = 1);

/// Where rows lie in their buffer, in bytes.
struct Layout {
  int offset = 0;   ///< Of the lowest row from an aligned address.
  int padding = 0;  ///< Between rows.
  bool bottom_up = false;
};

/// A copy of an image of up to 16 MB, with guard bytes before, between and after its rows.
/// They are 0xFF, so reading one as a sample gives white or NaN.
class GuardedImage {
 public:
  explicit GuardedImage(const ConstView& pixels, const Layout& layout = {}, Memory memory = Memory::host);
  /// For an output: the pixels are guard bytes too.
  explicit GuardedImage(const Shape& shape, const Layout& layout = {}, Memory memory = Memory::host);

  const View& view() const { return view_; }
  bool guards_intact() const;

 private:
  Frame buffer_;
  View view_;
};

}  // namespace halotile::test
