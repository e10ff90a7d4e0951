#include "lib/pipeline/chain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "halotile/error.hpp"
#include "lib/filters/sampled_size.hpp"
#include "lib/frames/layout.hpp"

namespace halotile {
namespace {

/// Of the last pass's result.
Size size_after(std::span<const kernels::Pass> passes, Size input) {
  if (passes.empty()) return input;
  const kernels::Pass& last = passes.back();
  const Size source = size_after(passes.first(last.source), input);
  const kernels::Sampling* sampling = kernels::sampling_of(last);
  const auto placed = [&](const Error& error) {
    return fmt::format("step {}: {}", last.step + 1, error.what());
  };
  try {
    return sampling != nullptr ? sampled_size(*sampling, source) : source;
  } catch (const LimitExceeded& error) {
    throw LimitExceeded(placed(error));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(placed(error));
  }
}

}  // namespace

bool resamples(std::span<const kernels::Pass> passes) {
  return std::ranges::any_of(passes, kernels::sampling_of);
}

Shape shape_after(std::span<const kernels::Pass> passes, const Shape& input) {
  if (passes.empty()) return input;
  Size size{input.width, input.height};
  if (resamples(passes)) size = size_after(passes, size);
  return {size.width, size.height, passes.back().out.channels, passes.back().out.type};
}

Plan::Plan(Passes passes) : passes_(std::move(passes)), slots_{0} {
  std::vector<std::size_t> last_reader(passes_.size() + 1);
  for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
    last_reader[passes_[pass].source] = pass;
    if (const auto& second = passes_[pass].second) last_reader[second->index] = pass;
  }
  input_lifetime_ = last_reader[0];

  std::array<std::size_t, kMostSlots> free_from{input_lifetime_ + 1};
  for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
    const auto slot = std::ranges::find_if(free_from, [&](std::size_t first) { return first <= pass; });
    if (slot == free_from.end()) throw std::logic_error("a step needs too many images at once");
    *slot = last_reader[pass + 1] + 1;
    slots_.push_back(static_cast<std::uint8_t>(slot - free_from.begin()));
  }
}

Chain::Chain(const Plan& plan, const Shape& input, bool direct_in, bool direct_out)
    : plan_(plan), input_(input), stages_in_(!direct_in), stages_out_(!direct_out || plan.passes().empty()) {
  for (std::size_t image = stages_in_ ? 0 : 1; image < plan.passes().size() + (stages_out_ ? 1 : 0);
       ++image) {
    std::size_t& bytes = starts_[plan.slot_of(image) + 1];
    bytes = std::max(bytes, aligned_bytes(shape_of(image)));
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

// The two ends may overlap if the input has been read before the output is written.
Chain::Chain(const Plan& plan, const ConstView& in, const View& out, bool direct_in, bool direct_out)
    : Chain(plan, in.shape,
            direct_in && (plan.input_lifetime() + (direct_out ? 1 : 0) < plan.passes().size() ||
                          !may_overlap(in, out)),
            direct_out) {}

View Chain::place(std::size_t image, std::byte* scratch, Memory memory) const {
  const Shape shape = shape_of(image);
  return {scratch + starts_[plan_.slot_of(image)], shape, aligned_pitch(shape), memory};
}

ConstView Chain::source(std::size_t image, const ConstView& in, std::byte* scratch, Memory memory) const {
  if (image == 0 && !stages_in_) return in;
  return place(image, scratch, memory);
}

kernels::Job Chain::job(std::size_t pass, const ConstView& in, const View& out, std::byte* scratch) const {
  const kernels::Pass& reader = plan_.passes()[pass];
  const bool writes_out = pass + 1 == plan_.passes().size() && !stages_out_;
  kernels::Job whole =
      whole_job(source(reader.source, in, scratch, {}), writes_out ? out : place(pass + 1, scratch, {}));
  if (reader.second) {
    const ConstView second = source(reader.second->index, in, scratch, {});
    whole.second = {second.data, second.row_stride, whole.out.rect};
  }
  return whole;
}

}  // namespace halotile
