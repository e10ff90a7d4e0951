#include "deflate.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <new>
#include <span>

#include "bytes.hpp"

namespace halotile::io {
namespace {

/// What shrinks by more is a drawing or a screenshot. There zlib's longer search saves up to a quarter.
constexpr std::size_t kFlatRatio = 20;
constexpr int kFlatLevel = 4;

unsigned char* pointer_to(std::string_view bytes) { return const_cast<unsigned char*>(unsigned_data(bytes)); }

/// Both return the bytes written.
std::size_t deflate_quickly(std::string_view bytes, bool last, std::span<std::uint8_t> tables,
                            std::span<char> out) {
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = tables.data();
  stream->level_buf_size = tables.size();
  stream->flush = last ? NO_FLUSH : FULL_FLUSH;
  stream->end_of_stream = last ? 1 : 0;
  stream->next_in = pointer_to(bytes);
  stream->avail_in = bytes.size();
  stream->next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream->avail_out = out.size();
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw FileError("ISA-L could not compress the pixels");
  return stream->total_out;
}

std::size_t deflate_closely(std::string_view bytes, bool last, std::span<char> out) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, kFlatLevel, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = pointer_to(bytes);
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);  // There is room for the worst case.
  deflateEnd(&stream);
  return stream.total_out;
}

}  // namespace

std::uint32_t crc_of(std::string_view bytes, std::uint32_t before) {
  return crc32_gzip_refl(before, unsigned_data(bytes), bytes.size());
}

std::uint32_t adler_of(std::string_view bytes, std::uint32_t before) {
  return isal_adler32(before, unsigned_data(bytes), bytes.size());
}

std::optional<std::uint64_t> inflated_size(std::string_view stream, std::uint64_t most) {
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  const auto discarded = std::make_unique_for_overwrite<std::array<std::uint8_t, 1 << 18>>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  for (std::uint64_t size = 0; size <= most;) {
    if (state->block_state == ISAL_BLOCK_FINISH) return size;
    const auto offered = static_cast<std::uint32_t>(std::min<std::size_t>(stream.size(), INT_MAX));
    state->next_in = pointer_to(stream);
    state->avail_in = offered;
    state->next_out = discarded->data();
    state->avail_out = discarded->size();
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK) break;
    stream.remove_prefix(offered - state->avail_in);
    size += discarded->size() - state->avail_out;
    if (stream.empty() && state->avail_out > 0 && state->block_state != ISAL_BLOCK_FINISH) break;
  }
  return std::nullopt;
}

void Deflater::append_part(std::string_view bytes, bool last, std::string& out) {
  constexpr std::size_t kSlackBytes = 1024;
  tables_.resize(ISAL_DEF_LVL1_DEFAULT);
  const std::size_t start = out.size();
  out.resize(start + compressBound(bytes.size()) + kSlackBytes);
  const std::span<char> room = std::span(out).subspan(start);
  std::size_t size = deflate_quickly(bytes, last, tables_, room);
  if (size * kFlatRatio < bytes.size()) size = deflate_closely(bytes, last, room);
  out.resize(start + size);
}

void Deflater::append_stream(std::string_view bytes, std::string& out) {
  out += kZlibHeader;
  append_part(bytes, /*last=*/true, out);
  out += as_big_endian(adler_of(bytes));
}

}  // namespace halotile::io
