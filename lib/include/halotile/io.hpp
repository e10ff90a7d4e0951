// Image files. Link halotile::io.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "halotile/frame.hpp"
#include "halotile/limits.hpp"

namespace halotile {

/// GIF and PSD are only read.
enum class FileFormat : std::uint8_t { png, jpeg, npy, pnm, bmp, tga, hdr, gif, psd, tiff, webp, pam, pfm };

/// "PNG", "JPEG" and so on.
std::string_view to_string(FileFormat format);
/// The format that is written for "png", ".JPG" and so on. Throws InvalidArgument.
FileFormat format_of_extension(std::string_view extension);
/// Whether the format stores samples of this type.
bool holds(FileFormat format, Type type);

/// What a file says about its colours. PNG, JPEG, TIFF and WebP keep what fits the channels written.
struct Metadata {
  std::string icc_profile = {};
  std::map<std::string, std::string> png_colour_chunks = {};  ///< gAMA, cHRM, sRGB and cICP, as stored.
};

struct FileInfo {
  FileFormat format = FileFormat::png;
  Shape shape;               ///< Of the upright picture.
  int orientation = 1;       ///< How it was stored, in EXIF's numbers; 1 is upright.
  int images = 1;            ///< More in an animation or a sequence.
  bool attachments = false;  ///< A camera's extra pictures or video follow the picture, and are not read.
  Metadata metadata;
};

struct Picture {
  Frame frame;
  FileInfo info;
};

struct ReadOptions {
  Memory memory = Memory::host;
  std::int64_t max_pixels = limits::kFilePixels;
};

struct WriteOptions {
  std::optional<FileFormat> format = {};  ///< By the path's extension unless given.
  int quality = 90;                       ///< Of a JPEG, 1 to 100. Below 90, colour has half the resolution.
  Metadata metadata = {};
};

/// Decodes a file, whose format is known by its content, and turns it upright. Channels are grey, grey and
/// alpha, RGB or RGBA; an NPY array is taken as it is. Throws FileError if the file is truncated, corrupt
/// or holds several images, and LimitExceeded before allocating.
Picture read_picture(const std::filesystem::path& path, const ReadOptions& options = {});
/// The pixels of read_picture.
Frame read(const std::filesystem::path& path, Memory memory = Memory::host);
/// Describes a file, also one of several images. It decodes the first, and so finds damage.
FileInfo inspect(const std::filesystem::path& path, std::int64_t max_pixels = limits::kFilePixels);

/// Writes any view beside `path` and renames it, so that a failure leaves the old file whole. Links are
/// followed, permissions are kept, and a device such as /dev/null is written to directly.
/// Throws InvalidArgument if the format cannot hold the image (an opaque alpha channel is dropped where it
/// must be), and FileError.
void write(const std::filesystem::path& path, const ConstView& image, const WriteOptions& options = {});

/// Throws the FileError that `write` would for this place, so that no work is wasted.
void check_writable(const std::filesystem::path& path);
/// Throws the InvalidArgument that `write` would for this type and size.
void check_fits(FileFormat format, const Shape& shape);

/// For a program that is about to end on a signal: removes the files that `write` has not finished, and
/// holds every writing thread for ever. Call it from a thread, not from a signal handler.
void abandon_writes();

/// Whether a u8 or u16 image in host memory has an alpha channel that is at its maximum everywhere.
bool has_opaque_alpha(const ConstView& image);
/// Sets the alpha channel of a u8 or u16 image in host memory to its maximum, if it has one.
void make_opaque(const View& image);

}  // namespace halotile
