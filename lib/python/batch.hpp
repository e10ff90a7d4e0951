// How the axes of an array make images.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/view.hpp"

namespace halotile::python {

/// NumPy's names, in the order of Type.
inline constexpr std::array kDtypes{"uint8", "uint16", "int16", "float32"};
constexpr const char* dtype_of(Type type) { return kDtypes.at(static_cast<std::size_t>(type)); }

/// An array's lengths, or its strides.
using PerAxis = std::vector<std::int64_t>;

/// The lengths and type of an array, with a letter for each axis: H, W, perhaps C, and N for any other.
class Batch {
 public:
  /// Guesses the letters unless they are given. Throws InvalidArgument.
  Batch(PerAxis lengths, Type type, std::optional<std::string_view> letters);

  const PerAxis& lengths() const { return lengths_; }
  const std::string& letters() const { return letters_; }
  /// Of each image.
  const Shape& image() const { return image_; }
  std::int64_t count() const;

  /// The entry for H, W or C.
  std::int64_t along(char letter, const PerAxis& values, std::int64_t otherwise = 0) const;

  /// The same batch of other images. As in OpenCV, a lone HWC image whose letters were guessed loses its C
  /// when its channels become one.
  Batch of(const Shape& image) const;

 private:
  PerAxis lengths_;
  std::string letters_;
  bool guessed_;
  Shape image_;
};

/// As Python writes a shape: "(480, 640, 3)".
std::string to_string(const PerAxis& lengths);

}  // namespace halotile::python
