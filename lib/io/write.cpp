#include <algorithm>

#include "formats.hpp"
#include "halotile/io.hpp"
#include "lib/frames/layout.hpp"
#include "naming.hpp"

namespace halotile {
namespace {

/// The image as encoders take it: in place where it already is so, otherwise in `storage`.
ConstView as_rgb_rows(const ConstView& image, Frame& storage) {
  const bool bgr = image.order == ChannelOrder::bgr && image.shape.channels >= 3;
  if (image.memory != Memory::device && image.interleaved() && !bgr) return image;

  storage = Frame::copy_of(image);
  const View rows = storage.view();
  for (int y = 0; bgr && y < rows.shape.height; ++y) {
    for (int x = 0; x < rows.shape.width; ++x) {
      std::swap_ranges(rows.address(x, y, 0), rows.address(x, y, 1), rows.address(x, y, 2));
    }
  }
  return rows;
}

}  // namespace

void write(const std::filesystem::path& path, const ConstView& image, const WriteOptions& options) {
  io::naming_file("write", path, [&] {
    const io::Format& format =
        io::describe(options.format ? *options.format : format_of_extension(path.extension().string()));
    validate_input(image);
    check_fits(format.id, image.shape);
    const io::Target target(path);

    Frame storage;
    ConstView rows = as_rgb_rows(image, storage);
    if (std::ranges::count(format.channels, rows.shape.channels) == 0) {
      if (!has_opaque_alpha(rows)) {
        throw InvalidArgument(
            fmt::format("{} cannot hold the alpha channel of this {} image. Write a .png or .npy file",
                        format.name, to_string(rows.shape)));
      }
      --rows.shape.channels;
      storage = Frame::copy_of(rows);
      rows = storage;
    }

    io::OutputFile file(target);
    format.encode(rows, options, file);
    file.commit();
  });
}

void check_writable(const std::filesystem::path& path) {
  io::naming_file("write", path, [&] { return io::Target(path); });
}

}  // namespace halotile
