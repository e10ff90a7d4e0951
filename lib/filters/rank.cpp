#include "lib/filters/rank.hpp"

#include <algorithm>

#include "lib/filters/precision.hpp"

namespace halotile {

kernels::Image ranked(Graph& graph, double percent, int side, const Border& border, kernels::Image in) {
  const kernels::Format format = in.format;
  const int area = side * side;
  kernels::Rank rank{side,
                     std::min(static_cast<int>(area * percent / 100), area - 1),
                     {border.mode, held_in(format.type, border.value)}};
  if (!format.alpha) return graph.add(rank, format, in);

  // Hidden colour becomes 0, like its alpha, so it is picked no sooner than that alpha is.
  // The same pass turns -0 into +0, which an opaque f32 image must not escape.
  if (!graph.for_opaque || format.type == Type::f32) in = graph.add(kernels::Rescale{}, format, in);
  const kernels::Image result = graph.add(rank, format, in);
  if (border.mode != Border::constant) {
    // Only a negative colour can be picked where alpha is 0, and it must not stay there.
    if (graph.for_opaque || kernels::is_unsigned(format.type)) return result;
    return graph.add(kernels::Rescale{}, format, result);
  }
  if (graph.for_opaque) return graph.add(kernels::MakeOpaque{}, format, result);
  // A constant border is opaque, but a pass has one value for all channels.
  rank.border.value = kernels::opaque_of(format.type);
  return graph.add(kernels::TakeAlpha{}, format, result, graph.add(rank, format, in));
}

}  // namespace halotile
