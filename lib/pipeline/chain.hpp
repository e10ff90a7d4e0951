#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "halotile/view.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile {

/// Where the images of a run live. Image 0 is the input, and image i + 1 is the result of pass i.
/// Those that are not the caller's own take turns in the two parts of one scratch block.
class Chain {
 public:
  /// An end is `direct` if the device can use the caller's view as it is.
  Chain(const Passes& passes, const Shape& input, bool direct_in, bool direct_out);
  /// Also keeps a pass from writing the memory that it reads.
  Chain(const Passes& passes, const ConstView& in, const View& out, bool direct_in, bool direct_out);

  bool stages_in() const { return stages_in_; }
  bool stages_out() const { return stages_out_; }
  std::size_t scratch_bytes() const { return parts_[0] + parts_[1]; }

  /// The place in `scratch` for an image that is kept there.
  View place(std::size_t image, std::byte* scratch, Memory memory) const;

 private:
  Shape shape_of(std::size_t image) const { return shape_after(passes_.first(image), input_); }

  std::span<const kernels::Pass> passes_;
  Shape input_;
  bool stages_in_;
  bool stages_out_;
  std::array<std::size_t, 2> parts_{};
};

}  // namespace halotile
