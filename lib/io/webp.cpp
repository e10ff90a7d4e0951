#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <memory>
#include <new>

#include "bytes.hpp"
#include "codecs.hpp"
#include "metadata.hpp"

namespace halotile::io {
namespace {

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

void check_intact(bool intact) {
  if (!intact) throw FileError("the WebP is corrupt");
}

WebPData data_of(std::string_view bytes) { return {unsigned_data(bytes), bytes.size()}; }

std::string_view chunk_of(const WebPDemuxer* parts, const char* name) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(parts, name, 1, &found) == 0) return {};
  const std::string_view chunk = bytes_at(found.chunk.bytes, found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return chunk;
}

void decode_still(const WebPData& data, const View& image) {
  const auto decode = image.shape.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  check_intact(decode(data.bytes, data.size, image.row<std::uint8_t>(0),
                      image.row_stride * image.shape.height, static_cast<int>(image.row_stride)) != nullptr);
}

void decode_first_frame(const WebPData& data, const View& image) {
  const Owned<WebPAnimDecoder> decoder(WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  std::uint8_t* rgba = nullptr;
  int time = 0;
  check_intact(decoder && WebPAnimDecoderGetNext(decoder.get(), &rgba, &time) != 0);
  ConstView canvas(rgba, {image.shape.width, image.shape.height, 4, Type::u8});
  canvas.shape.channels = image.shape.channels;
  copy(canvas, image);
}

void fill_argb(const ConstView& image, const WebPPicture& picture) {
  const int channels = image.shape.channels;
  const std::ptrdiff_t step = channels >= 3 ? 1 : 0;
  for (int y = 0; y < image.shape.height; ++y) {
    const auto* pixel = image.row<std::uint8_t>(y);
    std::uint32_t* out = picture.argb + std::ptrdiff_t{y} * picture.argb_stride;
    for (int x = 0; x < image.shape.width; ++x, pixel += channels) {
      const std::uint32_t alpha = channels % 2 == 0 ? pixel[channels - 1] : 255;
      out[x] = alpha << 24 | pixel[0] << 16 | pixel[step] << 8 | pixel[2 * step];
    }
  }
}

void write_with_profile(std::string_view webp, std::string_view profile, OutputFile& file) {
  const WebPData image = data_of(webp);
  const WebPData chunk = data_of(profile);
  const Owned<WebPMux> parts(WebPMuxCreate(&image, 0), WebPMuxDelete);
  WebPData whole{};
  const Owned<WebPData> owner(&whole, WebPDataClear);
  if (!parts || WebPMuxSetChunk(parts.get(), "ICCP", &chunk, 0) != WEBP_MUX_OK ||
      WebPMuxAssemble(parts.get(), &whole) != WEBP_MUX_OK) {
    throw FileError("libwebp could not add the ICC profile");
  }
  file.write(bytes_at(whole.bytes, whole.size));
}

}  // namespace

bool looks_like_webp(std::string_view bytes) {
  return bytes.size() >= 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WEBP";
}

void decode_webp(Decoding& file) {
  std::string_view rest = file.bytes;
  const WebPData data = data_of(take(rest, std::size_t{8} + little_endian(rest, 4, 4)));
  const Owned<WebPDemuxer> parts(WebPDemux(&data), WebPDemuxDelete);
  WebPBitstreamFeatures features{};
  check_intact(parts && WebPGetFeatures(data.bytes, data.size, &features) == VP8_STATUS_OK);
  file.info.images =
      static_cast<int>(WebPDemuxGetI(parts.get(), WEBP_FF_FRAME_COUNT)) + count_following(rest, "RIFF");
  file.info.metadata.icc_profile = chunk_of(parts.get(), "ICCP");
  file.info.orientation = exif_orientation(chunk_of(parts.get(), "EXIF"));

  const View image =
      file.allocate(features.width, features.height, features.has_alpha != 0 ? 4 : 3, Type::u8);
  (features.has_animation != 0 ? decode_first_frame : decode_still)(data, image);
}

void encode_webp(const ConstView& image, const WriteOptions& options, OutputFile& file) {
  WebPConfig config{};
  WebPPicture picture{};
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) {
    throw FileError("the installed libwebp is not the version that this was built with");
  }
  config.lossless = 1;
  config.exact = 1;  // Or transparent pixels lose their colour.

  WebPMemoryWriter encoded{};
  WebPMemoryWriterInit(&encoded);
  const Owned<WebPMemoryWriter> encoded_owner(&encoded, WebPMemoryWriterClear);
  const Owned<WebPPicture> picture_owner(&picture, WebPPictureFree);
  picture.use_argb = 1;
  picture.width = image.shape.width;
  picture.height = image.shape.height;
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &encoded;
  if (WebPPictureAlloc(&picture) == 0) throw std::bad_alloc();
  fill_argb(image, picture);
  // The size has been checked, so only memory can fail.
  if (WebPEncode(&config, &picture) == 0) throw std::bad_alloc();

  const std::string_view webp = bytes_at(encoded.mem, encoded.size);
  const std::string_view profile = fitting_profile(options.metadata, 3);
  if (profile.empty()) return file.write(webp);
  write_with_profile(webp, profile, file);
}

}  // namespace halotile::io
