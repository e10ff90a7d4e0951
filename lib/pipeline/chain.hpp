#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "halotile/view.hpp"
#include "lib/filters/graph.hpp"

namespace halotile {

/// Whether any of the passes may change the image's size.
bool resamples(std::span<const kernels::Pass> passes);

/// The shape that `passes` make of `input`. If any resamples, their images must be numbered from `input`.
/// Throws InvalidArgument, naming the step, for a size that a pass cannot take.
Shape shape_after(std::span<const kernels::Pass> passes, const Shape& input);

/// Passes, with a slot of scratch for each image. Images share a slot if they are never needed at once.
class Plan {
 public:
  static constexpr std::size_t kMostSlots = 8;

  explicit Plan(Passes passes);

  const Passes& passes() const { return passes_; }
  std::size_t slot_of(std::size_t image) const { return slots_[image]; }
  /// The last pass that reads the input.
  std::size_t input_lifetime() const { return input_lifetime_; }

 private:
  Passes passes_;
  std::vector<std::uint8_t> slots_;
  std::size_t input_lifetime_ = 0;
};

/// Where the images of a run live: in the caller's views, or in the slots of one scratch block.
class Chain {
 public:
  /// An end is `direct` if the device can use the caller's view as it is.
  Chain(const Plan& plan, const Shape& input, bool direct_in, bool direct_out);
  /// Also keeps a pass from writing the memory that it reads.
  Chain(const Plan& plan, const ConstView& in, const View& out, bool direct_in, bool direct_out);

  bool stages_in() const { return stages_in_; }
  bool stages_out() const { return stages_out_; }
  std::size_t scratch_bytes() const { return starts_.back(); }

  /// The place in `scratch` for an image that is kept there.
  View place(std::size_t image, std::byte* scratch, Memory memory) const;
  /// What is to be copied to the output, if that is staged.
  ConstView result(const ConstView& in, std::byte* scratch, Memory memory) const {
    return source(plan_.passes().size(), in, scratch, memory);
  }

  /// A pass over whole images, which may differ in size.
  kernels::Job job(std::size_t pass, const ConstView& in, const View& out, std::byte* scratch) const;

 private:
  ConstView source(std::size_t image, const ConstView& in, std::byte* scratch, Memory memory) const;
  Shape shape_of(std::size_t image) const {
    return shape_after(std::span(plan_.passes()).first(image), input_);
  }

  const Plan& plan_;
  Shape input_;
  bool stages_in_;
  bool stages_out_;
  std::array<std::size_t, Plan::kMostSlots + 1> starts_{};  ///< Of each slot, and of what follows the last.
};

}  // namespace halotile
