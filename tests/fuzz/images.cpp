// A file of any format, through the reader and, with its metadata, through a writer.
#include <array>

#include "halotile/compare.hpp"
#include "tests/fuzz/fuzz.hpp"

void halotile::fuzz::try_input(std::string_view input) {
  constexpr ReadOptions kSmall{.max_pixels = 1 << 16};
  constexpr int kMostImages = 8;
  Reader whole({input, "input"}, kSmall);
  Reader by_rows({input, "input"}, kSmall);
  for (int image = 0; image < kMostImages; ++image) {
    const Frame frame = whole.read();
    const Shape shape = frame.shape();
    require(shape == whole.info().shape, "the pixels are as described");
    Frame rows(shape);
    for (int y = 0; y < shape.height; y += 3)
      surely(
          [&] { by_rows.read_rows(rows.view().crop({0, y, shape.width, std::min(3, shape.height - y)})); });
    require(compare(frame, rows).passed(), "bands give the whole image's samples");

    constexpr std::array kKeepMetadata{FileFormat::png, FileFormat::jpeg, FileFormat::tiff, FileFormat::webp};
    const std::uint8_t pixel[3] = {};
    write(
        "output", ConstView(pixel, {1, 1, shape.channels < 3 ? 1 : 3}),
        {.format = kKeepMetadata.at(input.size() % kKeepMetadata.size()), .metadata = whole.info().metadata});
    surely([&] { return read("output"); });
    std::filesystem::remove("output");
    if (!whole.next()) return;
    require(by_rows.next(), "both readers find the next image");
  }
}
