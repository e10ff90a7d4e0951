#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "halotile/frame.hpp"
#include "lib/frames/allocation.hpp"
#include "lib/io/gpu/nvjpeg_library.hpp"

namespace halotile::io {

/// One thread's stream, nvJPEG state and memory on the current GPU, kept from picture to picture.
class Coder {
 public:
  explicit Coder(nvjpegHandle_t library);

  Stream stream() const { return stream_.get(); }

  /// Queues the decoding of a JPEG of `shape`, unless nvJPEG does not take it. The view lasts until the next.
  std::optional<ConstView> decode(std::string_view jpeg, const Shape& shape);
  /// Device memory for a result, likewise.
  View result(const Shape& shape);
  /// The JPEG of a grey or RGB image on the device, likewise. Waits.
  std::string_view encode(const ConstView& image, int quality);

 private:
  struct Room {
    Allocation pixels{nullptr, nullptr};
    std::size_t bytes = 0;

    View holding(const Shape& shape);
  };

  nvjpegHandle_t library_;
  std::unique_ptr<CUstream_st, cudaError_t (*)(Stream)> stream_;
  Owned<nvjpegBufferPinned_t> pinned_buffer_;
  Owned<nvjpegBufferDevice_t> device_buffer_;
  Owned<nvjpegJpegDecoder_t> decoder_;
  Owned<nvjpegJpegState_t> decoding_;
  Owned<nvjpegDecodeParams_t> decode_options_;
  Owned<nvjpegJpegStream_t> parsed_;
  Owned<nvjpegEncoderState_t> encoding_;
  Owned<nvjpegEncoderParams_t> encode_options_;
  Room decoded_;
  Room result_;
  std::string encoded_;
};

}  // namespace halotile::io
