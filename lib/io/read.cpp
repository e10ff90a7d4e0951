#include <utility>

#include "formats.hpp"
#include "halotile/io.hpp"
#include "input_file.hpp"
#include "metadata.hpp"
#include "naming.hpp"

namespace halotile {

class Reader::State {
 public:
  State(const Source& source, const ReadOptions& options)
      : name_(source.name), options_(options), file_(source), format_(io::recognise(file_.bytes())) {
    open(file_.bytes());
    images_ = image_.info.images;
    for (std::string_view rest = following_; !rest.empty();) {
      io::Decoding further = decoding_of(rest);
      format_.decode(further);
      images_ += further.info.images;
      rest = further.following;
    }
    describe();
  }

  template <class Work>
  auto naming(const Work& work) const {
    return io::naming_file("read", name_, work);
  }

  const FileInfo& info() const { return image_.info; }

  bool next() {
    if (pages_left_ > 0) {
      --pages_left_;
      image_ = decoding_of(image_.bytes);
      next_page_(image_);
    } else if (!following_.empty()) {
      open(following_);
    } else {
      return false;
    }
    file_.release_memory();
    describe();
    return true;
  }

  Frame read() {
    take_rows(info().shape);
    decode_whole();
    file_.release_memory();
    Frame stored = std::move(image_.frame);
    stored.set_alpha(info().alpha());
    if (info().orientation == 1 && options_.memory != Memory::device) return stored;
    return Frame::copy_of(io::upright(stored, info().orientation), options_.memory);
  }

  void read_rows(const View& rows) {
    if (!rows.interleaved() || rows.memory == Memory::device) {
      throw InvalidArgument("the rows must be interleaved, and not in device memory");
    }
    const int top = take_rows(rows.shape);
    if (decodes_bands() && info().orientation == 1) return decode_rows(rows, top);
    decode_whole();
    copy(io::upright(image_.frame, info().orientation).crop({0, top, rows.shape.width, rows.shape.height}),
         rows);
  }

 private:
  static constexpr std::ptrdiff_t kReleasedBytes =
      1 << 23;  ///< Of pixels, after which the file's pages are let go.

  io::Decoding decoding_of(std::string_view bytes) const {
    io::Decoding decoding{bytes, options_};
    if (options_.memory == Memory::device) decoding.options.memory = Memory::host;
    return decoding;
  }

  void open(std::string_view bytes) {
    image_ = decoding_of(bytes);
    format_.decode(image_);
    pages_left_ = image_.info.images - 1;
    next_page_ = std::move(image_.next_page);
    following_ = image_.following;
  }

  void describe() {
    FileInfo& info = image_.info;
    info.format = format_.id;
    info.images = images_;
    info.shape = image_.deferred ? image_.stored : image_.frame.shape();
    if (io::is_sideways(info.orientation)) {
      std::swap(info.shape.width, info.shape.height);
      if (auto& resolution = info.metadata.resolution) std::swap(resolution->x, resolution->y);
    }
    rows_left_ = info.shape;
  }

  void decode_whole() {
    if (!image_.deferred) return;
    image_.frame = Frame(image_.stored, image_.options.memory);
    decodes_bands() ? decode_rows(image_.frame, 0) : image_.deferred(image_.frame);
    image_.deferred = {};
  }

  bool decodes_bands() const { return image_.deferred && image_.portions == io::Decoding::Portions::bands; }

  /// Lets the file's pages go as it proceeds, or a large image would be in memory twice.
  void decode_rows(const View& rows, int top) {
    const int portion = static_cast<int>(kReleasedBytes / rows.shape.row_bytes()) + 1;
    for (int y = 0; y < rows.shape.height;) {
      const int count = std::min(portion - (top + y) % portion, rows.shape.height - y);
      image_.deferred(rows.crop({0, y, rows.shape.width, count}));
      y += count;
      if ((top + y) % portion == 0) file_.release_memory();
    }
  }

  /// Returns the first row's number.
  int take_rows(const Shape& rows) {
    const int top = info().shape.height - rows_left_.height;
    io::take_rows(rows_left_, rows);
    return top;
  }

  std::filesystem::path name_;
  ReadOptions options_;
  io::InputFile file_;
  const io::Format& format_;
  int images_ = 0;
  int pages_left_ = 0;
  std::function<void(io::Decoding&)> next_page_;
  std::string_view following_;
  io::Decoding image_;
  Shape rows_left_;
};

Reader::Reader(const Source& source, const ReadOptions& options)
    : state_(io::naming_file("read", source.name, [&] { return std::make_unique<State>(source, options); })) {
}

Reader::~Reader() = default;

const FileInfo& Reader::info() const { return state_->info(); }

Frame Reader::read() {
  return state_->naming([&] { return state_->read(); });
}

void Reader::read_rows(const View& rows) {
  state_->naming([&] { state_->read_rows(rows); });
}

bool Reader::next() {
  return state_->naming([&] { return state_->next(); });
}

Picture read_picture(const Source& source, const ReadOptions& options) {
  Reader reader(source, options);
  if (const int images = reader.info().images; images > 1) {
    throw FileError(
        fmt::format("cannot read {}: it holds {} images, and all but the first would be lost. Split it first",
                    source.name.string(), images));
  }
  return {reader.read(), reader.info()};
}

Frame read(const Source& source, Memory memory) { return read_picture(source, {.memory = memory}).frame; }

FileInfo inspect(const Source& source, std::int64_t max_pixels) {
  Reader reader(source, {.max_pixels = max_pixels});
  FileInfo first = reader.info();
  do {
    reader.read();
  } while (reader.next());
  return first;
}

}  // namespace halotile
