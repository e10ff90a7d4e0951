#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdio>  // jpeglib.h needs FILE.
#include <new>
#include <type_traits>
#include <vector>

// clang-format off: jerror.h depends on what jpeglib.h defines.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "halotile/error.hpp"
#include "halotile/view.hpp"

namespace halotile::io {

[[noreturn]] inline void throw_jpeg_error(j_common_ptr jpeg) {
  if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  throw FileError(jpeg->is_decompressor != 0
                      ? fmt::format("the JPEG is corrupt or of an unsupported kind ({})", message.data())
                      : message.data());
}

inline std::vector<JSAMPROW> row_pointers(const ConstView& rows) {
  std::vector<JSAMPROW> pointers(rows.shape.height);
  for (int y = 0; y < rows.shape.height; ++y) pointers[y] = const_cast<JSAMPROW>(rows.row<JSAMPLE>(y));
  return pointers;
}

/// libjpeg's compressor or decompressor, with errors as exceptions.
template <class State>
struct JpegSession {
  jpeg_error_mgr errors{};
  State state{};

  JpegSession() {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = throw_jpeg_error;
    if constexpr (std::is_same_v<State, jpeg_compress_struct>) {
      jpeg_create_compress(&state);
    } else {
      jpeg_create_decompress(&state);
    }
  }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
};

}  // namespace halotile::io
