// NumPy's array file: a Python dictionary as text, then the samples.
#include <fmt/core.h>

#include "bytes.hpp"
#include "codecs.hpp"

namespace halotile::io {
namespace {

std::string header_of(const Shape& shape) {
  constexpr std::size_t kHeaderBytes = 118;  // Puts the samples at byte 128.
  const std::string dictionary = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}, {}{}), }}",
      shape.type == Type::u8 ? '|' : '<', registry::kNpyTypeCodes.at(static_cast<std::size_t>(shape.type)),
      shape.height, shape.width, shape.channels == 1 ? "" : fmt::format(", {}", shape.channels));
  return fmt::format("{}{}{}{:<{}}\n", kNpySignature, as_little_endian(1, 2),
                     as_little_endian(kHeaderBytes, 2), dictionary, kHeaderBytes - 1);
}

}  // namespace

void decode_npy(Decoding& file) {
  std::string_view rest = file.bytes.substr(kNpySignature.size());
  const std::size_t length_bytes = byte_at(take(rest, 2), 0) == 1 ? 2 : 4;
  const std::size_t length = little_endian(take(rest, length_bytes), 0, length_bytes);
  const registry::NpyHeader header(take(rest, length));

  const Size size = file.checked_size(header.width, header.height);
  const Shape shape{size.width, size.height, header.channels, header.type};
  const ConstView stored = header.view_of(take(rest, shape.row_bytes() * shape.height).data());
  file.following = rest;
  if (!rest.empty() && !rest.starts_with(kNpySignature)) {
    throw FileError(
        fmt::format("the NPY is corrupt: it has {} bytes more than its shape needs", rest.size()));
  }

  file.defer(shape, Decoding::Portions::bands,
             [stored, swapped = header.big_endian, top = 0](const View& rows) mutable {
               copy(stored.crop({0, top, rows.shape.width, rows.shape.height}), rows);
               top += rows.shape.height;
               for (int y = 0; swapped && y < rows.shape.height; ++y) {
                 copy_big_endian(row_of(rows, y), rows.address(0, y), rows.shape.type);
               }
             });
}

std::unique_ptr<Encoder> npy_encoder(OutputFile& file, int /*images*/) {
  return plain_encoder(header_of, std::endian::little, file);
}

}  // namespace halotile::io
