#include "entry.hpp"

namespace halotile::registry {
namespace {

std::string in_words(Match match) {
  std::string rounding = "1 level, or 1e-5 x sum|weights| x max|input| in f32";
  const std::string integers = "exact for integer samples and weights while sum|weights| x max|input| < 2^24";
  switch (match) {
    case Match::gaussian:
      return "exact for u8 and u16 up to 65 taps, then 16 levels, as OpenCV's weights grow coarse; "
             "otherwise " +
             rounding;
    case Match::box:
      return "exact for u8 at odd sizes up to 127x127; otherwise " + rounding;
    case Match::integer_kernel:
      return integers + "; otherwise " + rounding;
    case Match::integer_grid:
      return integers + ", unless OpenCV's DFT rounds; otherwise " + rounding;
    case Match::unsharp:
      return rounding + ", plus amount times the Gaussian's tolerance";
    case Match::luma:
      return "exact for u8 and u16; 1 level for s16; 1e-5 x max|input| in f32";
    case Match::exact:
      return "exact";
    case Match::bilateral:
      return "1 level on u8; otherwise that or 1e-5 x max|input|, plus the error of OpenCV's table of "
             "weights";
    case Match::guided:
      return "1 level, or 1e-5 x max|input| in f32, plus 2e-6 x max|input|^2 / sqrt(eps)";
    case Match::canny:
      return "exact for u8, the only type that OpenCV takes";
    case Match::threshold:
      return "exact, except for otsu on f32, which OpenCV does not take";
    case Match::adaptive:
      return "exact for u8, the only type that OpenCV takes, up to size 127 (63 with gaussian)";
    case Match::normalize:
      return "1 level, or 1e-5 in f32";
    case Match::resize:
      return "exact for nearest, and on u8 for linear and area; otherwise 1 level (2 for lanczos on u8), or "
             "1e-5 x "
             "sum|weights| x max|input| in f32, plus the slivers that OpenCV's area leaves out";
    case Match::pyramid:
      return "exact for integers; 1e-5 x max|input| in f32";
    case Match::warp:
      return "exact for nearest; otherwise what a shift of 1/64 pixel each way explains, since OpenCV 4 "
             "snaps "
             "positions to 1/32";
    case Match::rounded:
      break;
  }
  return rounding;
}

}  // namespace

Entry described(const Words& words, const Step& defaults, Match match, std::vector<Parameter> parameters) {
  FilterInfo info{.name = words.name,
                  .aliases = words.aliases,
                  .summary = words.summary,
                  .opencv = words.opencv,
                  .output = words.output,
                  .tolerance = in_words(match),
                  .parameters = {},
                  .examples = words.examples};
  for (Parameter& each : parameters) {
    if (!each.info.required) each.info.default_value = each.print(defaults);
    info.parameters.push_back(each.info);
  }
  return {std::move(info), defaults, std::move(parameters), match, {}};
}

}  // namespace halotile::registry
