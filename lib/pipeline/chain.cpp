#include "lib/pipeline/chain.hpp"

#include <algorithm>

#include "lib/frames/layout.hpp"

namespace halotile {

Chain::Chain(const Passes& passes, const Shape& input, bool direct_in, bool direct_out)
    : passes_(passes), input_(input), stages_in_(!direct_in), stages_out_(!direct_out || passes.empty()) {
  for (std::size_t image = stages_in_ ? 0 : 1; image < passes.size() + (stages_out_ ? 1 : 0); ++image) {
    parts_[image % 2] = std::max(parts_[image % 2], aligned_bytes(shape_of(image)));
  }
}

// From two passes on, the input has been read before the output is written.
Chain::Chain(const Passes& passes, const ConstView& in, const View& out, bool direct_in, bool direct_out)
    : Chain(passes, in.shape,
            direct_in && (passes.size() > 1 || (passes.size() == 1 && !direct_out) || !may_overlap(in, out)),
            direct_out) {}

View Chain::place(std::size_t image, std::byte* scratch, Memory memory) const {
  const Shape shape = shape_of(image);
  return {scratch + (image % 2 == 0 ? 0 : parts_[0]), shape, aligned_pitch(shape), memory};
}

}  // namespace halotile
