#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <memory>
#include <new>

#include "bytes.hpp"
#include "codecs.hpp"
#include "exif.hpp"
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

/// Draws the next frame over those before it.
void decode_frame(WebPAnimDecoder* decoder, const View& image) {
  std::uint8_t* rgba = nullptr;
  int time = 0;
  check_intact(decoder != nullptr && WebPAnimDecoderGetNext(decoder, &rgba, &time) != 0);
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

void write_with_chunks(std::string_view webp, std::string_view profile, std::string_view exif,
                       OutputFile& file) {
  const WebPData image = data_of(webp);
  const Owned<WebPMux> parts(WebPMuxCreate(&image, 0), WebPMuxDelete);
  const auto add = [&](const char* name, std::string_view bytes) {
    const WebPData chunk = data_of(bytes);
    return bytes.empty() || WebPMuxSetChunk(parts.get(), name, &chunk, 0) == WEBP_MUX_OK;
  };
  WebPData whole{};
  const Owned<WebPData> owner(&whole, WebPDataClear);
  if (!parts || !add("ICCP", profile) || !add("EXIF", exif) ||
      WebPMuxAssemble(parts.get(), &whole) != WEBP_MUX_OK) {
    throw FileError("libwebp could not add the metadata");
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
  const Size size = file.checked_size(features.width, features.height);
  const Shape shape{size.width, size.height, features.has_alpha != 0 ? 4 : 3};
  if (looks_like_webp(rest)) file.following = rest;
  file.info.metadata.icc_profile = chunk_of(parts.get(), "ICCP");
  Exif::parse(chunk_of(parts.get(), "EXIF")).describe(file.info);
  if (features.has_animation == 0) {
    return file.defer(shape, Decoding::Portions::whole,
                      [data](const View& image) { decode_still(data, image); });
  }

  file.info.images = static_cast<int>(WebPDemuxGetI(parts.get(), WEBP_FF_FRAME_COUNT));
  const std::shared_ptr<WebPAnimDecoder> decoder(WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  file.next_page = [decoder, shape, info = file.info](Decoding& page) {
    page.info = info;
    decode_frame(decoder.get(), page.allocate(shape.width, shape.height, shape.channels, shape.type));
  };
  file.next_page(file);
}

void encode_webp(const ConstView& image, const WriteOptions& options, OutputFile& file) {
  WebPConfig config{};
  WebPPicture picture{};
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) {
    throw FileError("the installed libwebp is not the version that this was built with");
  }
  config.lossless = options.lossy ? 0 : 1;
  if (options.lossy) config.quality = static_cast<float>(options.quality);
  config.exact = config.lossless;  // Or transparent pixels lose their colour.

  if (WebPValidateConfig(&config) == 0) throw InvalidArgument("the quality must be from 1 to 100");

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
  if (WebPEncode(&config, &picture) == 0) {
    if (picture.error_code < VP8_ENC_ERROR_PARTITION0_OVERFLOW ||
        picture.error_code == VP8_ENC_ERROR_BAD_WRITE)
      throw std::bad_alloc();
    throw InvalidArgument("the picture is too large for a lossy WebP. Lower --quality, or leave it out");
  }

  const std::string_view webp = bytes_at(encoded.mem, encoded.size);
  const std::string_view profile = fitting_profile(options.metadata, 3);
  const std::string exif = Exif::for_image(options.metadata, image.shape).bytes();  // Also the resolution.
  if (profile.empty() && exif.empty()) return file.write(webp);
  write_with_chunks(webp, profile, exif, file);
}

}  // namespace halotile::io
