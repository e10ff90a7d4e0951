#include "lib/frames/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>

#include "halotile/error.hpp"

namespace halotile {
namespace {

struct Axis {
  std::ptrdiff_t stride;
  int count;

  std::ptrdiff_t reach() const { return stride * (count - 1); }
};

std::array<Axis, 3> axes_of(const ConstView& view) {
  return {{{view.channel_stride, view.shape.channels},
           {view.pixel_stride, view.shape.width},
           {view.row_stride, view.shape.height}}};
}

bool shares_bytes(const ConstView& view) {
  auto axes = axes_of(view);
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.stride); });
  std::ptrdiff_t covered = size_of(view.shape.type);
  for (const Axis& axis : axes) {
    if (axis.count > 1 && std::abs(axis.stride) < covered) return true;
    covered += std::abs(axis.reach());
  }
  return false;
}

}  // namespace

void validate_input(const ConstView& in) {
  if (in.data == nullptr) throw InvalidArgument("the input has no pixels: its pointer is null");
  validate(in.shape);
}

void validate_output(const View& out, const Shape& expected) {
  if (out.data == nullptr) throw InvalidArgument("the output has no pixels: its pointer is null");
  validate(out.shape);
  if (out.shape != expected) {
    throw InvalidArgument(
        fmt::format("the output is {}, but the result is {}", to_string(out.shape), to_string(expected)));
  }
  if (shares_bytes(out)) {
    throw InvalidArgument(fmt::format(
        "the output's samples overlap: its row, pixel and channel strides are {}, {} and {} bytes for {}",
        out.row_stride, out.pixel_stride, out.channel_stride, to_string(out.shape)));
  }
}

std::span<const std::byte> extent_of(const ConstView& view) {
  const std::byte* first = view.data;
  const std::byte* last = view.data + size_of(view.shape.type);
  for (const Axis& axis : axes_of(view)) (axis.stride < 0 ? first : last) += axis.reach();
  return {first, last};
}

bool may_overlap(const ConstView& a, const ConstView& b) {
  const auto first = extent_of(a);
  const auto second = extent_of(b);
  const std::less<> before;
  return before(first.data(), second.data() + second.size()) &&
         before(second.data(), first.data() + first.size());
}

bool suits_kernels(const ConstView& view) {
  const auto bits =
      reinterpret_cast<std::uintptr_t>(view.data) | static_cast<std::uintptr_t>(view.row_stride);
  return view.interleaved() && bits % size_of(view.shape.type) == 0 &&
         std::abs(view.row_stride) <= kernels::kLargestPitch;
}

std::ptrdiff_t aligned_pitch(const Shape& shape) { return (shape.row_bytes() + 63) / 64 * 64; }

std::size_t aligned_bytes(const Shape& shape) {
  return static_cast<std::size_t>((aligned_pitch(shape) * shape.height + 255) / 256 * 256);
}

kernels::Job whole_job(const ConstView& in, const View& out) {
  const Rect all{0, 0, in.shape.width, in.shape.height};
  const Rect result{0, 0, out.shape.width, out.shape.height};
  return {{in.data, in.row_stride, all}, {out.data, out.row_stride, result}, {all.width, all.height}};
}

}  // namespace halotile
