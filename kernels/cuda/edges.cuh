// What the kernels of edges.hpp share: their arithmetic on single numbers, and a tile of interleaved pixels.
#pragma once

#include "kernels/cuda/tile_load.cuh"

namespace halotile::kernels::cuda {

#define HALOTILE_LAMBDA
HALOTILE_MATH bool And(bool a, bool b) { return a && b; }
HALOTILE_MATH bool Or(bool a, bool b) { return a || b; }
HALOTILE_MATH bool Le(float a, float b) { return a <= b; }
HALOTILE_MATH float NegMulAdd(float a, float b, float c) { return fma(-a, b, c); }
HALOTILE_MATH float not_negative(One<float>, float value) { return __saturatef(value); }
HALOTILE_MATH float exponent_from_low_bits(One<float>, float value) {
  return __uint_as_float(__float_as_uint(value) << 23);
}

#include "kernels/edges-inl.hpp"

/// 8-bit samples stay bytes in a tile, and the others become f32.
template <class Cell>
inline constexpr bool kIsByte = sizeof(Cell) == 1;

inline Source source_for(const Job& job, Format format, const Border& border) {
  return format.type == Type::u8 ? Source::of_bytes(job, format, border, 0) : Source(job, format, border, 0);
}

/// Of a tile that holds `samples` from any alignment.
template <class Cell>
constexpr int pitch_for(int samples) {
  return round_up(samples + kVectorCells<Cell> - 1, kVectorCells<Cell>);
}

/// Loads `area`, in samples, and returns the place of its first one. For `advance`, see TileLoad.
template <class Cell>
__device__ __forceinline__ const Cell* load_area(const Source& source, const Rect& area, Cell* tile,
                                                 int pitch, int advance) {
  const int lead = (area.x - source.rect.x) & (kVectorCells<Cell> - 1);
  const Rect padded{area.x - lead, area.y, round_up(lead + area.width, kVectorCells<Cell>), area.height};
  const TileLoad<Cell> load(source, padded, {lead, lead + area.width}, tile, pitch, blockDim.x, advance);
  if constexpr (kIsByte<Cell>) {
    load.template start<Cell>();
  } else if (source.format.type == Type::f32) {
    load.template start<float>();
  } else if (source.format.type == Type::u16) {
    load.template start<std::uint16_t>();
  } else {
    load.template start<std::int16_t>();
  }
  load.finish();
  return tile + lead;
}

}  // namespace halotile::kernels::cuda
