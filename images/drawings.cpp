// Each drawing is a function from a position, in pixels, to a colour; a pixel is the mean of 16 positions.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>

#include "images/pictures.hpp"

namespace halotile::pictures {
namespace {

using Position = std::complex<double>;
using Colour = std::array<double, 4>;  ///< Red, green, blue and alpha, from 0 to 1.

constexpr double kPi = std::numbers::pi;
constexpr double kHorizon = 200;
constexpr double kBarsTop = 292;
constexpr Position kSun{240, 150};

constexpr Colour rgb(std::uint32_t hex) {
  return {(hex >> 16) / 255.0, (hex >> 8 & 0xFF) / 255.0, (hex & 0xFF) / 255.0, 1};
}

constexpr Colour kWhite = rgb(0xFFFFFF);
constexpr Colour kBlack = rgb(0x000000);

Colour mixed(Colour from, const Colour& to, double share) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] += (to[i] - from[i]) * std::clamp(share, 0.0, 1.0);
  return from;
}

/// Evenly spaced colours from 0 to 1.
Colour gradient(std::initializer_list<std::uint32_t> stops, double at) {
  const auto last = static_cast<int>(stops.size()) - 1;
  const int stop = std::clamp(static_cast<int>(at * last), 0, last - 1);
  return mixed(rgb(stops.begin()[stop]), rgb(stops.begin()[stop + 1]), at * last - stop);
}

double bell(double distance, double width) { return std::exp(-distance * distance / (width * width)); }
bool is_odd(double value) { return static_cast<long>(std::floor(value)) % 2 != 0; }

double distance_to_line(Position at, Position from, Position to) {
  const double share = std::clamp(((at - from) / (to - from)).real(), 0.0, 1.0);
  return std::abs(at - from - share * (to - from));
}

/// The word "halotile" in strokes, with its baseline at y = 0 and round letters 2 units high.
bool in_wordmark(Position at) {
  constexpr double kPen = 0.17;
  const auto line = [&](Position from, Position to) { return distance_to_line(at, from, to) < kPen; };
  const auto stem = [&](double x, double top) { return line({x, -top}, {x, 0}); };
  const auto ring = [&](double x) { return std::abs(std::abs(at - Position{x, -1}) - 1) < kPen; };
  const bool upper = at.imag() <= -1;
  const bool open_side = !upper && at.real() > 14.6;
  return stem(0, 3.2) || (ring(1) && upper) || stem(2, 1) ||          // h
         ring(3.8) || stem(4.8, 2) ||                                 // a
         stem(5.7, 3.2) || ring(7.5) ||                               // l o
         stem(9.7, 2.8) || line({9.2, -2}, {10.4, -2}) ||             // t
         stem(11.2, 2) || line({11.2, -2.9}, {11.2, -2.8}) ||         // i
         stem(12.1, 3.2) ||                                           // l
         (ring(13.9) && !open_side) || line({12.9, -1}, {14.9, -1});  // e
}

/// Points of light, which show a filter's shape.
Colour with_stars(Colour sky, Position at) {
  static const auto stars = [] {
    std::mt19937 generator(7);
    std::array<Position, 60> places;
    for (Position& place : places) {
      place.real(static_cast<double>(generator() % 480));
      place.imag(static_cast<double>(generator() % 110));
    }
    return places;
  }();
  for (std::size_t i = 0; i < stars.size(); ++i) {
    if (std::abs(stars[i].real() - kSun.real()) < 104 && stars[i].imag() > 12) continue;  // Near the name.
    if (std::norm(at - stars[i]) < (i % 6 == 0 ? 4.5 : 0.8)) return kWhite;
  }
  return sky;
}

Colour sky(Position at) {
  const double y = at.imag();
  const double from_sun = std::abs(at - kSun);
  Colour colour = with_stars(gradient({0x0B1240, 0x272A7A, 0x7B3598, 0xE5557F, 0xFFB35C}, y / kHorizon), at);
  colour = mixed(colour, rgb(0xFFD9A0), 0.55 * bell(from_sun - 40, 26) + 0.7 * bell(from_sun - 72, 2));
  const bool slit = y > kSun.imag() && std::fmod(y, 7) < (y - kSun.imag()) / 11;
  if (from_sun < 44 && !slit) colour = gradient({0xFFFBD0, 0xFFD23F, 0xFF6B3D}, (y - kSun.imag() + 44) / 88);

  // Two ranges of mountains, which fall away towards the sun.
  const double x = at.real();
  const auto peaks = [&](double period) { return std::abs(std::fmod(x / period, 2) - 1); };
  const double rise = std::min(std::abs(x - kSun.real()) / 170, 1.0);
  if (y > kHorizon - rise * (22 + 30 * peaks(53) + 9 * peaks(13)))
    colour = mixed(rgb(0x3A2470), colour, 0.25);
  if (y > kHorizon - rise * (4 + 22 * peaks(37) + 6 * peaks(9))) colour = rgb(0x171345);
  return colour;
}

/// Tiles that shrink to below a pixel at the horizon.
Colour floor_tiles(Position at) {
  const double depth = 1 / (at.imag() - kHorizon + 7);
  const double across = at.real() - kSun.real();
  const bool light = is_odd(across * depth * 1.7) != is_odd(depth * 330);
  const Colour tile = light ? gradient({0x19D3C5, 0xE9F6F2, 0x3FA9F5}, at.real() / 480) : rgb(0x10194A);
  return mixed(tile, rgb(0xFF9A5C), 0.8 * bell(across, 60) * bell(at.imag() - kHorizon, 55));
}

Colour bars(Position at) {
  constexpr std::array<std::uint32_t, 8> kBars = {0xFFFFFF, 0xFFFF00, 0x00FFFF, 0x00FF00,
                                                  0xFF00FF, 0xFF0000, 0x0000FF, 0x000000};
  if (at.imag() >= kBarsTop + 16) return mixed(kBlack, kWhite, at.real() / 480);
  return rgb(kBars[static_cast<std::size_t>(at.real() / 60)]);
}

/// A white ring around a pattern of radius 34.
Colour with_target(Colour behind, Position from_centre, double pattern) {
  const double radius = std::abs(from_centre);
  return radius < 34 ? mixed(kBlack, kWhite, pattern) : radius < 36 ? kWhite : behind;
}

Colour card_at(Position at) {
  if (at.imag() >= kBarsTop) return bars(at);
  Colour colour = at.imag() < kHorizon ? sky(at) : floor_tiles(at);
  if (in_wordmark((at - Position{150.5, 60}) / 12.0)) colour = kWhite;
  const Position from_star = at - Position{62, 78};
  const Position from_rings = at - Position{418, 78};
  colour = with_target(colour, from_star, is_odd(std::arg(from_star) / kPi * 18) ? 1 : 0);
  return with_target(colour, from_rings, 0.5 + 0.5 * std::cos(std::norm(from_rings) / 34));
}

/// Rings that grow finer outwards, over a ramp too gentle for 8 bits.
Colour rings_at(Position at) {
  const Position from_centre = at - Position{64, 48};
  const double wave = std::cos(std::norm(from_centre) / 45) * bell(std::abs(from_centre), 40);
  return mixed(kBlack, kWhite, 0.49 + 0.02 * at.real() / 128 + 0.48 * wave);
}

/// A sun and its halo. The clear pixels are green, which shows if a filter lets them bleed in.
Colour badge_at(Position at) {
  const double radius = std::abs(at - Position{48, 48});
  if (radius < 24) return gradient({0xFFFBD0, 0xFFD23F, 0xFF6B3D}, (at.imag() - 24) / 48);
  Colour colour = rgb(0xE5557F);
  colour[3] = std::max(1 - std::abs(radius - 36) / 7, 0.0);
  return colour;
}

template <class Sample>
Frame drawn(const Shape& shape, Colour (*colour_at)(Position)) {
  constexpr int kGrid = 4;
  constexpr double kTop = std::numeric_limits<Sample>::max();
  Frame frame(shape);
  for (int y = 0; y < shape.height; ++y) {
    Sample* sample = frame.view().row<Sample>(y);
    for (int x = 0; x < shape.width; ++x) {
      Colour mean{};
      for (int row = 0; row < kGrid; ++row) {
        for (int column = 0; column < kGrid; ++column) {
          const Colour colour = colour_at({x + (column + 0.5) / kGrid, y + (row + 0.5) / kGrid});
          for (int c = 0; c < shape.channels; ++c) mean[c] += colour[c] / (kGrid * kGrid);
        }
      }
      if (shape.channels == 4 && mean[3] * kTop < 0.5) mean = {0, 1, 0, 0};
      // Means of flat colours often lie on a tie, where the last bit of a cosine would decide.
      for (int c = 0; c < shape.channels; ++c)
        *sample++ = static_cast<Sample>(std::lround(mean[c] * kTop + 1e-6));
    }
  }
  return frame;
}

}  // namespace

Frame card() { return drawn<std::uint8_t>({480, 320, 3}, card_at); }

std::vector<ImageFile> drawings() {
  Frame whole = card();
  std::vector<ImageFile> all;
  all.push_back(
      {kGoldenInput, Frame::copy_of(whole.view().crop({256, 184, kGoldenShape.width, kGoldenShape.height}))});
  all.push_back({"images/samples/card.png", std::move(whole)});
  all.push_back({"images/samples/rings16.png", drawn<std::uint16_t>({128, 96, 1, Type::u16}, rings_at)});
  all.push_back({"images/samples/badge.png", drawn<std::uint8_t>({96, 96, 4}, badge_at)});
  return all;
}

}  // namespace halotile::pictures
