// The start of NumPy's array file, for images and for the maps of remap.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "halotile/view.hpp"

namespace halotile::registry {

inline constexpr std::string_view kNpySignature = "\x93NUMPY";
inline constexpr std::array<std::string_view, 4> kNpyTypeCodes = {"u1", "u2", "i2",
                                                                  "f4"};  // In the order of Type.

struct NpyHeader {
  /// Throws FileError with the cause alone, also for an array that is no image.
  explicit NpyHeader(std::string_view dictionary);

  /// Of samples that are stored as it says. The sides must be within the limits.
  ConstView view_of(const void* samples) const;

  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 1;
  Type type = Type::u8;
  bool big_endian = false;
  bool fortran_order = false;
};

}  // namespace halotile::registry
