// The entries of the steps that move pixels.
#include <fmt/core.h>

#include "entry.hpp"
#include "halotile/limits.hpp"
#include "lib/filters/sampling.hpp"
#include "sampling_syntax.hpp"

namespace halotile::registry {
namespace {

Syntax<Interpolation> method(bool with_area) {
  std::vector<std::string> names{"nearest", "linear", "cubic", "lanczos"};
  if (with_area) names.emplace_back("area");
  Syntax<Interpolation> syntax = choice<Interpolation>(names);
  syntax.placeholder = "M";
  return syntax;
}

Parameter resize_extent() {
  return parameter(
      Role::main, "size", extent(), "Of the output; a side that is left out keeps the proportions",
      [](const Step& step) { return Extent{std::get<Resize>(step).size, std::get<Resize>(step).percent}; },
      [](Step& step, const Extent& value) {
        std::tie(std::get<Resize>(step).size, std::get<Resize>(step).percent) = value;
      });
}

void check_own(const Rotate& step) {
  if (!step.expand || !step.size) return;
  throw Refusal{.rule = "a size is given too", .advice = "Give one of them.", .parameter = "expand"};
}

void check_own(const Remap& step) {
  if (!step.size || std::int64_t{step.size->width} * step.size->height <= limits::kFilePixels) return;
  throw Refusal{.rule = fmt::format("the limit for a stretched map is {} pixels", limits::kFilePixels),
                .parameter = "size",
                .past_limit = true};
}

void check_own(const auto& step) {
  if (inverted(matrix_of(step))) return;
  throw Refusal{.rule = "is singular: it flattens the image, so no output pixel has one place to come from",
                .parameter = "matrix"};
}

template <class Warp>
void check_warp(const Warp& step) {
  check_own(step);
  if (!step.hardware || step.method == Interpolation::linear) return;
  throw Refusal{.rule = "the texture unit has only method=linear",
                .advice = "Leave one of them out.",
                .parameter = "hardware"};
}

template <class Warp>
Entry warp_entry(const Words& words, const Parameter& first,
                 const char* size_summary = "Of the output; the input's unless given") {
  std::vector<Parameter> parameters{
      first, option("method", &Warp::method, method(false), "How a position between pixels is read"),
      option("size", &Warp::size, if_given(image_size()), size_summary)};
  if constexpr (std::is_same_v<Warp, Rotate>)
    parameters.push_back(
        option("expand", &Rotate::expand, flag(), "Makes the output hold all of the turned image"));
  parameters.push_back(
      option("hardware", &Warp::hardware, flag(),
             "Lets a GPU's texture unit interpolate, coarsely; the bytes are then not the CPU's"));
  return entry<Warp>(words, Match::warp, std::move(parameters), check_warp<Warp>);
}

}  // namespace

std::vector<Entry> sampling_entries() {
  const char* const forward = "From a position in the input to its place in the output";
  return {
      entry<Resize>(
          {.name = "resize",
           .summary = "Scales to another size",
           .opencv = "resize",
           .output = "as the input, at that size",
           .examples = {"50%", "96x,method=lanczos", "64x64,method=linear"}},
          Match::resize,
          {resize_extent(), option("method", &Resize::method, if_given(method(true)),
                                   "Unless given, area where a side shrinks and linear where it grows")}),
      entry<PyrDown>({.name = "pyr-down",
                      .summary = "Blurs and halves: the next level of a Gaussian pyramid",
                      .opencv = "pyrDown",
                      .output = "as the input, with half of each side, rounded up",
                      .examples = {""}},
                     Match::pyramid, {}),
      entry<PyrUp>({.name = "pyr-up",
                    .summary = "Doubles smoothly: the way back up a Gaussian pyramid",
                    .opencv = "pyrUp",
                    .output = "as the input, with twice each side",
                    .examples = {""}},
                   Match::pyramid, {}),
      warp_entry<Rotate>({.name = "rotate",
                          .summary = "Turns about the centre",
                          .opencv = "warpAffine with getRotationMatrix2D",
                          .examples = {"30", "90,expand", "-2.5,method=cubic,border=replicate"}},
                         main_value("degrees", &Rotate::degrees, number("DEGREES"), "Anticlockwise")),
      warp_entry<Affine>({.name = "affine",
                          .summary = "Shifts, scales, turns and shears by a 2x3 matrix",
                          .opencv = "warpAffine",
                          .examples = {"1 0.3 -12; 0 0.9 4", "1 0 0.5; 0 1 0.25,method=lanczos"}},
                         main_value("matrix", &Affine::matrix, matrix<6>(), forward)),
      warp_entry<Perspective>({.name = "perspective",
                               .summary = "Views from another angle, by a 3x3 matrix",
                               .opencv = "warpPerspective",
                               .examples = {"0.6 -0.3 29; 0 0.55 4; 0 -0.004 1"}},
                              main_value("matrix", &Perspective::matrix, matrix<9>(), forward)),
      warp_entry<Remap>(
          {.name = "remap",
           .summary = "Reads each pixel from where a map says: undoes a lens's distortion",
           .opencv = "remap",
           .output = "as the input, at the map's size unless size is given",
           .examples = {"0 0 70 12 143 0; 20 48 50 60 120 48; 0 95 70 85 143 95,size=144x96"}},
          main_value("map", &Remap::map, pixel_map(), "For each output pixel, its position in the input"),
          "Of the output; the map is stretched to it as a mesh, corner to corner"),
      entry<Crop>({.name = "crop",
                   .summary = "Cuts out a rectangle; with a border, it may reach outside and pads",
                   .opencv = "a region of a Mat, and copyMakeBorder",
                   .output = "as the input, at that size",
                   .examples = {"96x64-8+16,border=reflect", "16x12+4+2"}},
                  Match::exact,
                  {main_value("area", &Crop::area, area(), "Its size, and its top left pixel")}),
      entry<Flip>({.name = "flip", .summary = "Mirrors the image", .opencv = "flip", .examples = {"x", "y"}},
                  Match::exact,
                  {main_value("axis", &Flip::axis, choice<Flip::Axis>({"x", "y"}),
                              "x swaps left and right, and y top and bottom")}),
  };
}

}  // namespace halotile::registry
