#include "tests/cpu/passes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace halotile::kernels::test {
namespace {

Type any_type(Dice& dice) { return static_cast<Type>(dice.between(0, 3)); }
Type integer_type(Dice& dice) { return static_cast<Type>(dice.between(0, 2)); }

Pass pass_of(Type in, Type out, Linear linear) { return {{in, 1}, {out, 1}, std::move(linear)}; }

template <class Weight>
Term term_of(Dice& dice, Size size, bool separable, Weight weight) {
  Term term{size, {dice.between(0, size.width - 1), dice.between(0, size.height - 1)}, separable, {}};
  term.weights.resize(separable ? size.width + size.height : size.width * size.height);
  std::ranges::generate(term.weights, weight);
  return term;
}

Term float_term(Dice& dice, Size size, bool separable) {
  const auto reach =
      static_cast<float>(separable ? std::max(size.width, size.height) : size.width * size.height);
  return term_of(dice, size, separable,
                 [&] { return dice.one_in(9) ? 0 : dice.fraction() / std::sqrt(reach); });
}

Linear linear_of(Term term, Accumulator accumulator, bool exact, Finish finish) {
  Linear linear;
  linear.terms = {std::move(term)};
  linear.accumulator = accumulator;
  linear.exact = exact;
  linear.finish = finish;
  return linear;
}

/// Sometimes turns a blur into an unsharp mask.
Pass blur_of(Dice& dice, Type type, Linear linear) {
  if (dice.one_in(3)) {
    linear.combine = Combine::unsharp;
    linear.sharpening = {1.5F + dice.fraction(), dice.one_in(2) ? 0.0F : 20.0F};
  }
  return pass_of(type, type, std::move(linear));
}

Pass float_sums(Dice& dice, Size size, bool separable) {
  const Finish finish = dice.one_in(2) ? Finish{} : Finish{.scale = 0.75, .offset = 10.25};
  const Accumulator accumulator = dice.one_in(3) ? Accumulator::f64 : Accumulator::f32;
  Linear linear = linear_of(float_term(dice, size, separable), accumulator, false, finish);
  if (dice.one_in(3)) return blur_of(dice, any_type(dice), linear);
  if (dice.one_in(3)) {
    linear.combine = Combine::sum;
    linear.terms.push_back(
        float_term(dice, {dice.between(1, size.width), dice.between(1, size.height)}, separable));
  }
  return pass_of(any_type(dice), any_type(dice), linear);
}

Pass gaussian(Dice& dice, Size size) {
  const Type type = dice.one_in(4) ? Type::u16 : Type::u8;
  const int unit = highest_of(type) + 1;
  size = {size.width | 1, size.height | 1};
  Term term{size, {size.width / 2, size.height / 2}, true, {}};
  for (const int taps : {size.width, size.height}) {
    std::vector<double> line(taps);
    const int most = dice.one_in(8) ? 0 : unit / std::max(1, taps - 1);
    for (int i = 0; i < taps / 2; ++i) line[i] = line[taps - 1 - i] = dice.between(0, most);
    line[taps / 2] = unit - std::reduce(line.begin(), line.end());
    term.weights.insert(term.weights.end(), line.begin(), line.end());
  }
  const Accumulator accumulator = type == Type::u8 ? Accumulator::f32 : Accumulator::f64;
  return blur_of(dice, type,
                 linear_of(term, accumulator, true, {.scale = 1.0 / unit / unit, .half_up = true}));
}

Pass box(Dice& dice, Size size) {
  const Type type = dice.one_in(3) ? Type::u8 : any_type(dice);
  const double area = size.width * size.height;
  const bool fits_f32 = type == Type::f32 || area * (highest_of(type) + 1) < 1 << 24;
  const Finish finish = dice.one_in(2) ? Finish{.scale = 1 / area} : Finish{.divisor = area};
  Linear linear = linear_of(term_of(dice, size, true, [] { return 1; }),
                            fits_f32 ? Accumulator::f32 : Accumulator::f64, type != Type::f32, finish);
  linear.shares_sums = type == Type::f32 && std::max(size.width, size.height) >= kGroup;
  return pass_of(type, type, linear);
}

Pass long_gaussian(Dice& dice, Size size) {
  constexpr int kDropped = 7;
  const int most = std::min(250, (1 << 14) / std::max(size.width, size.height));
  const Term term = term_of(dice, size, true, [&] { return dice.between(0, most) * (1 << kDropped); });
  Linear linear = linear_of(term, Accumulator::f64, true, {});
  // Moving a little between two taps keeps their sum, and gives the sums bits to drop.
  std::vector<double>& weights = linear.terms.front().weights;
  weights.front() += 37;
  weights[size.width - 1] -= 37;
  const auto sum = [](std::span<const double> taps) { return std::reduce(taps.begin(), taps.end(), 1.0); };
  linear.finish.scale = std::ldexp(1, -std::ilogb(sum(term.across()) * sum(term.down())) - 1);
  linear.dropped_bits = kDropped;
  return blur_of(dice, Type::u8, linear);
}

Pass fixed_point(Dice& dice, Size size) {
  const int most = std::min(32639, (1 << 22) / (size.width * size.height));
  const double scale = std::ldexp(1, -dice.between(0, 18));
  const Term term =
      term_of(dice, size, false, [&] { return dice.one_in(4) ? 0 : dice.between(-most, most); });
  return pass_of(
      Type::u8, dice.one_in(2) ? Type::u8 : integer_type(dice),
      linear_of(term, Accumulator::i32, true, {.scale = scale, .offset = dice.between(0, 999) * scale}));
}

/// A grid that keeps few of its weights.
Pass sparse(Dice& dice, Size size) {
  Pass pass = dice.one_in(3) ? fixed_point(dice, size) : float_sums(dice, size, false);
  for (Term& term : std::get<Linear>(pass.operation).terms) {
    for (double& weight : term.weights) weight = dice.one_in(6) ? weight : 0;
  }
  return pass;
}

/// Derivatives, sharpening and their like.
Pass small_integers(Dice& dice, Size size) {
  const Type type = dice.one_in(2) ? Type::u8 : integer_type(dice);
  const bool separable = dice.one_in(2);
  const int most = type == Type::u8 && dice.one_in(2) ? dice.between(2, 20) : 1;
  const auto term = [&] { return term_of(dice, size, separable, [&] { return dice.between(-most, most); }); };
  Linear linear = linear_of(term(), Accumulator::f32, true, {});
  linear.combine = static_cast<Combine>(dice.between(0, 2));
  if (linear.combine != Combine::none) linear.terms.push_back(term());
  if (linear.combine == Combine::magnitude) return pass_of(type, Type::f32, linear);
  if (dice.one_in(2)) linear.finish = {.scale = 0.125, .offset = 128};
  return pass_of(type, any_type(dice), linear);
}

Pass gradient(Dice& dice, Size size) {
  const bool separable = dice.one_in(2);
  Linear linear = linear_of(float_term(dice, size, separable), Accumulator::f32, false, {});
  linear.terms.push_back(float_term(dice, size, separable));
  linear.combine = Combine::magnitude;
  return pass_of(any_type(dice), Type::f32, linear);
}

Pass luma(Dice& dice, Size) {
  const Type type = any_type(dice);
  return {{type, 1}, {type, 1}, Luma{dice.one_in(2)}};
}

Pass rescale(Dice& dice, Size) {
  const Rescale how =
      dice.one_in(3) ? Rescale{0.5, 0, false} : Rescale{300 * dice.fraction(), 7.5, dice.one_in(2)};
  return {{any_type(dice), 1}, {any_type(dice), 1}, how};
}

double draw_sample(Type type, bool extreme, Dice& dice) {
  if (type == Type::f32) return 200 * dice.fraction();
  if (extreme) return dice.one_in(16) ? lowest_of(type) : highest_of(type);
  return dice.between(lowest_of(type), highest_of(type));
}

}  // namespace

std::vector<Family> families() {
  return {
      {"separable", [](Dice& dice, Size size) { return float_sums(dice, size, true); }, {4095, 4095}},
      {"grid", [](Dice& dice, Size size) { return float_sums(dice, size, false); }, {255, 255}},
      {"gaussian", gaussian, {65, 65}},
      {"long_gaussian", long_gaussian, {4095, 4095}},
      {"box", box, {4095, 4095}},
      {"fixed_point", fixed_point, {255, 255}},
      {"sparse", sparse, {255, 255}},
      {"small_integers", small_integers, {7, 7}},
      {"gradient", gradient, {7, 7}},
      {"luma", luma, {1, 1}},
      {"rescale", rescale, {1, 1}},
  };
}

Pass draw_pass(const Family& family, Size kernel, Dice& dice) {
  Pass pass = family.draw(
      dice, {std::min(kernel.width, family.largest.width), std::min(kernel.height, family.largest.height)});
  pass.in.channels = dice.between(1, 4);
  if (!std::holds_alternative<Luma>(pass.operation)) pass.out.channels = pass.in.channels;
  if (auto* linear = std::get_if<Linear>(&pass.operation)) {
    linear->border = {static_cast<Border::Mode>(dice.between(0, 4)), draw_sample(pass.in.type, false, dice)};
  }
  return pass;
}

Samples draw_image(Format format, Size size, Dice& dice) {
  Samples image{size, format.channels, {}};
  image.values.resize(static_cast<std::size_t>(size.width) * size.height * format.channels);
  std::ranges::generate(image.values,
                        [&, extreme = dice.one_in(4)] { return draw_sample(format.type, extreme, dice); });
  if (format.type == Type::f32 && dice.one_in(3)) {
    for (const double special : {-NAN, INFINITY, -INFINITY, -0.0F}) {
      image.values[dice.between(0, static_cast<int>(image.values.size()) - 1)] = special;
    }
  }
  return image;
}

}  // namespace halotile::kernels::test
