// The words that the public interface and the kernels share.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace halotile {

/// The type of one sample.
enum class Type : std::uint8_t { u8, u16, s16, f32 };

constexpr int size_of(Type type) { return type == Type::u8 ? 1 : type == Type::f32 ? 4 : 2; }

struct Size {
  int width = 0;
  int height = 0;

  friend bool operator==(const Size&, const Size&) = default;
};

struct Point {
  int x = 0;
  int y = 0;

  friend bool operator==(const Point&, const Point&) = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  friend bool operator==(const Rect&, const Rect&) = default;
};

/// What a filter sees outside the image `abcd`.
struct Border {
  enum Mode : std::uint8_t {
    reflect101,  ///< dcb|abcd|cba
    reflect,     ///< cba|abcd|dcb
    replicate,   ///< aaa|abcd|ddd
    wrap,        ///< bcd|abcd|abc
    constant,    ///< vvv|abcd|vvv
    ignore,      ///< Nothing; only for morphology.
  };
  Mode mode = reflect101;
  double value = 0;  ///< For `constant`, in every channel; rounded and saturated to the input's type.

  friend bool operator==(const Border&, const Border&) = default;
};

}  // namespace halotile
#pragma GCC visibility pop
