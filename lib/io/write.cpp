#include <algorithm>
#include <utility>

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

class Writer::State {
 public:
  State(Sink sink, int images) : sink_(std::move(sink)), images_(images) {}

  template <class Work>
  void naming(const Work& work) const {
    io::naming_file("write", sink_.name, work);
  }

  void begin(Shape shape, const WriteOptions& options) {
    const io::Format& format =
        io::describe(options.format ? *options.format : format_of_extension(sink_.name.extension().string()));
    validate(shape);
    check_fits(format.id, shape, images_);
    if (rows_left_.height != 0 || begun_ >= images_ || (format_ != nullptr && format_ != &format)) {
      throw InvalidArgument(
          "an image begins before the last has ended, in another format, or is one too many");
    }
    if (format_ == nullptr) {
      format_ = &format;
      file_ = std::make_unique<io::OutputFile>(io::Target(sink_));
      encoder_ = format.encoder(*file_, images_);
    }
    ++begun_;
    shape_ = rows_left_ = shape;
    if (drops_alpha()) --shape.channels;
    encoder_->begin(shape, options);
  }

  void write_rows(const ConstView& image) {
    validate_input(image);
    io::take_rows(rows_left_, image.shape);
    Frame storage;
    ConstView rows = as_rgb_rows(image, storage);
    if (drops_alpha()) {
      if (!has_opaque_alpha(rows)) {
        throw InvalidArgument(
            fmt::format("{} cannot hold the alpha channel of this {} image. Write a .png or .tif file",
                        format_->name, to_string(shape_)));
      }
      --rows.shape.channels;
      storage = Frame::copy_of(rows);
      rows = storage;
    }
    encoder_->write(rows);
    if (rows_left_.height == 0) encoder_->end();
  }

  void commit() {
    if (encoder_ == nullptr || rows_left_.height != 0 || begun_ < images_) {
      throw InvalidArgument("rows or images are missing");
    }
    encoder_.reset();
    file_->commit();
  }

 private:
  bool drops_alpha() const { return !std::ranges::contains(format_->channels, shape_.channels); }

  Sink sink_;
  int images_;
  int begun_ = 0;
  const io::Format* format_ = nullptr;
  std::unique_ptr<io::OutputFile> file_;
  std::unique_ptr<io::Encoder> encoder_;
  Shape shape_;
  Shape rows_left_;
};

Writer::Writer(const Sink& sink, int images) : state_(std::make_unique<State>(sink, images)) {}

Writer::~Writer() = default;

void Writer::begin(const Shape& shape, const WriteOptions& options) {
  state_->naming([&] { state_->begin(shape, options); });
}

void Writer::write_rows(const ConstView& rows) {
  state_->naming([&] { state_->write_rows(rows); });
}

void Writer::commit() {
  state_->naming([&] { state_->commit(); });
}

void write(const Sink& sink, const ConstView& image, const WriteOptions& options) {
  Writer writer(sink);
  writer.begin(image.shape, options);
  writer.write_rows(image);
  writer.commit();
}

void check_writable(const std::filesystem::path& path) {
  io::naming_file("write", path, [&] { return io::Target(path); });
}

}  // namespace halotile
