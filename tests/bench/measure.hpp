#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "cases.hpp"
#include "feeding.hpp"
#include "halotile/error.hpp"
#include "rig.hpp"
#include "row.hpp"

namespace halotile::bench {

/// The result failed its check, so it was not timed.
class WrongResult : public Error {
 public:
  using Error::Error;
};

struct Setup {
  Device device;                 ///< `automatic` takes a GPU if there is one.
  std::optional<Memory> memory;  ///< The device's own unless given.
  bool from_arrays = false;      ///< Device frames' inputs lie in CUDA arrays.
  std::string image;             ///< A file; empty for noise.
  int threads = 0;
  bool peer = true;
  bool copy_per_row = true;  ///< Otherwise the copy is timed once for each shape.
};

/// Checks and times cases on one device.
class Bench {
 public:
  /// Throws DeviceUnavailable, FileError or InvalidArgument.
  explicit Bench(const Setup& setup);

  /// Throws WrongResult.
  Row measure(const Case& run);
  std::string why_no_peer() const { return rig_->why_no_peer(); }

 private:
  bool on_gpu() const { return rig_->options().device.kind == Device::Kind::cuda; }
  View input(const Shape& shape) { return wallpaper_ ? wallpaper_->frame(shape) : noise_.frame(shape); }
  Memory memory_for(const Feeding& feeding) const;
  /// A stream's results go to `received`, if there is one.
  Way own_way(const Pipeline& pipeline, const Feeding& feeding, const View* received = nullptr) const;
  std::vector<Way> peer_ways(const Pipeline& pipeline, const Feeding& feeding, const Slot& slot);
  void check(const Case& run, const Pipeline& pipeline, const Slot& slot);
  double copy_us(const Slot& slot, const Feeding& feeding);
  double elapsed_us(const Way& way, const Feeding& feeding, int count);
  double median_us(const Way& way, const Feeding& feeding, double hopeless_us);
  std::optional<Peer> fastest(const std::vector<Way>& ways, const Feeding& feeding);

  std::unique_ptr<Rig> rig_;
  Setup setup_;
  std::map<std::pair<std::size_t, std::size_t>, double> copy_us_;  // By bytes in and out.
  Ring ring_{Memory::host};
  ArrayOf arrays_;
  Noise noise_;
  std::optional<Wallpaper> wallpaper_;
  Buffer result_{Memory::host};
};

}  // namespace halotile::bench
