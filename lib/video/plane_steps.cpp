#include "lib/video/plane_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <span>
#include <stdexcept>
#include <variant>

#include "halotile/error.hpp"
#include "halotile/registry.hpp"
#include "lib/filters/lower.hpp"
#include "lib/filters/sampled_size.hpp"
#include "lib/filters/term.hpp"
#include "lib/video/chroma_geometry.hpp"

namespace halotile {
namespace {

using kernels::Combine;
using kernels::is_unsigned;
using kernels::Linear;
using kernels::Pass;
using kernels::Term;

double white_of(int bits) { return std::ldexp(1, bits) - 1; }
/// A level of 8-bit video, at another depth.
double level(int of_eight_bits, int bits) { return std::ldexp(of_eight_bits, bits - 8); }

/// What a pass does to a picture, as far as the planes differ in it.
struct Effect {
  enum Colour : std::uint8_t { kept, filtered, removed };

  Colour colour = kept;
  bool keeps_levels = true;             ///< A flat area stays as it is, so it matters not where black lies.
  bool overshoots = false;              ///< A result may be brighter than every input.
  double gain = 1;                      ///< What a flat area is multiplied by.
  bool absolute = false;                ///< Negative results change sign.
  const Linear* kernel = {};            ///< If `filtered`.
  const kernels::Rank* median = {};     ///< Or this.
  bool repeats = false;                 ///< Chroma takes the step itself, which is no kernel.
  const kernels::Sampling* moves = {};  ///< Chroma moves with luma.
  bool fills_type = false;              ///< White is the type's highest level, whatever the bits in use.
  std::optional<Convert> then = {};     ///< Brings that to the stream's white.
};

/// Each kind of pass that ends a step must have an answer here.
struct EffectOf {
  const Pass& pass;
  int bits;

  Effect operator()(const Linear& filter) const {
    const bool inside = filter.border.mode != Border::constant;
    // As in video tools, unsharp masking leaves colour alone: it would only add fringes.
    if (filter.combine == Combine::unsharp) return {.keeps_levels = inside, .overshoots = true};
    constexpr Effect kEdges{.colour = Effect::removed, .keeps_levels = false, .overshoots = true};
    if (filter.combine != Combine::none) return kEdges;

    const Term& term = filter.terms.front();
    const double unseen = 0.5 / white_of(bits);
    const double gain = sum_of(term) * scale_of(filter);
    const bool sums_to_one = std::abs(gain - 1) < unseen;
    const bool subtracts = gain_of(term) > std::abs(sum_of(term)) * (1 + 1e-9);
    if (subtracts && !sums_to_one && (std::abs(gain) < unseen || !is_unsigned(pass.out.type))) return kEdges;

    const bool level_kept = sums_to_one && inside && filter.finish.offset == 0 && pass.in == pass.out;
    return {.colour = Effect::filtered,
            .keeps_levels = level_kept,
            .overshoots = subtracts || !level_kept,
            .gain = sums_to_one ? 1 : gain,
            .kernel = &filter};
  }

  /// The extremes of chroma would tint the picture, so only luma is filtered.
  Effect operator()(const kernels::Extremum& filter) const {
    const bool inside = filter.border.mode != Border::constant;
    return {.keeps_levels = inside, .overshoots = !inside};
  }

  /// Any rank but the middle one would tint it too.
  Effect operator()(const kernels::Rank& rank) const {
    const bool inside = rank.border.mode != Border::constant;
    if (!rank.is_median()) return {.keeps_levels = inside, .overshoots = !inside};
    return {.colour = Effect::filtered, .keeps_levels = inside, .overshoots = !inside, .median = &rank};
  }

  Effect operator()(const kernels::Difference& /*how*/) const {
    return {.colour = Effect::removed, .keeps_levels = false, .overshoots = true};
  }

  Effect operator()(const kernels::RangeMean& /*filter*/) const { return {.repeats = true}; }
  /// The guided filter ends in this.
  Effect operator()(const kernels::Blend& /*how*/) const { return {.repeats = true}; }

  static constexpr Effect kMask{.colour = Effect::removed, .keeps_levels = false, .fills_type = true};
  Effect operator()(const kernels::EdgeTrace& /*trace*/) const { return kMask; }
  Effect operator()(const kernels::Cut& /*cut*/) const { return kMask; }
  Effect operator()(const kernels::Stretch& /*stretch*/) const {
    return {.keeps_levels = false, .fills_type = true};
  }

  Effect operator()(const kernels::Resample& resample) const {
    const kernels::Sampling& how = *resample.how;
    const bool inside = how.border.mode != Border::constant;
    const bool rings =
        how.kernel == kernels::Interpolant::cubic || how.kernel == kernels::Interpolant::lanczos;
    return {.keeps_levels = inside, .overshoots = rings || !inside, .moves = &how};
  }

  Effect operator()(const kernels::Luma& /*luma*/) const { return {.colour = Effect::removed}; }

  Effect operator()(const kernels::Rescale& how) const {
    return {.keeps_levels = false, .overshoots = true, .gain = how.scale, .absolute = how.absolute};
  }

  /// The rest end no step, or serve alpha and linear light, which planes are lowered without.
  Effect operator()(const auto& /*operation*/) const {
    throw std::logic_error("a step has no known effect on chroma");
  }
};

/// One axis of a kernel, for samples that each cover `step` pixels. The result is as if each sample were
/// repeated `step` times, filtered, and averaged again: a tap is shared between the two samples around it.
struct CoarseAxis {
  int fine_anchor;
  int step;
  int anchor;
  int size;

  CoarseAxis(int taps, int centre, int pixels)
      : fine_anchor(centre),
        step(pixels),
        anchor((centre + step - 1) / step),
        size(anchor + 1 + (taps - 1 - centre + step - 1) / step) {}

  /// Times `step`, so that integers stay integers.
  Taps of(std::span<const double> fine) const {
    Taps coarse(size);
    for (int i = 0; i < std::ssize(fine); ++i) {
      const auto [before, past] = std::div(i - fine_anchor + anchor * step, step);
      coarse[before] += fine[i] * (step - past);
      if (past != 0) coarse[before + 1] += fine[i] * past;
    }
    return coarse;
  }
};

/// The filter with its weights divided by their sum, unless that is 0, on samples of `step` pixels each.
Step on_coarser_samples(const Linear& filter, Size step) {
  const Term& term = filter.terms.front();
  const CoarseAxis across(term.size.width, term.anchor.x, step.width);
  const CoarseAxis down(term.size.height, term.anchor.y, step.height);
  const Point anchor{across.anchor, down.anchor};
  const bool normalize = sum_of(term) != 0;
  const Border border{filter.border.mode};
  if (term.separable) {
    return Separable{.row = across.of(term.across()),
                     .column = down.of(term.down()),
                     .normalize = normalize,
                     .anchor = anchor,
                     .border = border};
  }

  std::vector<Taps> columns;
  for (std::span rest(term.weights); !rest.empty(); rest = rest.subspan(term.size.height)) {
    columns.push_back(down.of(rest.first(term.size.height)));
  }
  Taps weights;
  for (int y = 0; y < down.size; ++y) {
    Taps row(columns.size());
    std::ranges::transform(columns, row.begin(), [y](const Taps& column) { return column[y]; });
    std::ranges::copy(across.of(row), std::back_inserter(weights));
  }
  return Correlate{.kernel = {{across.size, down.size}, weights},
                   .normalize = normalize,
                   .anchor = anchor,
                   .border = border};
}

/// About as wide in the picture, but never too small to remove a speck.
Step on_coarser_samples(const kernels::Rank& median, Size step) {
  return Median{std::max(median.side / step.width | 1, std::min(median.side, 3)), {median.border.mode}};
}

/// Null unless the step has a constant border.
double* constant_of(Step& step) {
  return std::visit(
      [](auto& filter) -> double* {
        if constexpr (requires { filter.border; }) {
          if (filter.border.mode == Border::constant) return &filter.border.value;
        }
        return nullptr;
      },
      step);
}

/// Chroma is counted from grey wherever a border is constant.
Step with_grey_outside(Step step) {
  if (double* value = constant_of(step)) *value = 0;
  return step;
}

class Planner {
 public:
  Planner(const std::vector<Step>& steps, const VideoFormat& format)
      : steps_(steps),
        format_(format),
        sizes_{{format.shape.width, format.shape.height}},
        type_(format.shape.type) {
    passes_.reserve(steps.size());  // Effects point into them.
    Type depth = type_;             // The last unsigned type, if there is one.
    for (Step step : steps) {
      const Pass& pass = passes_.emplace_back(plain_pass(step, {type_, 1}));
      Effect& effect =
          effects_.emplace_back(std::visit(EffectOf{pass, std::min(format.bits, 16)}, pass.operation));
      if (effect.moves != nullptr && format.interlaced) {
        throw InvalidArgument(
            fmt::format("step {} ({}): these frames are interlaced, and moving their pixels would mix "
                        "two moments. Deinterlace them first, as with ffmpeg -vf bwdif",
                        effects_.size(), info_of(step).name));
      }
      sizes_.push_back(effect.moves != nullptr ? sampled_size(*effect.moves, sizes_.back()) : sizes_.back());
      if (effect.repeats && constant_of(step) != nullptr) {
        effect.keeps_levels = false;
        effect.overshoots = true;
      }
      type_ = pass.out.type;
      if (effect.fills_type && is_unsigned(type_) && is_unsigned(depth)) {
        const double white = white_of(depth == format.shape.type ? format.bits : 8 * size_of(depth));
        if (const double own = kernels::opaque_of(type_); own != white)
          effect.then = Convert{depth, white / own};
        type_ = depth;
      }
      if (is_unsigned(type_)) depth = type_;
    }
    takes_absolute_ = is_unsigned(format.shape.type) && !is_unsigned(type_);
    if (takes_absolute_) type_ = format.shape.type;
    bits_ = type_ == format.shape.type ? format.bits : 8 * size_of(type_);
    keeps_levels_ = std::ranges::all_of(effects_, &Effect::keeps_levels);
  }

  PlaneSteps plan() const {
    const bool has_chroma = format_.layout != VideoFormat::Layout::packed;
    return {luma(), has_chroma ? chroma() : std::vector<Step>(), bits_, takes_absolute_};
  }

 private:
  std::vector<Step> luma() const {
    const bool stretches = format_.limited_range && !keeps_levels_;
    std::vector<Step> steps;
    if (stretches) {
      const double scale = white_of(format_.bits) / level(219, format_.bits);
      steps.emplace_back(Convert{format_.shape.type, scale, -scale * level(16, format_.bits)});
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const bool shrinks = format_.interlaced && effects_[i].kernel != nullptr && effects_[i].keeps_levels;
      steps.push_back(shrinks ? on_coarser_samples(*effects_[i].kernel, {1, 2}) : steps_[i]);
      if (const auto& then = effects_[i].then) steps.emplace_back(*then);
    }
    if (takes_absolute_) steps.emplace_back(Convert{.type = type_, .abs = true});
    if (std::ranges::any_of(effects_, &Effect::overshoots)) saturate(steps);
    if (stretches) steps.emplace_back(Convert{type_, level(219, bits_) / white_of(bits_), level(16, bits_)});
    return steps;
  }

  /// Chroma is a signed difference from grey, stored around the middle of its range.
  std::vector<Step> chroma() const {
    const double grey = level(128, bits_);
    if (std::ranges::contains(effects_, Effect::removed, &Effect::colour)) {
      if (sizes_.back() == sizes_.front()) return {Convert{type_, 0, grey}};
      return {Resize{.size = chroma_size_of(sizes_.back(), format_.chroma_step),
                     .method = Interpolation::nearest},
              Convert{type_, 0, grey}};
    }

    const Size step{format_.chroma_step.width, format_.chroma_step.height * (format_.interlaced ? 2 : 1)};
    std::vector<Step> steps;
    if (!keeps_levels_) steps.emplace_back(Convert{Type::f32, 1, -level(128, format_.bits)});
    double gain = 1;
    bool overshoots = !keeps_levels_;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Effect& effect = effects_[i];
      gain = effect.absolute ? std::abs(gain * effect.gain) : gain * effect.gain;
      if (effect.median != nullptr) steps.push_back(on_coarser_samples(*effect.median, step));
      if (effect.repeats) steps.push_back(with_grey_outside(steps_[i]));
      if (effect.kernel == nullptr && effect.moves == nullptr) continue;
      overshoots |= effect.overshoots;
      if (effect.moves != nullptr) {
        for (const Step& each :
             moved_chroma(steps_[i], *effect.moves, {sizes_[i], sizes_[i + 1], step, static_cast<int>(i)}))
          steps.push_back(with_grey_outside(each));
        continue;
      }
      const bool as_luma = keeps_levels_ && step == Size{1, 1};
      steps.push_back(as_luma ? steps_[i] : on_coarser_samples(*effect.kernel, step));
    }
    if (!keeps_levels_) steps.emplace_back(Convert{type_, takes_absolute_ ? std::abs(gain) : gain, grey});
    if (overshoots) saturate(steps);
    return steps;
  }

  /// To the bits in use: up against the type's own ceiling, and down again.
  void saturate(std::vector<Step>& steps) const {
    if (type_ != Type::u16 || bits_ == 16) return;
    const double headroom = white_of(16) - white_of(bits_);
    steps.emplace_back(Convert{.type = type_, .offset = headroom});
    steps.emplace_back(Convert{.type = type_, .offset = -headroom});
  }

  const std::vector<Step>& steps_;
  const VideoFormat& format_;
  std::vector<Pass> passes_;
  std::vector<Effect> effects_;
  std::vector<Size> sizes_;  ///< Of the luma, before each step and after the last.
  Type type_;                ///< Of the result.
  int bits_ = 0;
  bool takes_absolute_ = false;
  bool keeps_levels_ = false;
};

}  // namespace

PlaneSteps plane_steps(const std::vector<Step>& steps, const VideoFormat& format) {
  return Planner(steps, format).plan();
}

}  // namespace halotile
