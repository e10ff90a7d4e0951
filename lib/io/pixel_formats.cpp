#include "pixel_formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <tuple>
#include <vector>

#include "decoding.hpp"
#include "halotile/error.hpp"

namespace halotile::io {
namespace {

using Layout = VideoFormat::Layout;

constexpr int kDepths[] = {8, 9, 10, 12, 14, 16};

VideoFormat packed(int channels, int bits, ChannelOrder order = ChannelOrder::rgb) {
  const Type type = bits == 8 ? Type::u8 : bits == 32 ? Type::f32 : Type::u16;
  return {.shape = {0, 0, channels, type}, .bits = bits, .order = order};
}

VideoFormat yuv(Layout layout, Size chroma_step, int bits = 8) {
  return {packed(1, bits).shape, bits, layout, chroma_step, true};
}

void add_planar(std::vector<PixelFormat>& all, const std::string& digits, Size step, int deepest,
                bool in_y4m) {
  for (const int bits : kDepths) {
    if (bits > deepest) break;
    const std::string depth = bits == 8 ? "" : fmt::format("p{}", bits);
    all.push_back({"yuv" + digits + (bits == 8 ? "p" : depth + "le"), yuv(Layout::planar, step, bits),
                   in_y4m ? digits + depth : ""});
  }
  all.push_back({"yuvj" + digits + "p", yuv(Layout::planar, step)});
  all.back().format.limited_range = false;
}

std::vector<PixelFormat> all_formats() {
  constexpr ChannelOrder kBgr = ChannelOrder::bgr;
  std::vector<PixelFormat> all = {
      {"rgb24", packed(3, 8)},
      {"bgr24", packed(3, 8, kBgr)},
      {"rgb48le", packed(3, 16)},
      {"bgr48le", packed(3, 16, kBgr)},
      {"rgbf32le", packed(3, 32)},
      {"rgba", packed(4, 8)},
      {"bgra", packed(4, 8, kBgr)},
      {"rgba64le", packed(4, 16)},
      {"bgra64le", packed(4, 16, kBgr)},
      {"rgbaf32le", packed(4, 32)},
      {"ya8", packed(2, 8)},
      {"ya16le", packed(2, 16)},
      {"grayf32le", packed(1, 32)},
      {"nv12", yuv(Layout::semi_planar, {2, 2})},
      {"nv21", yuv(Layout::semi_planar, {2, 2})},
      {"yuyv422", yuv(Layout::yuyv, {2, 1})},
      {"uyvy422", yuv(Layout::uyvy, {2, 1})},
      {"gray", packed(1, 8), "mono"},
  };
  for (const int bits : std::span(kDepths).subspan(1)) {
    all.push_back({fmt::format("gray{}le", bits), packed(1, bits), fmt::format("mono{}", bits)});
  }
  add_planar(all, "420", {2, 2}, 16, true);
  add_planar(all, "422", {2, 1}, 16, true);
  add_planar(all, "444", {1, 1}, 16, true);
  add_planar(all, "411", {4, 1}, 8, true);
  add_planar(all, "440", {1, 2}, 8, false);
  return all;
}

bool take_side(std::string_view& text, char separator, std::int64_t& side) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), side);
  if (error != std::errc() || end == text.end() || *end != separator || side < 1) return false;
  text.remove_prefix(end + 1 - text.begin());
  return true;
}

}  // namespace

std::span<const PixelFormat> pixel_formats() {
  static const std::vector<PixelFormat> table = all_formats();
  return table;
}

const PixelFormat* find_pixel_format(const VideoFormat& format) {
  const auto layout_of = [](const VideoFormat& each) {
    return std::tie(each.shape.channels, each.shape.type, each.bits, each.layout, each.chroma_step,
                    each.order);
  };
  const auto found = std::ranges::find_if(
      pixel_formats(), [&](const PixelFormat& each) { return layout_of(each.format) == layout_of(format); });
  return found == pixel_formats().end() ? nullptr : &*found;
}

VideoFormat parse_raw_format(std::string_view text, std::int64_t max_pixels) {
  std::int64_t width = 0;
  std::int64_t height = 0;
  if (!take_side(text, 'x', width) || !take_side(text, ':', height)) {
    throw InvalidArgument("it must be WxH:FORMAT, as in 1920x1080:yuv420p");
  }
  const Size size = Decoding{{}, {.max_pixels = max_pixels}}.checked_size(width, height);
  std::string names;
  for (const PixelFormat& each : pixel_formats()) {
    names += (names.empty() ? "" : ", ") + each.name;
    if (each.name != text && each.name != std::string(text) + "le") continue;
    VideoFormat format = each.format;
    format.shape.width = size.width;
    format.shape.height = size.height;
    return format;
  }
  throw InvalidArgument("the format must be one of " + names);
}

}  // namespace halotile::io
