#include "lib/python/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"

namespace halotile::python {
namespace {

std::string guess_letters(const PerAxis& lengths) {
  const std::size_t axes = lengths.size();
  if (axes == 2) return "HW";
  if (axes < 2) {
    throw InvalidArgument(
        fmt::format("the array's shape is {}, but an image has a height and a width", to_string(lengths)));
  }
  const std::string others(axes - 3, 'N');
  if (lengths[axes - 1] <= limits::kChannels) return others + "HWC";
  if (lengths[axes - 3] <= limits::kChannels) return others + "CHW";
  throw InvalidArgument(fmt::format(
      "the array's shape is {0}, which has no axis of 1 to {1} channels. Give layout=\"{2}NHW\" for "
      "a stack of images, or layout=\"{2}HWN\" to filter each band by itself.",
      to_string(lengths), limits::kChannels, others));
}

std::string checked_letters(std::string_view letters, const PerAxis& lengths) {
  const auto times = [&](char letter) { return std::ranges::count(letters, letter); };
  if (letters.size() == lengths.size() && letters.find_first_not_of("NHWC") == std::string_view::npos &&
      times('H') == 1 && times('W') == 1 && times('C') <= 1) {
    return std::string(letters);
  }
  throw InvalidArgument(
      fmt::format("layout is \"{}\", but must have a letter for each axis of the shape {}: one H, one W, at "
                  "most one C, and N for the others",
                  letters, to_string(lengths)));
}

}  // namespace

Batch::Batch(PerAxis lengths, Type type, std::optional<std::string_view> letters)
    : lengths_(std::move(lengths)),
      letters_(letters ? checked_letters(*letters, lengths_) : guess_letters(lengths_)),
      guessed_(!letters) {
  const auto length = [&](char letter) {
    const std::int64_t value = along(letter, lengths_, 1);
    if (std::in_range<int>(value)) return static_cast<int>(value);
    throw LimitExceeded(fmt::format("the array's shape is {}, but the limit for a side is {} pixels",
                                    to_string(lengths_), limits::kSide));
  };
  image_ = {length('W'), length('H'), length('C'), type};
  validate(image_);
}

std::int64_t Batch::count() const {
  std::int64_t images = 1;
  for (std::size_t axis = 0; axis < lengths_.size(); ++axis) {
    if (letters_[axis] == 'N') images *= lengths_[axis];
  }
  return images;
}

std::int64_t Batch::along(char letter, const PerAxis& values, std::int64_t otherwise) const {
  const std::size_t axis = letters_.find(letter);
  return axis == std::string::npos ? otherwise : values[axis];
}

Batch Batch::of(const Shape& image) const {
  if (guessed_ && letters_ == "HWC" && image.channels == 1 && image_.channels > 1) {
    return {{image.height, image.width}, image.type, std::nullopt};
  }
  Batch other = *this;
  other.image_ = image;
  for (std::size_t axis = 0; axis < lengths_.size(); ++axis) {
    const char letter = letters_[axis];
    if (letter != 'N') {
      other.lengths_[axis] = letter == 'H' ? image.height : letter == 'W' ? image.width : image.channels;
    }
  }
  return other;
}

std::string to_string(const PerAxis& lengths) {
  return fmt::format("({}{})", fmt::join(lengths, ", "), lengths.size() == 1 ? "," : "");
}

}  // namespace halotile::python
