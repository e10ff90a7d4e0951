#pragma once

#include <mutex>
#include <utility>

#include "halotile/pipeline.hpp"
#include "lib/python/images.hpp"

namespace halotile::python {

/// Runs a pipeline on the images of an array.
class Runner {
 public:
  explicit Runner(Pipeline pipeline) : pipeline_(std::move(pipeline)) {}

  const Pipeline& pipeline() const { return pipeline_; }
  /// `out` is a target of `in` that does not clash with it.
  void run(const Images& in, const Images& out, const RunOptions& options) const;

 private:
  /// Whether each channel can go through as an image of its own, which spares repacking CHW arrays.
  bool goes_plane_by_plane(const Images& in, const Images& out) const;

  Pipeline pipeline_;
  mutable std::once_flag examined_;
  mutable bool keeps_channels_apart_ = false;
};

}  // namespace halotile::python
