// The parts of a PNM or PAM image, for files and for streams of frames.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "decoding.hpp"

namespace halotile::io {

struct PnmHeader {
  bool text = false;
  bool bitmap = false;  ///< 1 is black.
  std::uint32_t maximum = 1;
  Shape shape;

  std::size_t stored_row_bytes() const { return bitmap ? (shape.width + 7) / 8 : shape.row_bytes(); }
};

// Each removes its part from the front of `rest`, and throws Truncated if that ends first.
PnmHeader take_pnm_header(std::string_view& rest, const Decoding& file);
void take_pnm_rows(std::string_view& rest, const PnmHeader& header, const View& image);

}  // namespace halotile::io
