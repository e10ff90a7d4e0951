#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "rig.hpp"

namespace halotile::bench {

/// Takes slots like this one through the pipeline's steps one by one, with a frame between each two, as an
/// application would. `call_for` gives a step's call.
inline Call in_turn(const Pipeline& pipeline, const Slot& like,
                    const std::function<Call(const Step&)>& call_for) {
  std::vector<Call> calls;
  const auto between = std::make_shared<std::vector<Frame>>();
  Shape shape = like.in.shape;
  for (const Step& step : pipeline.steps()) {
    if (!calls.empty()) between->emplace_back(shape, like.in.memory);
    calls.push_back(call_for(step));
    shape = Pipeline{step}.output_of(shape);
  }
  return [calls, between](const Slot& slot) {
    for (std::size_t i = 0; i < calls.size(); ++i)
      calls[i]({i == 0 ? slot.in : (*between)[i - 1].view(),
                i == between->size() ? slot.out : (*between)[i].view()});
  };
}

}  // namespace halotile::bench
