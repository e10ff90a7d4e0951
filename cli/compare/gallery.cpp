#include "cli/compare/gallery.hpp"

#include <algorithm>

#include "cli/common/tasks.hpp"
#include "lib/compare/residuals.hpp"
#include "lib/io/deflate.hpp"

namespace halotile::cli::judging {
namespace {

constexpr int kLongestSide = 16384;  // Of a browser's canvas.
constexpr std::int64_t kMostPixels = std::int64_t{1} << 25;
constexpr int kLargePart = 4096;
constexpr int kSmallPart = 192;

std::string base64_of(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t from = 0, to = 0; from < bytes.size(); from += 3, to += 4) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - from);
    unsigned group = 0;
    for (std::size_t i = 0; i < 3; ++i) group = group << 8 | (i < count ? bytes[from + i] & 0xFF : 0);
    for (std::size_t i = 0; i <= count; ++i) text[to + i] = kDigits[group >> (18 - 6 * i) & 63];
  }
  return text;
}

ConstView part_of(const Frame& image, const Rect& part) {
  return image.view().crop({part.x, part.y, std::min(part.width, image.shape().width - part.x),
                            std::min(part.height, image.shape().height - part.y)});
}

}  // namespace

Rect Gallery::room_for(const Result& result) {
  const Shape expected = result.expected_shape.value_or(Shape());
  const Shape actual = result.actual_shape.value_or(Shape());
  const Size size{std::max(expected.width, actual.width), std::max(expected.height, actual.height)};
  const bool huge = std::max(size.width, size.height) > kLongestSide ||
                    std::int64_t{size.width} * size.height > kMostPixels;
  int side = huge ? kLargePart : kLongestSide;
  if (result.status == Status::passed) {
    const std::int64_t bytes = expected.row_bytes() * expected.height;
    if (bytes > budget_.passing || passing_.fetch_add(bytes) + bytes > budget_.passing) return {};
  } else if (failing_ >= budget_.whole) {
    if (failing_ >= budget_.whole + budget_.parts) return {};
    side = kSmallPart;
  }
  const Point centre = result.comparison ? result.comparison->worst.at : Point();
  const int width = std::min(side, size.width);
  const int height = std::min(side, size.height);
  return {std::clamp(centre.x - width / 2, 0, size.width - width),
          std::clamp(centre.y - height / 2, 0, size.height - height), width, height};
}

void Gallery::add(Result& result, const Rect& part, const Frame* expected, const Frame* actual,
                  const Frame* difference, int threads) {
  std::vector<ConstView> views;
  for (const auto& [role, image] :
       {std::pair("expected", expected), {"actual", actual}, {"difference", difference}}) {
    if (image == nullptr) continue;
    const Shape shape = views.emplace_back(part_of(*image, part)).shape;
    const bool against_first = views.size() == 2 && shape == views.front().shape;
    result.pictures.push_back({role, {part.x, part.y}, shape, against_first, ""});
  }
  for_each_task(views.size(), threads, [&](std::size_t i, int /*threads*/) {
    StoredPicture& picture = result.pictures[i];
    std::string deflated;
    io::Deflater().append_stream(picture.against_first ? comparing::residuals(views[i], views.front())
                                                       : comparing::residuals(views[i]),
                                 deflated);
    picture.base64 = base64_of(deflated);
    if (result.status != Status::passed) failing_ += std::ssize(picture.base64);
  });
}

}  // namespace halotile::cli::judging
