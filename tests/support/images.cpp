#include "tests/support/images.hpp"

#include <algorithm>
#include <random>
#include <stdexcept>

namespace halotile::test {
namespace {

constexpr std::byte kGuard{0xFF};
constexpr std::ptrdiff_t kMargin = 256;

/// Calls `use` with a value of the C++ type behind `type`.
template <class Use>
void with_sample_type(Type type, Use use) {
  switch (type) {
    case Type::u8:
      return use(std::uint8_t{});
    case Type::u16:
      return use(std::uint16_t{});
    case Type::s16:
      return use(std::int16_t{});
    case Type::f32:
      return use(float{});
  }
}

/// One row of the widest pixels, which serves as plain bytes in any memory.
Shape buffer_shape(std::ptrdiff_t bytes) { return {static_cast<int>(bytes / 16 + 1), 1, 4, Type::f32}; }

}  // namespace

Samples samples_of(const ConstView& image) {
  Samples samples;
  with_sample_type(image.shape.type, [&]<class Sample>(Sample) {
    std::vector<Sample> packed(image.shape.samples());
    View target(packed.data(), image.shape);
    target.order = image.order;
    copy(image, target);
    samples.assign(packed.begin(), packed.end());
  });
  return samples;
}

Frame image_of(const Shape& shape, const Samples& samples) {
  if (std::ssize(samples) != shape.samples()) throw std::logic_error("the samples do not fill the shape");
  Frame image;
  with_sample_type(shape.type, [&]<class Sample>(Sample) {
    const std::vector<Sample> packed(samples.begin(), samples.end());
    image = Frame::copy_of(ConstView(packed.data(), shape));
  });
  return image;
}

Frame drawn_image(const Shape& shape, const std::function<double(int, int, int)>& sample) {
  Samples samples;
  samples.reserve(shape.samples());
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      for (int channel = 0; channel < shape.channels; ++channel) samples.push_back(sample(x, y, channel));
    }
  }
  return image_of(shape, samples);
}

Frame flat_image(const Shape& shape, double value) {
  return image_of(shape, Samples(shape.samples(), value));
}

Frame random_image(const Shape& shape, std::uint32_t seed) {
  std::mt19937 generator(seed);  // Its output is standard; that of the distributions is not.
  const std::uint32_t top = shape.type == Type::u8 ? 0xFF : 0xFFFF;
  const double lowest = shape.type == Type::s16 ? -32768 : 0;
  return drawn_image(shape, [&](int, int, int) {
    const auto bits = static_cast<std::uint32_t>(generator());
    if (shape.type == Type::f32) return bits * 0x1p-31 - 1;
    const std::uint32_t kind = bits >> 28;
    return lowest + (kind == 0 ? 0 : kind == 1 ? top : bits & top);
  });
}

GuardedImage::GuardedImage(const Shape& shape, const Layout& layout, Memory memory) {
  const std::ptrdiff_t pitch = shape.row_bytes() + layout.padding;
  Frame guards(buffer_shape(2 * kMargin + layout.offset + pitch * shape.height));
  std::fill_n(guards.view().data, guards.shape().row_bytes(), kGuard);
  buffer_ = Frame::copy_of(guards, memory);

  std::byte* lowest_row = buffer_.view().data + kMargin + layout.offset;
  view_ = layout.bottom_up ? View(lowest_row + pitch * (shape.height - 1), shape, -pitch, buffer_.memory())
                           : View(lowest_row, shape, pitch, buffer_.memory());
}

GuardedImage::GuardedImage(const ConstView& pixels, const Layout& layout, Memory memory)
    : GuardedImage(pixels.shape, layout, memory) {
  view_.order = pixels.order;
  copy(pixels, view_);
}

bool GuardedImage::guards_intact() const {
  Frame seen = Frame::copy_of(buffer_);
  std::byte* bytes = seen.view().data;
  for (int y = 0; y < view_.shape.height; ++y) {
    std::fill_n(bytes + (view_.address(0, y) - buffer_.view().data), view_.shape.row_bytes(), kGuard);
  }
  return std::all_of(bytes, bytes + seen.shape().row_bytes(), [](std::byte each) { return each == kGuard; });
}

}  // namespace halotile::test
