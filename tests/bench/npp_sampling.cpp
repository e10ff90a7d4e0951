// NPP's calls for the steps that move pixels. Its warps leave alone what lies outside the input.
#include <nppi_geometry_transforms.h>

#include <array>
#include <cmath>
#include <numbers>

#include "npp_calls.hpp"

namespace halotile::bench {
namespace {

constexpr std::array<int, 5> kMethods{NPPI_INTER_NN, NPPI_INTER_LINEAR, NPPI_INTER_CUBIC, NPPI_INTER_LANCZOS,
                                      NPPI_INTER_SUPER};

NppiSize size_of(const View& view) { return {view.shape.width, view.shape.height}; }
NppiRect all_of(const View& view) { return {0, 0, view.shape.width, view.shape.height}; }
int pitch_of(const View& view) { return static_cast<int>(view.row_stride); }

template <class Sample>
std::vector<Way> ways_of(const Step& step, const Slot& like, const NppStreamContext& context, auto resize,
                         auto warp) {
  if (const auto* resizing = std::get_if<Resize>(&step)) {
    const bool shrinks = like.out.shape.width < like.in.shape.width;
    const Interpolation wanted =
        resizing->method.value_or(shrinks ? Interpolation::area : Interpolation::linear);
    return {{"NPP Resize", [=, method = kMethods.at(static_cast<std::size_t>(wanted))](const Slot& slot) {
               require(resize(slot.in.row<Sample>(0), pitch_of(slot.in), size_of(slot.in), all_of(slot.in),
                              slot.out.row<Sample>(0), pitch_of(slot.out), size_of(slot.out),
                              all_of(slot.out), method, context));
             }}};
  }
  const auto* rotate = std::get_if<Rotate>(&step);
  if (rotate == nullptr) return {};
  const double cosine = std::cos(rotate->degrees * std::numbers::pi / 180);
  const double sine = std::sin(rotate->degrees * std::numbers::pi / 180);
  const double x = (like.in.shape.width - 1) / 2.0;
  const double y = (like.in.shape.height - 1) / 2.0;
  const double matrix[2][3] = {{cosine, sine, (like.out.shape.width - 1) / 2.0 - cosine * x - sine * y},
                               {-sine, cosine, (like.out.shape.height - 1) / 2.0 + sine * x - cosine * y}};
  return {{"NPP WarpAffine",
           [=, method = kMethods.at(static_cast<std::size_t>(rotate->method))](const Slot& slot) {
             require(warp(slot.in.row<Sample>(0), size_of(slot.in), pitch_of(slot.in), all_of(slot.in),
                          slot.out.row<Sample>(0), pitch_of(slot.out), all_of(slot.out), matrix, method,
                          context));
           }}};
}

}  // namespace

std::vector<Way> npp_sampling_ways(const Step& step, const Slot& like, const NppStreamContext& context) {
  const int channels = like.in.shape.channels;
  const Type type = like.in.shape.type;
  if (type == Type::u8)
    return ways_of<Npp8u>(step, like, context, HALOTILE_NPP(nppiResize_8u), HALOTILE_NPP(nppiWarpAffine_8u));
  if (type == Type::u16)
    return ways_of<Npp16u>(step, like, context, HALOTILE_NPP(nppiResize_16u),
                           HALOTILE_NPP(nppiWarpAffine_16u));
  if (type == Type::s16) return {};
  return ways_of<Npp32f>(step, like, context, HALOTILE_NPP(nppiResize_32f), HALOTILE_NPP(nppiWarpAffine_32f));
}

}  // namespace halotile::bench
