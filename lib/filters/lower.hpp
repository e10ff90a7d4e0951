#pragma once

#include "halotile/filters.hpp"
#include "halotile/pipeline.hpp"
#include "lib/filters/graph.hpp"

namespace halotile {

/// Turns steps, one after another, into what they ask of the kernels.
class Lowerer {
 public:
  /// See Graph::for_opaque.
  Lowerer(kernels::Format input, ChannelOrder order, Light light, bool for_opaque = false)
      : graph_{.for_opaque = for_opaque}, image_{0, input}, type_(input.type), order_(order), light_(light) {}

  /// Takes a valid step. Throws LimitExceeded if its kernel is too large on this type.
  void add(const Step& step);
  Graph finish() &&;

 private:
  Graph graph_;
  kernels::Image image_;
  Type type_;  ///< That the steps so far give. In linear light, `image_` stands for it in f32.
  ChannelOrder order_;
  Light light_;
  int steps_ = 0;
};

/// The last pass of a step on independent channels of stored values; a linear filter has no other.
kernels::Pass plain_pass(const Step& step, kernels::Format in);

}  // namespace halotile
