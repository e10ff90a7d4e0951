#include "kernels/cuda/stage_list.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>
#include <vector>

#include "kernels/extremum.hpp"

namespace halotile::kernels::cuda {
namespace {

/// Beyond these, neighbouring tiles repeat so much that separate launches are quicker.
constexpr Size kWidestMargin{32, 16};
constexpr int kLargestRectangle = 7;

/// Of bytes, three to a row; nothing if it is another size or has larger weights.
std::optional<std::array<int, 3>> rows_of(const Term& term) {
  if (term.size != Size{3, 3} || term.anchor != Point{1, 1}) return std::nullopt;
  std::array<int, 3> rows{};
  for (int i = 0; i < 9; ++i) {
    const double weight = term.at(i % 3, i / 3);
    if (std::abs(weight) > 127) return std::nullopt;
    rows.at(i / 3) |= (static_cast<int>(weight) & 0xFF) << 8 * (i % 3);
  }
  return rows;
}

/// Takes passes in turn. Until `finish`, a stage names values in place of planes: 0 is the load, and i + 1
/// the result of stage i.
class Stager {
 public:
  Stager(const Pass& first, int first_result, const Gpu& gpu)
      : gpu_(gpu), source_(first.source), first_result_(first_result) {
    list_.input_channels = list_.channels = first.in.channels;
  }

  /// After false, only earlier results of `finish` are of use.
  bool add(const Pass& pass) {
    if (pass.in.alpha || pass.out.alpha) return false;
    if (values_.empty() && pass.in.type != Type::u8) return false;
    if (const auto* luma = std::get_if<Luma>(&pass.operation)) return add_luma(*luma, pass);

    Stage stage;
    stage.in = value_of(pass.source);
    stage.second = pass.second ? value_of(pass.second->index) : Stage::kNoPlane;
    stage.type = pass.out.type;
    if (stage.in < 0 || (pass.second && stage.second < 0)) return false;
    const bool added =
        !stages_.empty() && !stages_.back().fills_plane()
            ? cut_last(stage, pass)
            : std::visit([&](const auto& operation) { return add(operation, stage, pass); }, pass.operation);
    values_.push_back(static_cast<int>(stages_.size()));
    return added && stages_.size() <= kMostStages;
  }

  std::optional<Fusion> finish() const {
    Fusion fusion{values_.size(), list_, bands_};
    StageList& list = fusion.list;
    list.count = static_cast<int>(stages_.size());
    std::ranges::copy(stages_, list.stages.begin());
    const std::span stages = std::span(list.stages).first(stages_.size());
    for (Stage& stage : std::views::reverse(stages)) {
      stage.margin = list.margin;
      list.margin = {list.margin.width + stage.reach.width, list.margin.height + stage.reach.height};
    }
    list.halo = stages.empty() ? 0 : round_up(stages.front().margin.width, 16);
    list.planes = give_planes(stages);
    // A median is bound by arithmetic, so its repeated margin costs more than a trip through memory saves,
    // unless that trip is the luma's.
    const bool repays = stages.size() == 1 || list.channels < list.input_channels ||
                        !std::ranges::contains(stages, Stage::median, &Stage::kind);
    const bool fits = repays && list.halo <= kWidestMargin.width &&
                      list.margin.height <= kWidestMargin.height && list.planes <= kMostPlanes;
    return fits ? std::optional(std::move(fusion)) : std::nullopt;
  }

 private:
  static constexpr int kNoValue = -2;

  /// Returns how many planes they take. A stage without a window may write over what it is the last to read.
  static int give_planes(std::span<Stage> stages) {
    std::vector<int> last_reader(stages.size() + 1, -1);
    for (int i = 0; i < std::ssize(stages); ++i) {
      last_reader[stages[i].in] = i;
      if (stages[i].second != Stage::kNoPlane) last_reader[stages[i].second] = i;
    }
    std::vector<int> plane_of{0};
    std::vector<int> busy_until{last_reader[0]};
    for (int i = 0; i < std::ssize(stages); ++i) {
      Stage& stage = stages[i];
      const bool in_place = stage.kind >= Stage::cut || !stage.fills_plane();
      auto free = std::ranges::find_if(busy_until, [&](int last) { return last < i + (in_place ? 1 : 0); });
      if (free == busy_until.end()) free = busy_until.insert(free, 0);
      *free = last_reader[i + 1];
      stage.out = plane_of.emplace_back(free - busy_until.begin());
      stage.in = plane_of[stage.in];
      if (stage.second != Stage::kNoPlane) stage.second = plane_of[stage.second];
    }
    return static_cast<int>(busy_until.size());
  }

  int value_of(int image) const {
    if (image == source_) return list_.channels == list_.input_channels ? 0 : kNoValue;
    return image >= first_result_ ? values_.at(image - first_result_) : kNoValue;
  }

  bool add_luma(const Luma& luma, const Pass& pass) {
    if (!values_.empty() || pass.in.channels < 3) return false;
    list_.channels = 1;
    list_.blue_first = luma.blue_first;
    values_.push_back(0);
    return true;
  }

  /// A wider result cannot stay in a plane, but its threshold can.
  bool cut_last(const Stage& stage, const Pass& pass) {
    const auto* cut = std::get_if<Cut>(&pass.operation);
    if (cut == nullptr || cut->otsu || pass.second || stage.in != std::ssize(stages_) ||
        stage.type != Type::u8)
      return false;
    values_.back() = kNoValue;
    stages_.back().cuts = true;
    stages_.back().threshold = *cut;
    return true;
  }

  bool add_point(Stage::Kind kind, Stage stage) {
    stage.kind = kind;
    stages_.push_back(stage);
    return true;
  }

  /// `pixels` is how far the taps reach.
  bool add_window(Stage::Kind kind, Stage stage, const Border& border, Size pixels = {1, 1}) {
    stage.reach = stage.border_reach = {pixels.width * list_.channels, pixels.height};
    stage.border = border.mode;
    stage.fill = static_cast<std::uint8_t>(border.value);
    // A wrapped border lies in another tile.
    return border.mode != Border::wrap && add_point(kind, stage);
  }

  bool add(const Linear& filter, Stage stage, const Pass& pass) {
    const Term& term = filter.terms.front();
    if (const auto walk = band_walk_of(pass, gpu_); walk && walk->span == 0) {
      stage.bands_at = static_cast<int>(bands_.size());
      stage.ending = walk->ending;
      bands_.append_range(walk->bands);
      return add_window(Stage::blur, stage, filter.border,
                        {std::max(term.anchor.x, term.size.width - 1 - term.anchor.x),
                         std::max(term.anchor.y, term.size.height - 1 - term.anchor.y)});
    }
    for (std::size_t i = 0; i < filter.terms.size(); ++i) {
      const auto rows = rows_of(filter.terms[i]);
      if (!rows || !filter.exact) return false;
      stage.rows.at(i) = *rows;
    }
    if (filter.combine == Combine::magnitude)
      return stage.type == Type::f32 && add_window(Stage::gradient, stage, filter.border);
    if (filter.combine != Combine::none || filter.accumulator == Accumulator::f64) return false;
    stage.finish = exact_finish_of(filter);
    return add_window(Stage::grid, stage, filter.border);
  }

  bool add(const Extremum& filter, Stage stage, const Pass& /*pass*/) {
    const int reach = filter.anchor.x;
    const int side = 2 * reach + 1;
    if (!orders_pairs() || !filter.mask.empty() || filter.size != Size{side, side} ||
        filter.anchor.y != reach || side < 3 || side > kLargestRectangle)
      return false;
    for (int i = 0; i < reach; ++i) {
      if (!add_window(filter.least ? Stage::erode : Stage::dilate, stage, outside_of(filter, Type::u8)))
        return false;
      stages_.back().border_reach = i == 0 ? Size{reach * list_.channels, reach} : Size{};
      stage.in = static_cast<int>(stages_.size());
    }
    return true;
  }

  bool add(const Rank& rank, const Stage& stage, const Pass& /*pass*/) {
    return orders_pairs() && rank.side == 3 && rank.is_median() &&
           add_window(Stage::median, stage, rank.border);
  }

  bool add(const Cut& cut, Stage stage, const Pass& /*pass*/) {
    stage.threshold = cut;
    return !cut.otsu && add_point(Stage::cut, stage);
  }

  bool add(const Difference& /*how*/, const Stage& stage, const Pass& /*pass*/) {
    return stage.type == Type::u8 && add_point(Stage::difference, stage);
  }

  bool add(const Rescale& how, Stage stage, const Pass& /*pass*/) {
    stage.rescaling = how;
    return add_point(Stage::rescale, stage);
  }

  static bool add(const auto& /*operation*/, const Stage& /*stage*/, const Pass& /*pass*/) { return false; }

  /// Whether one instruction takes the minima of two keys.
  bool orders_pairs() const { return gpu_.code_version >= 90; }

  Gpu gpu_;
  int source_;
  int first_result_;
  StageList list_;
  std::vector<Stage> stages_;
  std::vector<int> values_;  ///< Of each pass's result.
  Bands bands_;
};

}  // namespace

std::optional<Fusion> longest_fusion(std::span<const Pass> passes, std::size_t first, const Gpu& gpu) {
  if (!gpu.has_tensor_path()) return std::nullopt;
  const int first_result = static_cast<int>(first) + 1;
  Stager stager(passes[first], first_result, gpu);
  std::optional<Fusion> longest;
  for (std::size_t last = first; last < passes.size() && stager.add(passes[last]); ++last) {
    const auto is_hidden = [&](int image) {
      return image >= first_result && std::cmp_less_equal(image, last);
    };
    const bool is_closed = std::ranges::none_of(passes.subspan(last + 1), [&](const Pass& later) {
      return is_hidden(later.source) || (later.second && is_hidden(later.second->index));
    });
    if (auto fusion = stager.finish(); fusion && is_closed) longest = std::move(fusion);
  }
  return longest;
}

}  // namespace halotile::kernels::cuda
