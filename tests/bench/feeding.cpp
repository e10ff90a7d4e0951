#include "feeding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"

namespace halotile::bench {
namespace {

constexpr int kMostImages = 4096;

struct Prefix {
  std::string_view words;
  Feeding::Kind kind;
};

constexpr auto kPrefixes = std::to_array<Prefix>({{"call ", Feeding::call},
                                                  {"batch ", Feeding::batch},
                                                  {"mixed batch ", Feeding::mixed_batch},
                                                  {"stream ", Feeding::stream}});

/// Of each two images, one gains what the other loses: up to half its width, or in the next pair its height.
Size mixed_size(Size size, int image, int images) {
  const int pair = image / 2;
  if (2 * pair + 1 == images) return size;
  int& side = pair % 2 == 0 ? size.width : size.height;
  side += (image % 2 == 0 ? 1 : -1) * ((pair + 1) * 37 % (side / 2 + 1));
  return size;
}

/// A packed image of that size at `next`, which moves past it.
View take(View& next, Size size) {
  const View image(next.data, {size.width, size.height, next.shape.channels, next.shape.type}, 0,
                   next.memory);
  next.data += bytes_of(image.shape);
  return image;
}

}  // namespace

Feeding feeding_of(std::string_view name) {
  const auto* prefix =
      std::ranges::find_if(kPrefixes, [&](const Prefix& known) { return name.starts_with(known.words); });
  if (prefix == kPrefixes.end()) return {.steps = name};
  Feeding feeding{.kind = prefix->kind, .steps = name.substr(prefix->words.size())};
  if (feeding.kind == Feeding::call || feeding.kind == Feeding::stream) return feeding;

  const std::string_view rest = feeding.steps;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), feeding.images);
  if (error != std::errc{} || end == rest.end() || *end != ' ' || feeding.images < 1 ||
      feeding.images > kMostImages) {
    throw InvalidArgument(fmt::format(
        R"(--case "{}": a batch needs a count from 1 to {}, then a step. Try "batch 256 gaussian 5")", name,
        kMostImages));
  }
  feeding.steps = {end + 1, rest.end()};
  return feeding;
}

Shape stacked(Shape image, const Feeding& feeding) {
  validate(image);
  if (image.height > limits::kSide / feeding.images) {
    throw LimitExceeded(fmt::format(
        "the batch's images have more than {} rows together. Try a smaller --size", limits::kSide));
  }
  image.height *= feeding.images;
  return image;
}

Batch::Batch(const Slot& slot, const Feeding& feeding) : all(slot) {
  in.reserve(feeding.images);
  out.reserve(feeding.images);
  Slot next = slot;
  for (int image = 0; image < feeding.images; ++image) {
    const auto size_in = [&](const Shape& stack) {
      const Size each{stack.width, stack.height / feeding.images};
      return feeding.kind == Feeding::mixed_batch ? mixed_size(each, image, feeding.images) : each;
    };
    in.emplace_back(take(next.in, size_in(slot.in.shape)));
    out.push_back(take(next.out, size_in(slot.out.shape)));
  }
}

Slot Batch::slot(int image) const {
  const std::ptrdiff_t distance = in[image].data - all.in.data;
  return {View(all.in.data + distance, in[image].shape, 0, all.in.memory), out[image], all.offset};
}

}  // namespace halotile::bench
