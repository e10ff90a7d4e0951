#pragma once

#include <cstddef>
#include <span>

#include "tests/cpu/twin.hpp"

namespace halotile::kernels::test {

struct Layout {
  int gap = 0;  ///< Samples between rows.
  bool bottom_up = false;
  bool fence_first = false;  ///< Whether the fence touches the first byte, or the last.
};

/// A window whose memory touches an unreadable page, so a stray access there ends the test.
class Fenced {
 public:
  Fenced(Format format, Rect rect, Layout layout);
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced();

  const Window<std::byte>& window() const { return window_; }

  /// Takes the window's rectangle of `image`.
  void fill_from(const Samples& image);
  Samples samples() const;

  /// Whether every byte between and around the rows is as it was.
  bool gaps_are_intact() const;

 private:
  std::size_t row_bytes() const;

  Format format_;
  std::span<std::byte> mapping_;
  std::span<std::byte> usable_;
  Window<std::byte> window_;
};

}  // namespace halotile::kernels::test
