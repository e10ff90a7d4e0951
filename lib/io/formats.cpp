#include "formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "halotile/error.hpp"
#include "y4m.hpp"

namespace halotile {
namespace io {
namespace {

template <EncodeWhole* encode>
std::unique_ptr<Encoder> whole(OutputFile& file, int /*images*/) {
  return gathering_encoder(encode, file);
}

// TGA has no signature, so it is tried last.
const std::vector<Format>& formats() {
  using enum Type;
  using enum FileFormat;
  static const std::vector<Format> table = {
      {png, "PNG", kPngSignature, nullptr, decode_png, png_encoder, {"png"}, {u8, u16}},
      {jpeg,
       "JPEG",
       kJpegSignature,
       nullptr,
       decode_jpeg,
       jpeg_encoder,
       {"jpg", "jpeg"},
       {u8},
       {1, 3},
       65500},
      {tiff, "TIFF", "", looks_like_tiff, decode_tiff, tiff_encoder, {"tif", "tiff"}, {u8, u16, s16, f32}},
      {webp,
       "WebP",
       "",
       looks_like_webp,
       decode_webp,
       whole<encode_webp>,
       {"webp"},
       {u8},
       {1, 2, 3, 4},
       16383},
      {npy, "NPY", kNpySignature, nullptr, decode_npy, npy_encoder, {"npy"}, {u8, u16, s16, f32}},
      {pam, "PAM", "P7", nullptr, decode_pnm, pam_encoder, {"pam"}, {u8, u16}},
      {pfm, "PFM", "", looks_like_pfm, decode_pfm, whole<encode_pfm>, {"pfm"}, {f32}, {1, 3}},
      {pnm, "PNM", "", looks_like_pnm, decode_pnm, pnm_encoder, {"pgm", "ppm", "pnm"}, {u8, u16}, {1, 3}},
      {bmp, "BMP", "BM", nullptr, decode_bmp, whole<encode_bmp>, {"bmp"}, {u8}, {1, 3, 4}},
      {hdr, "HDR", "#?R", nullptr, decode_hdr, whole<encode_hdr>, {"hdr"}, {f32}, {1, 3}},
      {gif, "GIF", "GIF8", nullptr, decode_gif},
      {psd, "PSD", "8BPS", nullptr, decode_psd},
      {tga, "TGA", "", looks_like_tga, decode_tga, whole<encode_tga>, {"tga"}, {u8}, {1, 2, 3, 4}, 65535},
  };
  return table;
}

}  // namespace

const Format& describe(FileFormat format) { return *std::ranges::find(formats(), format, &Format::id); }

const Format& recognise(std::string_view bytes) {
  if (bytes.starts_with(kY4mSignature)) {
    throw FileError("it is Y4M video, not an image. Filter it by itself: halotile in.y4m STEP... -o out.y4m");
  }
  std::vector<std::string_view> names;
  for (const Format& format : formats()) {
    if (format.recognises ? format.recognises(bytes) : bytes.starts_with(format.signature)) return format;
    names.push_back(format.name);
  }
  throw FileError(
      fmt::format("its content is none of the formats that are read: {}", fmt::join(names, ", ")));
}

void take_rows(Shape& left, const Shape& rows) {
  if (rows.height < 1 || rows.height > left.height ||
      Shape{rows.width, left.height, rows.channels, rows.type} != left) {
    throw InvalidArgument(fmt::format("the rows are {}, but what is left of the image is {}", to_string(rows),
                                      to_string(left)));
  }
  left.height -= rows.height;
}

std::vector<std::string> written_extensions() {
  std::vector<std::string> all;
  for (const Format& format : formats())
    all.insert(all.end(), format.extensions.begin(), format.extensions.end());
  return all;
}

}  // namespace io

std::string_view to_string(FileFormat format) { return io::describe(format).name; }

FileFormat format_of_extension(std::string_view extension) {
  std::string wanted(extension.substr(extension.starts_with('.') ? 1 : 0));
  for (char& letter : wanted) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const io::Format& format : io::formats()) {
    if (std::ranges::contains(format.extensions, wanted)) return format.id;
  }
  const std::string cause = wanted.empty() ? "the output has no extension to choose its format"
                                           : fmt::format("'{}' is not a format that is written", extension);
  throw InvalidArgument(fmt::format("{}. Use one of .{}", cause, fmt::join(io::written_extensions(), ", .")));
}

bool holds(FileFormat format, Type type) { return std::ranges::contains(io::describe(format).types, type); }

bool holds_several(FileFormat format) {
  using enum FileFormat;
  return format == tiff || format == pnm || format == pam || format == pfm;
}

void check_fits(FileFormat format, const Shape& shape, int images) {
  const io::Format& rules = io::describe(format);
  if (rules.encoder == nullptr) {
    throw InvalidArgument(fmt::format("{0} is read but not written. Write a .{1} file, or give --format {1}",
                                      rules.name, images > 1 ? "tif" : "png"));
  }
  if (images > 1 && !holds_several(format)) {
    throw InvalidArgument(
        fmt::format("there are {} images, but {} is written with one, and the others would be lost. Write a "
                    ".tif or .pam file",
                    images, rules.name));
  }
  if (!holds(format, shape.type)) {
    throw InvalidArgument(
        fmt::format("{} cannot hold {} samples. Convert them to {}, or write a .tif or .npy file", rules.name,
                    to_string(shape.type), to_string(rules.types.front())));
  }
  if (std::max(shape.width, shape.height) > rules.largest_side) {
    throw InvalidArgument(fmt::format("{} holds at most {} pixels a side, not {}x{}. Write a .png file",
                                      rules.name, rules.largest_side, shape.width, shape.height));
  }
}

}  // namespace halotile
