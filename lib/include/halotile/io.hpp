// Image files. Link halotile::io.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "halotile/frame.hpp"
#include "halotile/limits.hpp"

#pragma GCC visibility push(default)
namespace halotile {

/// GIF and PSD are only read.
enum class FileFormat : std::uint8_t { png, jpeg, npy, pnm, bmp, tga, hdr, gif, psd, tiff, webp, pam, pfm };

/// "PNG", "JPEG" and so on.
std::string_view to_string(FileFormat format);
/// The format that is written for "png", ".JPG" and so on. Throws InvalidArgument.
FileFormat format_of_extension(std::string_view extension);
/// Whether the format stores samples of this type.
bool holds(FileFormat format, Type type);
/// Whether a file of the format can be written with several images: TIFF, PNM, PAM and PFM.
bool holds_several(FileFormat format);

/// Pixels per unit of length, across and down the upright picture.
struct Resolution {
  enum Unit : std::uint8_t { none = 1, inch, centimetre };  ///< TIFF's numbers; `none` gives only a ratio.

  double x = 72;
  double y = 72;
  Unit unit = inch;

  friend bool operator==(const Resolution&, const Resolution&) = default;
};

/// What a file says about its picture. PNG, JPEG, TIFF and WebP keep it; a profile only if it fits the
/// channels written.
struct Metadata {
  std::string icc_profile = {};
  std::map<std::string, std::string> png_colour_chunks = {};  ///< gAMA, cHRM, sRGB and cICP, as stored.
  /// From its TIFF header on. Thumbnails and maker notes are neither read nor written, and the tags for
  /// orientation, size and resolution are made anew for the picture that is written.
  std::string exif = {};
  std::optional<Resolution> resolution = {};
};

struct FileInfo {
  FileFormat format = FileFormat::png;
  Shape shape;               ///< Of the upright picture.
  int orientation = 1;       ///< How it was stored, in EXIF's numbers; 1 is upright.
  int images = 1;            ///< In the whole file: pages, or frames of an animation.
  bool attachments = false;  ///< A camera's extra pictures or video follow the picture, and are not read.
  Metadata metadata;

  /// The last of a picture's two or four channels is alpha; an array has none.
  Alpha alpha() const {
    return format != FileFormat::npy && shape.channels % 2 == 0 ? Alpha::straight : Alpha::independent;
  }
};

struct Picture {
  Frame frame;
  FileInfo info;
};

/// What is read: the file at a path, or a file's bytes that are already in memory.
struct Source {
  std::filesystem::path name;
  std::optional<std::string_view> bytes;

  template <std::convertible_to<std::filesystem::path> Path>
  Source(const Path& path) : name(path) {}
  /// `content` must outlive the reading. `label` stands for it in messages.
  Source(std::string_view content, std::string_view label) : name(label), bytes(content) {}
};

/// What is written: the file at a path, or an open descriptor such as standard output's.
struct Sink {
  std::filesystem::path name;
  std::optional<int> descriptor;

  template <std::convertible_to<std::filesystem::path> Path>
  Sink(const Path& path) : name(path) {}
  /// `open` is written from where it stands, without seeking, and stays open. `label` stands for it in
  /// messages.
  Sink(int open, std::string_view label) : name(label), descriptor(open) {}
};

struct ReadOptions {
  Memory memory = Memory::host;
  std::int64_t max_pixels = limits::kFilePixels;
};

struct WriteOptions {
  std::optional<FileFormat> format = {};  ///< By the path's extension unless given.
  int quality = 90;                       ///< Of a JPEG, 1 to 100. Below 90, colour has half the resolution.
  bool lossy = false;                     ///< Whether a WebP is lossy, at `quality`.
  Metadata metadata = {};
  int threads = 0;  ///< The most that compress a PNG or TIFF; 0 means every core. The bytes are the same.
};

/// Decodes a file, whose format is known by its content, and turns it upright. Channels are grey, grey and
/// alpha, RGB or RGBA; an NPY array is taken as it is. Throws FileError if the file is truncated, corrupt
/// or holds several images, and LimitExceeded before allocating.
Picture read_picture(const Source& source, const ReadOptions& options = {});
/// The pixels of read_picture.
Frame read(const Source& source, Memory memory = Memory::host);
/// Describes a file, also one of several images. It decodes them all, and so finds damage.
FileInfo inspect(const Source& source, std::int64_t max_pixels = limits::kFilePixels);

/// Writes any view beside the path and renames it, so that a failure leaves the old file whole. Links are
/// followed, permissions are kept, and a device such as /dev/null is written to directly.
/// Throws InvalidArgument if the format cannot hold the image (an opaque alpha channel is dropped where it
/// must be), and FileError.
void write(const Sink& sink, const ConstView& image, const WriteOptions& options = {});

/// Writes a grey or YCbCr JPEG that another encoder made from an image of `shape`, with `metadata` in place
/// of its own.
void write_jpeg(const Sink& sink, std::string_view encoded, const Shape& shape, const Metadata& metadata);

/// A file's images one after another, each whole or in bands of rows. They are as read_picture's.
///
///   Reader pages("scan.tif");
///   do use(pages.info(), pages.read());
///   while (pages.next());
class Reader {
 public:
  /// Opens the first image. The pixels of a JPEG, PNG, TIFF or PNM are decoded only when they are asked for.
  explicit Reader(const Source& source, const ReadOptions& options = {});
  ~Reader();

  /// Of the open image.
  const FileInfo& info() const;
  /// The open image, if none of it has been read.
  Frame read();
  /// Fills `rows`, which are interleaved and in the CPU's reach, with the next rows of the open image.
  /// Damage may come to light only with the last row.
  void read_rows(const View& rows);
  /// Opens the next image, unless there is none.
  bool next();

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

/// Writes a file as `write` does, image after image and in bands of rows. How the rows are divided does not
/// change the file. Without `commit`, a path is left as it was.
class Writer {
 public:
  /// For a file of so many images.
  explicit Writer(const Sink& sink, int images = 1);
  ~Writer();

  /// Starts the next image. All have one format. Throws InvalidArgument if it cannot hold them.
  void begin(const Shape& shape, const WriteOptions& options = {});
  /// The next rows of that image.
  void write_rows(const ConstView& rows);
  /// After the last row of the last image.
  void commit();

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

/// Throws the FileError that `write` would for this place, so that no work is wasted.
void check_writable(const std::filesystem::path& path);
/// Throws the InvalidArgument that `write` would for this type, size and number of images.
void check_fits(FileFormat format, const Shape& shape, int images = 1);

/// For a program that is about to end on a signal: removes the files that `write` has not finished, and
/// holds every writing thread for ever. Call it from a thread, not from a signal handler.
void abandon_writes();

/// Whether a u8 or u16 image in host memory has an alpha channel that is at its maximum everywhere.
bool has_opaque_alpha(const ConstView& image);

}  // namespace halotile
#pragma GCC visibility pop
