#pragma once

#include "decoding.hpp"

namespace halotile::io {

/// Turns a u8 or u16 frame of four inks into sRGB, by the file's profile if it has one, and drops that
/// profile. `inverted` says that 0 is full ink.
void convert_cmyk(Decoding& file, bool inverted);

}  // namespace halotile::io
