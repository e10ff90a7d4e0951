#include <utility>

#include "formats.hpp"
#include "halotile/io.hpp"
#include "input_file.hpp"
#include "metadata.hpp"
#include "naming.hpp"

namespace halotile {
namespace {

Picture decode_as_stored(const std::filesystem::path& path, ReadOptions options) {
  if (options.memory == Memory::device) options.memory = Memory::host;
  const io::InputFile file(path);
  const io::Format& format = io::recognise(file.bytes());
  io::Decoding decoding{file.bytes(), options};
  format.decode(decoding);
  decoding.info.format = format.id;
  decoding.info.shape = io::upright(decoding.frame, decoding.info.orientation).shape;
  return {std::move(decoding.frame), std::move(decoding.info)};
}

}  // namespace

Picture read_picture(const std::filesystem::path& path, const ReadOptions& options) {
  return io::naming_file("read", path, [&] {
    Picture picture = decode_as_stored(path, options);
    const FileInfo& info = picture.info;
    if (info.images > 1) {
      throw FileError(fmt::format("it holds {} images, and all but the first would be lost. Split it first",
                                  info.images));
    }
    if (info.orientation != 1 || options.memory == Memory::device) {
      picture.frame = Frame::copy_of(io::upright(picture.frame, info.orientation), options.memory);
    }
    return picture;
  });
}

Frame read(const std::filesystem::path& path, Memory memory) {
  return read_picture(path, {.memory = memory}).frame;
}

FileInfo inspect(const std::filesystem::path& path, std::int64_t max_pixels) {
  return io::naming_file("read", path,
                         [&] { return decode_as_stored(path, {.max_pixels = max_pixels}).info; });
}

}  // namespace halotile
