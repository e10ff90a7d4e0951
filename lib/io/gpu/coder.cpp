#include "lib/io/gpu/coder.hpp"

#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/gpu/runtime.hpp"
#include "lib/io/bytes.hpp"
#include "lib/io/codecs.hpp"

namespace halotile::io {
namespace {

Stream new_stream() {
  Stream stream = nullptr;
  gpu::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return stream;
}

nvjpegImage_t image_of(const ConstView& view) {
  nvjpegImage_t image{};
  image.channel[0] = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(view.data));
  image.pitch[0] = view.row_stride;
  return image;
}

}  // namespace

// On an H100, Huffman decoding on the GPU's cores is four times as quick as the hardware decoder, unless
// pictures come in batches. It also runs on every GPU.
Coder::Coder(nvjpegHandle_t library)
    : library_(library),
      stream_(new_stream(), cudaStreamDestroy),
      pinned_buffer_(
          owned(HALOTILE_NVJPEG(BufferPinnedDestroy),
                [&](auto made) { return HALOTILE_NVJPEG(BufferPinnedCreate)(library, nullptr, made); })),
      device_buffer_(
          owned(HALOTILE_NVJPEG(BufferDeviceDestroy),
                [&](auto made) { return HALOTILE_NVJPEG(BufferDeviceCreate)(library, nullptr, made); })),
      decoder_(owned(HALOTILE_NVJPEG(DecoderDestroy),
                     [&](auto made) {
                       return HALOTILE_NVJPEG(DecoderCreate)(library, NVJPEG_BACKEND_GPU_HYBRID, made);
                     })),
      decoding_(owned(
          HALOTILE_NVJPEG(JpegStateDestroy),
          [&](auto made) { return HALOTILE_NVJPEG(DecoderStateCreate)(library, decoder_.get(), made); })),
      decode_options_(owned(HALOTILE_NVJPEG(DecodeParamsDestroy),
                            [&](auto made) { return HALOTILE_NVJPEG(DecodeParamsCreate)(library, made); })),
      parsed_(owned(HALOTILE_NVJPEG(JpegStreamDestroy),
                    [&](auto made) { return HALOTILE_NVJPEG(JpegStreamCreate)(library, made); })),
      encoding_(
          owned(HALOTILE_NVJPEG(EncoderStateDestroy),
                [&](auto made) { return HALOTILE_NVJPEG(EncoderStateCreate)(library, made, stream()); })),
      encode_options_(owned(HALOTILE_NVJPEG(EncoderParamsDestroy), [&](auto made) {
        return HALOTILE_NVJPEG(EncoderParamsCreate)(library, made, stream());
      })) {
  require(HALOTILE_NVJPEG(StateAttachPinnedBuffer)(decoding_.get(), pinned_buffer_.get()));
  require(HALOTILE_NVJPEG(StateAttachDeviceBuffer)(decoding_.get(), device_buffer_.get()));
}

View Coder::Room::holding(const Shape& shape) {
  if (const std::size_t needed = aligned_bytes(shape); needed > bytes) {
    *this = {};
    *this = {gpu::allocate(needed, Memory::device), needed};
  }
  return {pixels.get(), shape, aligned_pitch(shape), Memory::device};
}

View Coder::result(const Shape& shape) { return result_.holding(shape); }

std::optional<ConstView> Coder::decode(std::string_view jpeg, const Shape& shape) {
  if (HALOTILE_NVJPEG(JpegStreamParse)(library_, unsigned_data(jpeg), jpeg.size(), 0, 0, parsed_.get()) !=
      NVJPEG_STATUS_SUCCESS) {
    return std::nullopt;
  }
  require(HALOTILE_NVJPEG(DecodeParamsSetOutputFormat)(
      decode_options_.get(), shape.channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI));
  int refusal = 0;
  unsigned width = 0;
  unsigned height = 0;
  require(
      HALOTILE_NVJPEG(DecoderJpegSupported)(decoder_.get(), parsed_.get(), decode_options_.get(), &refusal));
  require(HALOTILE_NVJPEG(JpegStreamGetFrameDimensions)(parsed_.get(), &width, &height));
  if (refusal != 0 ||
      Size{static_cast<int>(width), static_cast<int>(height)} != Size{shape.width, shape.height})
    return std::nullopt;

  const View pixels = decoded_.holding(shape);
  nvjpegImage_t image = image_of(pixels);
  const nvjpegStatus_t status = HALOTILE_NVJPEG(DecodeJpeg)(
      library_, decoder_.get(), decoding_.get(), parsed_.get(), &image, decode_options_.get(), stream());
  if (status == NVJPEG_STATUS_JPEG_NOT_SUPPORTED || status == NVJPEG_STATUS_BAD_JPEG) return std::nullopt;
  require(status);
  return pixels;
}

std::string_view Coder::encode(const ConstView& image, int quality) {
  const Shape& shape = image.shape;
  const bool grey = shape.channels == 1;
  const nvjpegChromaSubsampling_t colour = quality >= kQualityOfFullColour ? NVJPEG_CSS_444 : NVJPEG_CSS_420;
  nvjpegEncoderParams_t options = encode_options_.get();
  require(HALOTILE_NVJPEG(EncoderParamsSetQuality)(options, quality, stream()));
  require(
      HALOTILE_NVJPEG(EncoderParamsSetSamplingFactors)(options, grey ? NVJPEG_CSS_GRAY : colour, stream()));
  const nvjpegImage_t pixels = image_of(image);
  require(grey ? HALOTILE_NVJPEG(EncodeYUV)(library_, encoding_.get(), options, &pixels, NVJPEG_CSS_GRAY,
                                            shape.width, shape.height, stream())
               : HALOTILE_NVJPEG(EncodeImage)(library_, encoding_.get(), options, &pixels, NVJPEG_INPUT_RGBI,
                                              shape.width, shape.height, stream()));

  std::size_t length = 0;
  const auto retrieve = [&](char* to) {
    require(HALOTILE_NVJPEG(EncodeRetrieveBitstream)(
        library_, encoding_.get(), reinterpret_cast<unsigned char*>(to), &length, stream()));
    wait(stream());
  };
  retrieve(nullptr);
  encoded_.resize(length);
  retrieve(encoded_.data());
  return std::string_view(encoded_).substr(0, length);
}

}  // namespace halotile::io
